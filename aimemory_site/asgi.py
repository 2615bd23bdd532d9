"""The admin, REST and /mcp as one ASGI application."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.core.handlers.wsgi import WSGIHandler
from starlette.types import ASGIApp, Receive, Scope, Send

from aimemory_site.web.bounds import with_patience, with_whole_bodies
from aimemory_site.web.monitoring import observed
from mcp_bridge.http import Endpoint
from memories import runtime

# Each thread keeps one database connection. Writers take turns on the lock, so they queue apart
# from the readers. Django's own ASGI handler would take a new thread for every request.
READING_THREADS = 6
CHECKING_THREADS = 2
WRITING_THREADS = 16  # Also the most writes that can share a commit.


def build_application() -> ASGIApp:
    workspace, django = runtime.default_workspace(), cast(Any, WSGIHandler())
    reading = WSGIMiddleware(django, workers=READING_THREADS)
    writing = WSGIMiddleware(django, workers=WRITING_THREADS)
    checking = ThreadPoolExecutor(CHECKING_THREADS)
    mcp = Endpoint(workspace, readers=reading.executor, writers=writing.executor, checkers=checking)

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        reads = scope["method"] in ("GET", "HEAD") or scope["path"].startswith("/api/v1/hooks/")
        site = cast(ASGIApp, reading if reads else writing)
        await (mcp if scope["path"] in ("/mcp", "/mcp/") else site)(scope, receive, send)

    config = workspace.config
    bounded = with_patience(route, config.store_uri) if config.on_s3 else route
    http = observed(with_whole_bodies(bounded))

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        await (http if scope["type"] == "http" else mcp)(scope, receive, send)

    return application
