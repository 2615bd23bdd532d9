"""What every Django request passes through."""

import logging

from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin

from aimemory_site.web import failures
from memories import runtime
from memories.api import problems
from memories.errors import Misconfigured, Unavailable
from memories.runtime.workspace import workspace_of
from memories.serving.request import refresh

logger = logging.getLogger(__name__)

CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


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
            if request.path.startswith("/admin/"):
                workspace.store.mirror.catch_up()
            else:  # Most REST routes never read the mirror; the others catch it up themselves.
                workspace.database.ensure()
            refresh(workspace)
        except (Unavailable, Misconfigured) as error:
            return failures.unavailable(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            error = workspace_of(request).database.explain(error)
        if isinstance(error, Unavailable | Misconfigured):
            return failures.unavailable(request, error)
        return None
