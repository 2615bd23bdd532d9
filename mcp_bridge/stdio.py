"""Serves MCP on standard input and output."""

import importlib
import io
import json
import os
import re
import signal
import sys

import anyio
from mcp import stdio_server

from mcp_bridge.server import build_server
from memories.runtime.workspace import Workspace

_MAY_HOLD_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]|[\ud800-\udfff]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class _Requests(io.TextIOWrapper):
    """Requests in which broken text reads as NUL, which every tool refuses with advice.

    The SDK would answer a lone surrogate with a bare parse error, and would turn bytes that are
    not UTF-8 into U+FFFD, to be saved.
    """

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = super().readline(size)
        if not _MAY_HOLD_SURROGATE.search(line):
            return line
        try:
            unescaped = json.dumps(json.loads(line), ensure_ascii=False)
        except (ValueError, RecursionError):
            return _LONE_SURROGATE.sub("?", line)
        return _LONE_SURROGATE.sub(r"\\u0000", unescaped) + "\n"


def _claim_input() -> _Requests:
    """Take the requests off descriptor 0, so that no library or child process reads them."""
    ours = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    return _Requests(ours, encoding="utf-8", errors="surrogateescape")


async def _serve(workspace: Workspace) -> None:
    server = build_server(workspace)
    async with stdio_server(stdin=anyio.wrap_file(_claim_input())) as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


def serve(workspace: Workspace) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The SDK's reader would wait for one more line.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            line_buffering=True
        )  # A buffered print would reach the wire at exit.
    if sys.platform == "win32":
        importlib.import_module("numpy")  # Loading it on a thread is reported to hang there.
    anyio.run(_serve, workspace)
    sys.stdout = sys.stderr  # The SDK has given the wire back, and background work may still print.
