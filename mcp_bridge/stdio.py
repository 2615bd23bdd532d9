"""Serves MCP on standard input and output."""

import importlib
import io
import json
import os
import re
import signal
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager
from typing import Any, cast

import anyio.to_thread
from mcp import stdio_server
from mcp.server import Server

from mcp_bridge.server import build_server, on_any_thread
from memories.runtime.workspace import Workspace

_MAY_HOLD_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\ud800-\udfff]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def _request_text(data: bytes) -> str:
    """A request in which broken text reads as NUL, which every tool refuses with advice.

    The SDK would answer a lone surrogate with a bare parse error, and would turn bytes that are
    not UTF-8 into U+FFFD, to be saved.
    """
    line = data.decode("utf-8", "surrogateescape")
    if not _MAY_HOLD_SURROGATE.search(line):
        return line
    try:
        unescaped = json.dumps(json.loads(line), ensure_ascii=False)
    except (ValueError, RecursionError):
        return _LONE_SURROGATE.sub("?", line)
    return _LONE_SURROGATE.sub(r"\\u0000", unescaped) + "\n"


class _Answers:
    """As much of an asynchronous file as the SDK writes to."""

    def __init__(self, write: Callable[[bytes], None]) -> None:
        self._write = write

    async def write(self, text: str) -> None:
        self._write(text.encode("utf-8"))

    async def flush(self) -> None:
        """Each line has already left."""


async def _serve(server: Server[Any], read: Callable[[], bytes | None], answers: Any) -> None:
    async def requests() -> AsyncIterator[str]:
        own_thread = anyio.CapacityLimiter(1)  # Calls that wait must not keep `ping` unread.
        while data := await anyio.to_thread.run_sync(read, limiter=own_thread):
            yield _request_text(data)

    async with stdio_server(cast(Any, requests()), answers) as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def serve_lines(
    workspace: Workspace,
    read: Callable[[], bytes | None],
    write: Callable[[bytes], None],
    during_calls: Callable[[], AbstractContextManager[None]],
) -> None:
    """Serve one session whose lines somebody else carries, until `read` gives nothing."""

    async def on_thread(work: Callable[[], Any], writes: bool) -> Any:
        with during_calls():
            return await on_any_thread(work, writes)

    anyio.run(_serve, build_server(workspace, on_thread=on_thread), read, _Answers(write))


def serve(workspace: Workspace) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The SDK's reader would wait for one more line.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            line_buffering=True
        )  # A buffered print would reach the wire at exit.
    if sys.platform == "win32":
        importlib.import_module("numpy")  # Loading it on a thread is reported to hang there.
    # Requests move off descriptor 0, so that no library or child process reads them.
    requests = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    anyio.run(_serve, build_server(workspace), requests.readline, None)
    sys.stdout = sys.stderr  # The SDK has given the wire back, and background work may still print.
