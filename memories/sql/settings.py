"""Django's settings for a store's SQL database, and the router that selects among several."""

import sys
from contextvars import ContextVar
from importlib.util import find_spec
from typing import Any

from memories.config import StoreConfig
from memories.errors import Misconfigured

# A database that vanishes without closing its connections is noticed in about 20 seconds.
_POSTGRESQL_OPTIONS = {
    "application_name": "aimemory",
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}

selected_alias: ContextVar[str | None] = ContextVar("selected_alias", default=None)


class Router:
    """Sends queries to the `Database` that is in use, and otherwise to Django's default."""

    def db_for_read(self, model: type, **hints: Any) -> str | None:
        return selected_alias.get()

    db_for_write = db_for_read


def database_settings(config: StoreConfig) -> dict[str, Any]:
    database: dict[str, Any] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(config.local_folder / "db.sqlite3"),
    }
    if config.database_url:
        import dj_database_url

        try:
            database = dict(dj_database_url.parse(config.database_url))
        except ValueError:
            database = {"ENGINE": ""}
    options = database.setdefault("OPTIONS", {})
    if database["ENGINE"].endswith("sqlite3"):
        options.update(
            transaction_mode="IMMEDIATE", timeout=20, init_command="PRAGMA synchronous=NORMAL"
        )
    elif database["ENGINE"].endswith("postgresql"):
        if not find_spec("psycopg"):
            raise Misconfigured(
                "DATABASE_URL names PostgreSQL, and its driver is not installed. Install the "
                f'`team` extra, or run: "{sys.executable}" -m pip install "psycopg[binary]"'
            )
        for name, value in _POSTGRESQL_OPTIONS.items():
            options.setdefault(name, value)
    else:
        raise Misconfigured("DATABASE_URL must be a postgres:// or sqlite:/// URL, or unset.")
    # Each of the server's few threads keeps its connection, and tests it once a request.
    return database | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
