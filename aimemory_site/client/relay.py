"""Carries an editor's MCP messages to the resident, and keeps its session if that one ends.

The resident acknowledges each line before it acts on it. A line with no acknowledgement was never
begun, so the next resident gets it. A write that was begun is never sent again.
"""

from __future__ import annotations

import json
import os
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NoReturn

from aimemory_site import client
from aimemory_site.client.address import ROOT, NoResident
from aimemory_site.client.link import PING_SECONDS, UNANSWERED_PINGS, Link, hello

_INTERRUPTED = (
    "AI Memory's resident process ended during this call, and has been replaced. "
    "A write was stored whole or not at all: search for it before you repeat it."
)
_INTERNAL_ERROR = -32603


class _Line:
    """One message from the editor."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.message = _parsed(data)
        self.method = self.message.get("method")
        self.id = _id(self.message) if self.method else None
        params = self.message.get("params")
        self.params = params if isinstance(params, dict) else {}
        self.begun = 0  # How many residents have acknowledged it.


def _parsed(data: bytes) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(data.decode("utf-8", "replace")), dict):
            return message
    return {}


def _id(message: dict[str, Any], key: str = "id") -> int | str | None:
    found = message.get(key)
    return found if isinstance(found, (int, str)) else None


class _OwnServer:
    """A server in a child process that stands in for a `Link`, once no resident can be had."""

    def __init__(self, python: str) -> None:
        program = "import sys; sys.path.insert(0, sys.argv.pop(1)); import aimemory_site.cli as c"
        self._child = subprocess.Popen(
            [python, "-P", "-c", f"{program}; c.main()", ROOT, "mcp_serve"],
            env={**os.environ, "AIMEMORY_RESIDENT": "0"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    def send(self, kind: str, data: bytes = b"") -> None:
        assert self._child.stdin
        if kind == "line":
            self._child.stdin.write(data)
            self._child.stdin.flush()
        elif kind == "end":
            self._child.stdin.close()

    def read(self) -> tuple[Any, ...]:
        assert self._child.stdout
        line = self._child.stdout.readline()
        return ("line", line) if line else ("exit", self._child.wait())


class Relay:
    """Two threads read, from the editor and from the resident. The main thread decides."""

    def __init__(self, link: Link, ready: tuple[Any, ...]) -> None:
        self._events: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        self._handshake: list[_Line] = []
        self._unacknowledged: deque[_Line] = deque()
        self._unanswered: dict[int | str | None, _Line] = {}
        self._replayed: int | str | None = None
        self._ended = False
        self._link: Link | _OwnServer | None = None
        self._attach(link, ready)

    def run(self) -> NoReturn:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        threading.Thread(target=self._read_editor, daemon=True).start()
        silences = 0
        while True:
            waiting = isinstance(self._link, Link) and (self._unanswered or self._ended)
            try:
                source, kind, *rest = self._events.get(timeout=PING_SECONDS if waiting else None)
            except queue.Empty:
                silences += 1
                self._send("ping")
                if silences == UNANSWERED_PINGS:
                    self._end_hung_resident()
                continue
            if source is None:
                self._from_editor(kind, *rest)
            else:
                silences = 0
                self._from_server(kind, *rest)

    def _read_editor(self) -> None:
        for data in sys.stdin.buffer:
            self._events.put((None, "line", data if data.endswith(b"\n") else data + b"\n"))
        self._events.put((None, "end"))

    def _read_server(self, link: Link | _OwnServer) -> None:
        with suppress(OSError):
            while True:
                self._events.put((link, *(message := link.read())))
                if message[0] == "exit":
                    return
        self._events.put((link, "lost"))

    def _from_editor(self, kind: str, data: bytes = b"") -> None:
        if kind == "end":
            self._ended = True
            if self._link is None:
                os._exit(0)
            self._send("end")
            return
        line = _Line(data)
        if line.method == "notifications/cancelled":  # A cancelled request gets no answer.
            self._unanswered.pop(_id(line.params, "requestId"), None)
        if self._link is None:
            self._reconnect()
        self._forward([line])

    def _from_server(self, kind: str, data: Any = None) -> None:
        if kind == "begun":
            line = self._unacknowledged.popleft()
            line.begun += 1
            opens = line.method in ("initialize", "notifications/initialized")
            if opens and line not in self._handshake:
                self._handshake.append(line)
        elif kind == "line":
            answer = _parsed(data)
            answered = None if "method" in answer else _id(answer)
            if answered is not None and answered == self._replayed:
                self._replayed = None
                return
            self._unanswered.pop(answered, None)
            client.write(sys.stdout, data)
        elif kind == "err":
            client.warn(data.removeprefix("aimemory: ").rstrip())
        elif kind == "exit":
            os._exit(data)
        elif kind == "refused" and isinstance(self._link, Link):
            client.warn(f"the resident process ended this session: {data}.")
            os._exit(1)
        elif kind == "lost":
            self._recover()

    def _forward(self, lines: Iterable[_Line]) -> None:
        for line in lines:
            self._unacknowledged.append(line)
            if line.id is not None:
                self._unanswered[line.id] = line
            self._send("line", line.data)

    def _send(self, *message: Any) -> None:
        assert self._link
        try:
            self._link.send(*message)
        except TimeoutError:
            self._end_hung_resident()
        except OSError:
            pass  # The thread that reads will report the loss.

    def _end_hung_resident(self) -> None:
        from aimemory_site.client import control

        if isinstance(self._link, Link):
            client.warn("the resident process does not answer, so it is being replaced.")
            control.kill(self._link.address, self._pid)

    def _recover(self) -> None:
        """Sort what was under way. With nothing to send again, reconnect at the next message."""
        if isinstance(self._link, Link):
            self._link.close()
        self._link = None
        unbegun = [line for line in self._unacknowledged if line not in self._handshake]
        again = []
        for line in self._unanswered.values():
            if line in unbegun:
                continue
            tool = line.params.get("name") if line.method == "tools/call" else None
            # A read that has ended two residents may be what ends them.
            if line.begun < 2 and (tool is None or tool in self._read_only_tools):
                again.append(line)
            else:
                client.write(sys.stdout, _failure(line))
        self._handshake = [line for line in self._handshake if line not in again]
        self._unacknowledged.clear()
        self._unanswered.clear()
        if again or unbegun:
            self._reconnect()
            self._forward([*again, *unbegun])
        if self._ended:
            self._from_editor("end")

    def _reconnect(self) -> None:
        try:
            self._attach(*client.open_session(hello("mcp", sys.argv), self._python))
        except (NoResident, OSError) as error:
            client.warn(f"working without the resident process, which is slower: {error}.")
            self._listen(_OwnServer(self._python))
        for line in self._handshake:
            self._replayed = self._replayed if line.id is None else line.id
            self._unacknowledged.append(line)
            self._send("line", line.data)

    def _attach(self, link: Link, ready: tuple[Any, ...]) -> None:
        _, self._pid, self._python, self._read_only_tools = ready
        self._replayed = None
        self._listen(link)

    def _listen(self, link: Link | _OwnServer) -> None:
        self._link = link
        threading.Thread(target=self._read_server, args=(link,), daemon=True).start()


def _failure(line: _Line) -> bytes:
    answer: dict[str, Any] = {"error": {"code": _INTERNAL_ERROR, "message": _INTERRUPTED}}
    if line.method == "tools/call":  # As a tool's error, which the assistant gets to read.
        content = [{"type": "text", "text": _INTERRUPTED}]
        answer = {"result": {"content": content, "isError": True, "resultType": "complete"}}
    return json.dumps({"jsonrpc": "2.0", "id": line.id, **answer}).encode() + b"\n"
