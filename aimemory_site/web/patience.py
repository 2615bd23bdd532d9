"""Answers a request that slow object storage has kept waiting, call after call."""

import asyncio
import time

from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memories.api import problems
from memories.store import outages

PATIENCE_SECONDS = 12.0
_LOOK_SECONDS = 0.5
_MESSAGE = (
    "The store is not answering in time. Check the object storage, and try again. "
    "A write may still arrive, and repeating a save adds nothing."
)


def with_patience(app: ASGIApp, store_uri: str) -> ASGIApp:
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
                refusal = JSONResponse(problems.body(503, _MESSAGE), 503, {"Retry-After": "5"})
                await refusal(scope, receive, send)
        return await work  # Its thread cannot be stopped.

    return waiting
