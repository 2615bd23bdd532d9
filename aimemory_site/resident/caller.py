"""One client's connection. What its work prints goes to it, and all else to a small log."""

import io
import marshal
import os
import queue
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from multiprocessing import AuthenticationError, connection
from typing import TYPE_CHECKING, Any

from aimemory_site.client.address import NoResident
from aimemory_site.client.link import encode

if TYPE_CHECKING:
    from aimemory_site.resident.process import Resident

_LOG_BYTES = 256 * 1024

to_caller: ContextVar[Callable[[str, str], None] | None] = ContextVar("to_caller", default=None)
"""Takes `out` or `err`, and the text."""


class Caller:
    """Its thread only reads, so pings are answered during any work."""

    argv: list[str]
    folder: str
    environment: dict[str, str]

    def __init__(self, resident: "Resident", wire: Any) -> None:
        self.resident = resident
        self.input: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()  # None is its end.
        self._wire = wire
        self._sending = threading.Lock()

    def send(self, *message: object) -> None:
        """Raises BrokenPipeError once the client has gone."""
        try:
            with self._sending:
                self._wire.send_bytes(encode(message))
        except OSError as error:
            raise BrokenPipeError from error

    def attend(self) -> None:
        try:
            with suppress(OSError, EOFError, AuthenticationError):
                self._greet()
        finally:
            self.input.put(None)
            with self._sending:
                self._wire.close()

    def _greet(self) -> None:
        resident = self.resident
        if resident.key:
            connection.deliver_challenge(self._wire, resident.key)
            connection.answer_challenge(self._wire, resident.key)
        kind, self.argv, self.folder, self.environment = self._read()
        if kind == "status":
            self.send("status", resident.status())
        elif kind == "stop":
            resident.leave("it was stopped")
            self._listen()
        elif resident.is_outdated(thorough=True):
            self.send("leaving")
        else:
            threading.Thread(target=self._work, args=(kind,), daemon=True).start()
            self._listen()

    def _read(self) -> Any:
        return marshal.loads(self._wire.recv_bytes())

    def _listen(self) -> None:
        while True:
            kind, *rest = self._read()
            if kind == "ping":
                self.send("pong")
            elif kind == "input":
                self.input.put(rest[0])
            elif kind == "end" and not self.resident.leaving:
                self.input.put(None)
            elif kind == "line" and not self.resident.is_outdated(thorough=False):
                self.send("begun")  # First, so that a line without it was surely never begun.
                self.input.put(rest[0])

    def _work(self, kind: str) -> None:
        with self.resident.client(), suppress(BrokenPipeError):
            try:
                from aimemory_site.resident import work  # Django and the SDK take a second.

                (work.serve_mcp if kind == "mcp" else work.run_command)(self)
            except BrokenPipeError:
                raise
            except NoResident as reason:
                self.send("refused", str(reason))
            except Exception as error:
                log(traceback.format_exc())
                self.send("refused", f"it failed ({error!r}); see {self.resident.address.log}")


class Stream(io.TextIOBase):
    def __init__(self, kind: str) -> None:
        self._kind = kind

    def write(self, text: str, /) -> int:
        if send := to_caller.get():
            send(self._kind, text)
        elif text.strip():
            log(text)
        return len(text)


def log(text: str) -> None:
    """The log is this process's standard error, which also takes a crash's last words."""
    line = f"{time.strftime('%Y-%m-%d %H:%M:%S')} {text.rstrip()}\n"
    with suppress(OSError):
        if os.fstat(2).st_size > _LOG_BYTES:
            os.ftruncate(2, 0)
        os.lseek(2, 0, os.SEEK_END)
        os.write(2, line.encode("utf-8", "backslashreplace"))
