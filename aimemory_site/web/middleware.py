"""What every Django request passes through."""

import logging
import math
from collections.abc import Callable
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.sessions.backends.db import SessionStore
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from aimemory_site.web import failures
from memories import runtime
from memories.api import problems
from memories.auth import lockout
from memories.errors import Misconfigured, Unavailable
from memories.models import REFUSED, LoginAttempt
from memories.runtime.workspace import workspace_of
from memories.serving.request import refresh

logger = logging.getLogger(__name__)

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
Handler = Callable[[HttpRequest], HttpResponse]
ZONE_COOKIE = "aimemory_zone"
_zones = cache(available_timezones)


class SecurityHeaders(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


class Health(MiddlewareMixin):
    """Answers /healthz before the checks of host and TLS: load balancers probe by address."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path != "/healthz":
            return None
        try:
            workspace = runtime.default_workspace()
            with workspace.database.use(), connection.cursor() as cursor:
                cursor.execute("SELECT 1")
            workspace.store.read(lambda table: table.cursor)
        except (Unavailable, Misconfigured) as error:
            logger.warning("%s", error)
            return JsonResponse({"status": "unavailable"}, status=503)
        return JsonResponse({"status": "ok"})


class JsonForWrongMethods(MiddlewareMixin):
    """Ninja answers them in plain text, and has no hook for it."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code == 405 and failures.is_for_a_program(request):
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            response = problems.response(405, f"This route takes only: {allowed}.")
            response["Allow"] = allowed
        return response


class Storage(MiddlewareMixin):
    """Gives a request its workspace, with SQL ready. What is unavailable becomes a 503."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            workspace = vars(request)["workspace"] = runtime.default_workspace()
            refresh(workspace)
            if request.path.startswith("/admin/"):
                workspace.store.mirror.catch_up()
            else:  # Most REST routes never read the mirror; the others catch it up themselves.
                workspace.database.ensure()
        except (Unavailable, Misconfigured) as error:
            return failures.unavailable(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            error = workspace_of(request).database.explain(error)
        if isinstance(error, Unavailable | Misconfigured):
            return failures.unavailable(request, error)
        return None


def own_cookies(get_response: Handler) -> Handler:
    """Cookies ignore ports, so two servers on one machine would overwrite each other's.

    Each also keeps a copy under a name of its own, and prefers it. Programs know the plain names.
    Servers that share a database share the signing key, and so the name.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        mark = salted_hmac("aimemory.cookies", "", algorithm="sha256").hexdigest()[:8]
        names = (settings.SESSION_COOKIE_NAME, settings.CSRF_COOKIE_NAME)
        copies = {name: f"{name}_{mark}" for name in names}
        echoed = request.headers.get("X-CSRFToken")  # A program sends the plain cookie's value.
        for name, copy in copies.items():
            if copy in request.COOKIES and not (echoed and echoed == request.COOKIES.get(name)):
                request.COOKIES[name] = request.COOKIES[copy]
        response = get_response(request)
        for name, copy in copies.items():
            if (cookie := response.cookies.get(name)) is not None:
                response.cookies[copy] = cookie.value
                response.cookies[copy].update(dict(cookie))
        return response

    return middleware


def viewers_zone(get_response: Handler) -> Handler:
    """The admin's script sets the cookie. Without it, pages use the server's zone."""

    def middleware(request: HttpRequest) -> HttpResponse:
        zone = request.COOKIES.get(ZONE_COOKIE) if request.path.startswith("/admin/") else None
        with timezone.override(zone if zone and zone in _zones() else None):
            return get_response(request)

    return middleware


class LoginLimit(MiddlewareMixin):
    """Limits failed logins. A refusal comes before the password is hashed, so it is quick."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., HttpResponse], args: Any, kwargs: Any
    ) -> HttpResponse | None:
        match = request.resolver_match
        if request.method != "POST" or not match or match.view_name != "admin:login":
            return None
        try:
            with workspace_of(request).database.selected():
                return _log_in(request, lambda: view(request, *args, **kwargs))
        except Unavailable as error:
            return failures.unavailable(request, error)


def _log_in(request: HttpRequest, attempt: Callable[[], HttpResponse]) -> HttpResponse:
    username = request.POST.get("username", "").strip()
    who = {
        "account": lockout.account_digest(username),
        "address": request.META.get("REMOTE_ADDR", "")[:64],
    }
    now = timezone.now()
    if seconds := lockout.seconds_to_wait(**who):
        # Noted once, so that the list of users shows a bystander as locked.
        is_known = username.isprintable() and User.objects.filter(username=username).exists()
        if is_known and not lockout.recent().filter(**who).exists():
            LoginAttempt.objects.create(**who, time=now, outcome=REFUSED)
        minutes = math.ceil(seconds / 60)
        message = ngettext("Try again in %d minute.", "Try again in %d minutes.", minutes) % minutes
        refusal = failures.respond(request, 429, _("Too many failed logins"), message)
        refusal["Retry-After"] = seconds
        return refusal
    LoginAttempt.objects.filter(time__lte=now - lockout.WINDOW).delete()
    LoginAttempt.objects.create(**who, time=now)  # Beforehand, so that parallel guesses count.
    response = attempt()
    if response.status_code == 302:
        LoginAttempt.objects.filter(**who).delete()
        SessionStore.clear_expired()
    return response
