"""The admin, REST and /mcp as one ASGI application."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from a2wsgi import WSGIMiddleware
from django.core.handlers.wsgi import WSGIHandler
from starlette.types import ASGIApp, Receive, Scope, Send

from aimemory_site.web.bodies import with_whole_bodies
from aimemory_site.web.monitoring import observed
from aimemory_site.web.patience import with_patience
from mcp_bridge.http import Endpoint
from memories import runtime

# Each thread keeps one database connection. Writers take turns on the lock, so they queue apart
# from the readers. Django's own ASGI handler would take a new thread for every request.
READING_THREADS = 6
CHECKING_THREADS = 2
WRITING_THREADS = 16  # Also the most writes that can share a commit.


def build_application() -> ASGIApp:
    django = cast(Any, WSGIHandler())
    reading = WSGIMiddleware(django, workers=READING_THREADS)
    writing = WSGIMiddleware(django, workers=WRITING_THREADS)
    mcp = Endpoint(
        runtime.default_workspace(),
        readers=reading.executor,
        writers=writing.executor,
        checkers=ThreadPoolExecutor(CHECKING_THREADS),
    )

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in ("/mcp", "/mcp/"):
            await mcp(scope, receive, send)
        else:
            reads = scope["method"] in ("GET", "HEAD") or scope["path"].startswith("/api/v1/hooks/")
            site = reading if reads else writing
            await cast(ASGIApp, site)(scope, receive, send)

    config = runtime.default_workspace().config
    bounded = with_patience(application, config.store_uri) if config.on_s3 else application
    return observed(with_whole_bodies(bounded))
