"""Django's settings, taken from the environment. Importing them writes nothing."""

import os
import secrets
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import tzlocal
from django.utils.functional import lazy

from aimemory_site.client.address import user_folder
from aimemory_site.web import addresses
from memories.config import Config
from memories.errors import Misconfigured
from memories.sql.settings import database_settings

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates inside this package; a checkout keeps them at its top.
TEMPLATES_DIR = next(
    folder for folder in (_PACKAGE / "templates", _PACKAGE.parent / "templates") if folder.is_dir()
)


def _time_zone() -> str:
    try:
        return tzlocal.get_localzone_name() or "UTC"
    except (LookupError, OSError, ValueError):
        return "UTC"


@cache
def _secret_key() -> str:
    """Made on first use, and kept in the SQL database."""
    from memories import runtime
    from memories.models import SigningKey

    new = {"value": secrets.token_urlsafe(48)}
    with runtime.default_workspace().database.use():
        return SigningKey.objects.get_or_create(pk=1, defaults=new)[0].value


AIMEMORY: Config | Misconfigured
DATABASES: dict[str, dict[str, Any]]
PUBLIC_ORIGINS: list[str] = []
try:
    PUBLIC_ORIGINS = addresses.public_origins(os.environ.get("AIMEMORY_PUBLIC_URL", ""))
    AIMEMORY = Config.from_environment({**os.environ, "AIMEMORY_HOME": user_folder()}, Path.cwd())
    DATABASES = {"default": database_settings(AIMEMORY.store)}
except Misconfigured as error:
    # Raised when something needs the workspace, so that `help` works anywhere.
    AIMEMORY = error
    DATABASES = {}
DATABASE_ROUTERS = ["memories.sql.settings.Router"]

# Ours come first, so that their commands and templates replace Django's.
INSTALLED_APPS = [
    "aimemory_site",
    "memories",
    "sync",
    "mcp_bridge",
    "aimemory_site.web.admin_app.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
]
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DEBUG = False
USE_TZ = True
TIME_ZONE = _time_zone()
TZ_WAS_SET = "TZ" in os.environ  # Django is about to set it, and child processes inherit that.
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("es", "Español")]
LOCALE_PATHS = [_PACKAGE.parent / "memories" / name for name in ("locale", "locale/overrides")]

ROOT_URLCONF = "aimemory_site.urls"
MIDDLEWARE = [
    "aimemory_site.web.middleware.SecurityHeaders",
    "aimemory_site.web.middleware.Health",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "aimemory_site.web.middleware.JsonForWrongMethods",
    "aimemory_site.web.middleware.Storage",
    "aimemory_site.web.middleware.own_cookies",
    "aimemory_site.web.middleware.viewers_zone",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "aimemory_site.web.middleware.LoginLimit",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATES_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
# Messages quote titles, and a session row would keep one after its memory is erased.
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

STATIC_URL = "/static/"
# The API docs' assets. Listing ninja as an app would import it in every process.
_NINJA = find_spec("ninja")
STATICFILES_DIRS = [Path(str(_NINJA.origin)).parent / "static"] if _NINJA else []
WHITENOISE_USE_FINDERS = True

SECRET_KEY = lazy(_secret_key, str)()
ALLOWED_HOSTS = [*addresses.LOOPBACK_HOSTS, *map(addresses.host_of, PUBLIC_ORIGINS)]
CSRF_TRUSTED_ORIGINS = PUBLIC_ORIGINS
CSRF_FAILURE_VIEW = "aimemory_site.web.failures.csrf_failed"
DATA_UPLOAD_MAX_MEMORY_SIZE = 8 * 1024 * 1024  # 1 MiB of content fits, however it is escaped.
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
SESSION_COOKIE_NAME = "aimemory_sessionid"  # Cookies ignore ports, and localhost is crowded.
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

if any(origin.startswith("https://") for origin in PUBLIC_ORIGINS):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Joining the browsers' preload list is hard to undo, and is the domain owner's decision.
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

# Standard output belongs to the MCP protocol and to commands' results.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "aimemory: {levelname}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "loggers": {
        # Its warnings, one for each 4xx, quote paths that hold slugs of titles.
        "django.request": {"level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},  # The answer explains it.
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
}
