"""Bounds the calls to S3. LanceDB's own timeouts and retries multiply, up to minutes.

A small call has a fixed time. A large one may take long, as long as S3 answers a small question
meanwhile. Giving up cancels a call, so it does not commit after the write lock is gone.
"""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from memories.errors import Unavailable

SLOW_SECONDS = 1.0
ANSWER_SECONDS = 4.0
PAUSE_SECONDS = 2.0

Ask = Callable[[], Awaitable[object]]
_watched: ContextVar[tuple[str, Ask | None] | None] = ContextVar("watched", default=None)
_paused_until: dict[str, float] = {}
_slow_at: dict[str, float] = {}


class Unanswered(Exception):
    def __init__(self) -> None:
        super().__init__(f"it did not answer within {SLOW_SECONDS + ANSWER_SECONDS:.0f} seconds.")


def was_slow_since(store_uri: str, since: float) -> bool:
    return _slow_at.get(store_uri, 0) > since


def refuse_during_one(store_uri: str) -> None:
    """The requests that queued behind an unanswered call share its failure."""
    if time.monotonic() < _paused_until.get(store_uri, 0):
        raise Unavailable(
            f"The store at {store_uri} is not answering.",
            advice="Check the object storage and its AWS_* settings, and try again.",
        )


@contextmanager
def watching(store_uri: str, ask: Ask | None) -> Iterator[None]:
    """Bound the block's calls. `ask` puts the small question, if the calls may be large."""
    refuse_during_one(store_uri)
    token = _watched.set((store_uri, ask))
    try:
        yield
    finally:
        _watched.reset(token)


def run(call: Coroutine[Any, Any, Any]) -> Any:
    """Wait for a call of LanceDB's async API. Its blocking one takes no timeout."""
    watched = _watched.get()
    bounded = _while_answering(call, *watched) if watched else call
    future = asyncio.run_coroutine_threadsafe(bounded, _loop())
    try:
        return future.result()
    finally:
        future.cancel()  # After Ctrl-C, it must not commit once the write lock is gone.


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="store", daemon=True).start()
    return loop


async def _while_answering(call: Awaitable[Any], store_uri: str, ask: Ask | None) -> Any:
    task = asyncio.ensure_future(call)
    try:
        while not (await asyncio.wait([task], timeout=SLOW_SECONDS))[0]:
            if ask is None:
                _slow_at[store_uri] = time.monotonic()
            try:
                await asyncio.wait_for(ask() if ask else asyncio.shield(task), ANSWER_SECONDS)
            except Exception:
                if not task.done():
                    _slow_at[store_uri] = time.monotonic()
                    _paused_until[store_uri] = time.monotonic() + PAUSE_SECONDS
                    raise Unanswered from None
        return task.result()
    finally:
        task.cancel()
