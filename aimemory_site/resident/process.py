"""The resident's life: it detaches, attends callers, and leaves when idle, stopped or outdated."""

import io
import marshal
import os
import queue
import secrets
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from multiprocessing import AuthenticationError, connection
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from aimemory_site import tuning
from aimemory_site.bootstrap import PACKAGES, try_lock
from aimemory_site.client import control
from aimemory_site.client.address import ROOT, Address, NoResident
from aimemory_site.client.link import encode
from memories.version import VERSION

if TYPE_CHECKING:
    from memories.runtime.host import Host

DEFAULT_IDLE_MINUTES = 30.0
_STORE_IDLE_SECONDS = 60.0
_FINISH_SECONDS = 30.0
_CODE_CHECK_SECONDS = 2.0
_DETACHED = "--detached"
_LOG_BYTES = 256 * 1024

to_caller: ContextVar[Callable[[str, str], None] | None] = ContextVar("to_caller", default=None)
"""Takes `out` or `err`, and the text."""


def main() -> None:
    """The process that a client starts only hands over, so that no editor is the real parent."""
    address = Address()
    if sys.platform == "win32" and _DETACHED not in sys.argv:
        control.spawn([sys.executable, *sys.orig_argv[1:], _DETACHED], address, dict(os.environ))
        return
    lock = Path(address.lock).open("ab")  # noqa: SIM115
    # A client that asks whether one is running holds the lock for an instant.
    if not any(try_lock(lock.fileno()) or time.sleep(0.01) for _ in range(5)):  # type: ignore[func-returns-value]
        return
    resident = Resident(address, lock)
    if sys.platform != "win32" and os.fork():
        os._exit(0)
    resident.run()


def code_stamp() -> int:
    """Changes when the installation is upgraded, or a checkout is edited."""
    stamps, folders = [], [os.path.join(ROOT, name) for name in PACKAGES]  # noqa: PTH118
    for folder in folders:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.endswith(".py"):
                    found = entry.stat()
                    stamps.append((entry.path, found.st_mtime_ns, found.st_size))
                elif entry.name not in ("__pycache__", "static", "locale") and entry.is_dir():
                    folders.append(entry.path)
    with suppress(OSError):
        stamps.append(("pins", Path(ROOT, "requirements.txt").stat().st_mtime_ns, 0))
    return hash(frozenset(stamps))


class Resident:
    def __init__(self, address: Address, lock: io.BufferedWriter) -> None:
        self.address = address
        self.idle_minutes = DEFAULT_IDLE_MINUTES
        self.host: Host | None = None  # Set once Django is, by the first caller.
        self.leaving = ""  # The reason, once it takes no more work.
        self._lock_file = lock
        self._code, self._code_checked_at = code_stamp(), 0.0
        self._lock = threading.RLock()
        self._changed = threading.Event()
        self._clients = self._calls = 0
        self._started_at, self._used_at = time.time(), time.monotonic()
        self.key = b""
        if sys.platform == "win32":
            self.key = secrets.token_hex(32).encode()
            place = rf"\\.\pipe\aimemory-{secrets.token_hex(16)}"
        else:
            place = address.socket
            Path(place).unlink(missing_ok=True)
        Path(address.card).unlink(missing_ok=True)
        self._listener = connection.Listener(place, backlog=128)

    def run(self) -> NoReturn:
        pipe = f" {self._listener.address} {self.key.decode()}" if self.key else ""
        Path(self.address.card).write_text(f"{os.getpid()}{pipe}", encoding="ascii")
        sys.stdout, sys.stderr = _Stream("out"), _Stream("err")
        log(f"Started: version {VERSION}, process {os.getpid()}, in {ROOT}.")
        signal.signal(signal.SIGTERM, lambda *_: self.leave("it was told to end"))
        tuning.tune_process()
        tuning.tune_stdio_server()
        threading.Thread(target=self._accept, daemon=True).start()
        while not self.leaving:
            self._changed.wait(self._tidy())
            self._changed.clear()
        self._finish()

    def status(self) -> dict[str, Any]:
        return {
            "pid": os.getpid(),
            "version": VERSION,
            "seconds": round(time.time() - self._started_at),
            "clients": self._clients,
            "stores": len(self.host.stores) if self.host else 0,
            "log": self.address.log,
        }

    def is_outdated(self, *, thorough: bool) -> bool:
        """An attached editor's calls come in bursts, and one look serves a burst."""
        if thorough or time.monotonic() - self._code_checked_at > _CODE_CHECK_SECONDS:
            self._code_checked_at = time.monotonic()
            if code_stamp() != self._code:
                self.leave("its code has changed")
        return bool(self.leaving)

    def leave(self, reason: str) -> None:
        """Make way for a successor at once. The calls under way are finished first."""
        with self._lock:
            if self.leaving:
                return
            self.leaving = reason
            for path in (self.address.socket, self.address.card):
                with suppress(OSError):
                    Path(path).unlink()
            self._lock_file.close()
            self._changed.set()

    @contextmanager
    def client(self) -> Iterator[None]:
        with self._lock:
            self._clients += 1
        try:
            yield
        finally:
            with self._lock:
                self._clients -= 1
                self._used_at = time.monotonic()
                self._changed.set()

    @contextmanager
    def call(self) -> Iterator[None]:
        with self._lock:
            self._calls += 1
        try:
            yield
        finally:
            with self._lock:
                self._calls -= 1

    def _accept(self) -> None:
        while True:
            try:
                wire = self._listener.accept()
            except OSError as error:  # Such as too many open files.
                log(f"A connection could not be accepted: {error}")
                time.sleep(0.5)
            else:
                threading.Thread(target=Caller(self, wire).attend, daemon=True).start()

    def _tidy(self) -> float | None:
        """Close what is idle. Returns when to look again; None is at the next client's end."""
        idle_seconds = self.idle_minutes * 60
        waits = []
        if self.host:
            waits += self.host.close_idle(min(_STORE_IDLE_SECONDS, idle_seconds))
        with self._lock:
            if not (self._clients or waits):  # A store stays open while it makes its vectors.
                waits.append(self._used_at + idle_seconds - time.monotonic())
                if waits[-1] <= 0:
                    self.leave("it was idle")
                elif not Path(self.address.card).exists():
                    self.leave("its folder was deleted")
        return min(*waits, threading.TIMEOUT_MAX) if waits else None

    def _finish(self) -> NoReturn:
        deadline, quiet = time.monotonic() + _FINISH_SECONDS, 0
        # A call that was acknowledged takes a moment to begin, and its answer a moment to leave.
        while quiet < (5 if self._clients else 1) and time.monotonic() < deadline:
            quiet = 0 if self._calls else quiet + 1
            time.sleep(0.05)
        if self.host:
            closing = threading.Thread(target=self.host.close, daemon=True)
            closing.start()
            closing.join(_FINISH_SECONDS)
        log(f"Ended, because {self.leaving}.")
        os._exit(0)


class Caller:
    """One client's connection. Its thread only reads, so pings are answered during any work."""

    argv: list[str]
    folder: str
    environment: dict[str, str]

    def __init__(self, resident: Resident, wire: Any) -> None:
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


class _Stream(io.TextIOBase):
    """What a caller's work prints goes to that caller, and all else to a small log."""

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
