"""What every Django request passes through."""

import logging
from collections.abc import Callable

from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse

from aimemory_site.web import failures
from memories import runtime
from memories.api import problems
from memories.errors import Misconfigured, Unavailable
from memories.runtime.workspace import workspace_of
from memories.serving.request import refresh

logger = logging.getLogger(__name__)
Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def security_headers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", CONTENT_SECURITY_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    return middleware


def health(get_response: Handler) -> Handler:
    """Answers /healthz before the checks of host and TLS: load balancers probe by address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            workspace = runtime.default_workspace()
            with workspace.database.use(), connection.cursor() as cursor:
                cursor.execute("SELECT 1")
            workspace.store.read(lambda table: table.cursor)
        except (Unavailable, Misconfigured) as error:
            logger.warning("%s", error)
            return JsonResponse({"status": "unavailable"}, status=503)
        return JsonResponse({"status": "ok"})

    return middleware


def json_for_wrong_methods(get_response: Handler) -> Handler:
    """Ninja answers them in plain text, and has no hook for it."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code == 405 and failures.is_for_a_program(request):
            allowed = ", ".join(sorted(response["Allow"].split(", ")))
            response = problems.response(405, f"This route takes only: {allowed}.")
            response["Allow"] = allowed
        return response

    return middleware


class Storage:
    """Gives a request its workspace, with SQL ready. What is unavailable becomes a 503."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            workspace = vars(request)["workspace"] = runtime.default_workspace()
            if request.path.startswith("/admin/"):
                workspace.store.mirror.catch_up()
            else:  # Most REST routes never read the mirror; the others catch it up themselves.
                workspace.database.ensure()
            refresh(workspace)
        except (Unavailable, Misconfigured) as error:
            return failures.unavailable(request, error)
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            error = workspace_of(request).database.explain(error)
        if isinstance(error, Unavailable | Misconfigured):
            return failures.unavailable(request, error)
        return None
