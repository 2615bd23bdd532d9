"""Serves MCP on standard input and output."""

import importlib
import os
import signal
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import anyio

from mcp_bridge.lines import Lines
from mcp_bridge.server import Threads, build_server
from memories.runtime.workspace import Workspace


def serve_lines(
    workspace: Workspace,
    read: Callable[[], bytes | None],
    write: Callable[[bytes], None],
    during_calls: Callable[[], AbstractContextManager[None]],
) -> None:
    """Serve one session whose lines somebody else carries, until `read` gives nothing."""

    threads = Threads()

    async def on_thread(work: Callable[[], Any], writes: bool) -> Any:
        with during_calls():
            return await threads.run(work, writes)

    anyio.run(Lines(read, write).serve, build_server(workspace, on_thread=on_thread))


def serve(workspace: Workspace) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The reader would wait for one more line.
    if sys.platform == "win32":
        importlib.import_module("numpy")  # Loading it on a thread is reported to hang there.
    # The wire moves off descriptors 0 and 1, so that no library or child process can use it.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)

    def write(line: bytes) -> None:
        answers.write(line)
        answers.flush()

    serve_lines(workspace, requests.readline, write, nullcontext)
