import asyncio
import time

import pytest
from starlette.responses import PlainTextResponse

from aimemory_site.web import bounds
from memories.store import outages


@pytest.mark.parametrize(("s3_is_slow", "status"), [(True, 503), (False, 200)])
def test_a_long_request_is_refused_only_when_s3_is_slow(monkeypatch, s3_is_slow, status):
    monkeypatch.setattr(bounds, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(
        outages, "_slow_at", {"s3://b": time.monotonic() + 60} if s3_is_slow else {}
    )
    sent = []

    async def slow(scope, receive, send):
        await asyncio.sleep(0.3)
        await PlainTextResponse("Late.")(scope, receive, send)

    async def send(message):
        sent.append(message.get("status"))

    asyncio.run(bounds.with_patience(slow, "s3://b")({"type": "http"}, None, send))

    assert sent == [status, None]
