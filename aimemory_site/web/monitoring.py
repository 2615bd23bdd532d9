"""An access log and Prometheus metrics. Both name a route's pattern, never what was asked."""

import logging
import time
from contextlib import suppress
from functools import lru_cache

from django.http import HttpRequest, HttpResponse
from django.urls import Resolver404, resolve
from django.views.decorators.http import require_GET
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memories.api import problems
from memories.auth import tokens
from memories.errors import Unavailable
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import workspace_of

access_log = logging.getLogger("aimemory.access")

_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 15, 30)
_registry = CollectorRegistry()
_requests = Counter(
    "aimemory_requests", "Requests answered.", ["method", "route", "status"], registry=_registry
)
_latency = Histogram(
    "aimemory_request_seconds",
    "From a request's arrival to its answer.",
    ["method", "route"],
    buckets=_SECONDS,
    registry=_registry,
)
_running = Gauge("aimemory_requests_running", "Requests at work or queued.", registry=_registry)


def observed(app: ASGIApp) -> ASGIApp:
    async def observing(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.monotonic(), 499  # What proxies log when a client has left.

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with _running.track_inprogress():
                return await app(scope, receive, noting)
        finally:
            seconds, route = time.monotonic() - started, _route(scope["path"][:500])
            method = scope["method"] if scope["method"] in _METHODS else "OTHER"
            _requests.labels(method, route, status).inc()
            _latency.labels(method, route).observe(seconds)
            address = (scope.get("client") or "-")[0]
            access_log.info("%s %s %s %d %.0fms", address, method, route, status, seconds * 1000)

    return observing


@lru_cache(maxsize=256)
def _route(path: str) -> str:
    """A path can hold a memory's name, which is made from its title."""
    if path in ("/mcp", "/mcp/", "/healthz"):
        return path.rstrip("/")
    try:
        return f"/{resolve(path).route}"
    except Resolver404:
        return "/static/" if path.startswith("/static/") else "other"


def _gauges_of(store: OpenStore) -> CollectorRegistry:
    gauges = CollectorRegistry()

    def gauge(name: str, meaning: str, value: int) -> None:
        Gauge(f"aimemory_{name}", meaning, registry=gauges).set(value)

    gauge("waiting_writes", "Saves and edits that wait for their commit.", len(store.write_queue))
    is_up = False
    with suppress(Unavailable):  # What cannot be read is left out, and never given as zero.
        with store.catalog() as catalog:
            memories, rows = catalog.counts(lambda group: True).total(), store.table.cursor.rows
        gauge("mirror_lag_rows", "Rows that the SQL mirror has yet to see.", store.mirror.lag())
        gauge("store_memories", "Memories that are not deleted.", memories)
        gauge("store_rows", "Rows of the store's log.", rows)
        is_up = True
    gauge("store_up", "Whether the store can be read.", is_up)
    return gauges


@require_GET
def metrics(request: HttpRequest) -> HttpResponse:
    workspace = workspace_of(request)
    token = tokens.from_header(workspace.database, request.headers.get("Authorization", ""))
    if token is None:
        return problems.response(401, tokens.REFUSAL)
    if token.projects:
        return problems.response(403, "Metrics cover every project. Use a token that does too.")
    text = generate_latest(_registry) + generate_latest(_gauges_of(workspace.store))
    return HttpResponse(text, content_type=CONTENT_TYPE_PLAIN_0_0_4)
