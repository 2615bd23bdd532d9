"""Bounds on a request's size and time, kept outside the threads that do its work."""

import asyncio
import time

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memories.api import problems
from memories.store import outages

BODY_SECONDS = 60
PATIENCE_SECONDS = 12.0
_LOOK_SECONDS = 0.5
_TOO_SLOW = (
    "The store is not answering in time. Check the object storage, and try again. "
    "A write may still arrive, and repeating a save adds nothing."
)


def with_whole_bodies(app: ASGIApp) -> ASGIApp:
    """Reads a body before it gets a thread, so a slow or huge one cannot tie one up."""

    async def reading(scope: Scope, receive: Receive, send: Send) -> None:
        most = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        try:
            async with asyncio.timeout(BODY_SECONDS):
                body = await _read(scope, receive, most)
        except RequestDataTooBig:
            message = f"The request's `body` is over the limit of {most >> 20} MiB. Send less."
            return await _refusal(413, message)(scope, receive, send)
        except TimeoutError:
            message = f"The request's `body` did not arrive within {BODY_SECONDS} seconds."
            return await _refusal(408, message)(scope, receive, send)
        if body is None:
            return None
        # A chunked request has no length, and Django would take its body for empty.
        MutableHeaders(scope=scope)["content-length"] = str(len(body))
        unread = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await app(scope, replay, send)

    return reading


async def _read(scope: Scope, receive: Receive, most: int) -> bytes | None:
    """The whole body, or None if the client disconnected before its end."""
    if int(Headers(scope=scope).get("content-length", 0)) > most:
        raise RequestDataTooBig
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > most:
            raise RequestDataTooBig
        if not message.get("more_body"):
            return bytes(body)
    return None


def _refusal(status: int, message: str) -> JSONResponse:
    return JSONResponse(problems.body(status, message, "body"), status)


def with_patience(app: ASGIApp, store_uri: str) -> ASGIApp:
    """Answers a request that slow object storage has kept waiting, call after call."""

    async def waiting(scope: Scope, receive: Receive, send: Send) -> None:
        began, is_answered, is_refused = time.monotonic(), False, False

        async def unless_refused(message: Message) -> None:
            nonlocal is_answered
            is_answered = True
            if not is_refused:
                await send(message)

        work, wait = asyncio.ensure_future(app(scope, receive, unless_refused)), PATIENCE_SECONDS
        while not ((await asyncio.wait([work], timeout=wait))[0] or is_answered or is_refused):
            wait = _LOOK_SECONDS
            if is_refused := outages.was_slow_since(store_uri, began):
                refusal = JSONResponse(problems.body(503, _TOO_SLOW), 503, {"Retry-After": "5"})
                await refusal(scope, receive, send)
        return await work  # Its thread cannot be stopped.

    return waiting
