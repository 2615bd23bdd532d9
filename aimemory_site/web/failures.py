"""Failures outside a view: JSON under /api/, and a plain page for people."""

import logging

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from aimemory_site.web import addresses
from memories.api import problems
from memories.types import Actor

logger = logging.getLogger(__name__)

RETRY_SECONDS = 5


def is_for_a_program(request: HttpRequest) -> bool:
    return request.path.startswith(("/api/", "/.well-known/"))


def respond(request: HttpRequest, status: int, title: str, message: str) -> HttpResponse:
    if is_for_a_program(request):
        return problems.response(status, message)
    # Rendered without the request: its user and session may be what is out of reach.
    page = render_to_string("failure.html", {"title": title, "message": message})
    return HttpResponse(page, status=status)


def unavailable(request: HttpRequest, error: Exception) -> HttpResponse:
    logger.warning("%s", error)
    vague = _("Try again in a moment. The server's log has the cause.")
    message = str(error) if _may_know_cause(request) else vague
    response = respond(request, 503, _("The memory is unavailable"), message)
    response["Retry-After"] = RETRY_SECONDS
    return response


def _may_know_cause(request: HttpRequest) -> bool:
    """It names hosts and folders. When nobody can log in, only this machine's user is told."""
    if isinstance(actor := getattr(request, "auth", None), Actor):
        return actor.sees_all
    is_local = addresses.bracketed(request.META.get("REMOTE_ADDR", "")) in addresses.LOOPBACK_HOSTS
    return is_local and not (settings.PUBLIC_ORIGINS or "Authorization" in request.headers)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        message = _(
            "This server does not answer to that host name. "
            "Start it with AIMEMORY_PUBLIC_URL set to the address that people use."
        )
    else:
        message = _("The request is malformed, too large, or has too many fields.")
    return respond(request, 400, _("Bad request"), message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = _("Your account may not do this. Ask an administrator to add you to a wider group.")
    return respond(request, 403, _("Not allowed"), message)


def csrf_failed(request: HttpRequest, reason: str = "") -> HttpResponse:
    if is_for_a_program(request):  # Every route there checks for itself, so none matched.
        return not_found(request, LookupError())
    message = _(
        "The form has expired or came from another site (CSRF), and nothing was changed. "
        "Allow cookies, go back, reload the page and try again."
    )
    return respond(request, 403, _("Not allowed"), message)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if is_for_a_program(request):
        return problems.response(404, "No such route. They are listed at /api/v1/docs.")
    message = _("Nothing is at this address, or nothing that your account may see.")
    return respond(request, 404, _("Not found"), message)


def server_error(request: HttpRequest) -> HttpResponse:
    message = _(
        "The server's log has the details. Check whether a change was saved before repeating it."
    )
    return respond(request, 500, _("Unexpected failure"), message)
