"""The locks. Without the write lock, LanceDB lets two writers pass the same read-check-write."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from django.db import DEFAULT_DB_ALIAS, connections
from filelock import FileLock

from memories.config import StoreConfig
from memories.errors import Unavailable
from memories.store import folder
from memories.store.advisory import AdvisoryLock

TIMEOUT_SECONDS = 25.0  # Under the shortest time that an editor gives a tool call.
STALL_SECONDS = 20.0
_LOOK_SECONDS = 2.0
_POLL_SECONDS = 0.004


class WriteLock:
    """Excludes other threads and processes; re-entrant; freed when its holder dies."""

    def __init__(self, config: StoreConfig, alias: str = DEFAULT_DB_ALIAS) -> None:
        self._config = config
        self._threads = threading.Lock()
        self._holder: int | None = None
        # On S3 the holder may be waiting out an outage. This raises if there is one.
        self.check_store: Callable[[], object] = lambda: None
        shared = config.on_s3 and connections[alias].vendor == "postgresql"
        self._advisory = AdvisoryLock(alias) if shared else None

    @property
    def is_held(self) -> bool:
        """By this thread."""
        return self._holder == threading.get_ident()

    @contextmanager
    def held(self, waiting_since: float | None = None) -> Iterator[None]:
        if self.is_held:
            yield
            return
        deadline = (waiting_since or time.monotonic()) + TIMEOUT_SECONDS
        with ExitStack() as stack:
            self._wait(deadline, lambda seconds: stack.enter_context(self._in_process(seconds)))
            self._wait(
                deadline, lambda seconds: stack.enter_context(self._across_processes(seconds))
            )
            self._holder = threading.get_ident()
            stack.callback(setattr, self, "_holder", None)
            yield

    def _wait(self, deadline: float, take: Callable[[float], object]) -> None:
        while True:
            left = max(0.1, deadline - time.monotonic())
            with suppress(TimeoutError):
                take(min(left, _LOOK_SECONDS) if self._config.on_s3 else left)
                return
            if time.monotonic() >= deadline or not self._config.on_s3:
                raise busy()
            self.check_store()

    @contextmanager
    def _in_process(self, timeout: float) -> Iterator[None]:
        if not self._threads.acquire(timeout=timeout):
            raise TimeoutError
        try:
            yield
        finally:
            self._threads.release()

    def confirm(self) -> None:
        """Raise if the lock was lost since it was taken. Call it just before a commit."""
        if self._advisory:
            self._advisory.confirm()

    def close(self) -> None:
        if self._advisory:
            self._advisory.close()

    def _across_processes(self, timeout: float) -> AbstractContextManager[None]:
        if self._advisory:
            return self._advisory.held(timeout)
        return _file_lock(self._config.local_folder / "write.lock", timeout)


class StateLock:
    """Excludes other threads; re-entrant.

    Object storage that is very slow can keep the holder for long, so other requests give up.
    """

    def __init__(self, config: StoreConfig) -> None:
        self._config = config
        self._threads = threading.RLock()
        self._taken_at: list[float] = []

    def __enter__(self) -> None:
        while not self._threads.acquire(timeout=0.1 if self._config.on_s3 else -1):
            if any(time.monotonic() - since > STALL_SECONDS for since in self._taken_at[:1]):
                raise Unavailable(
                    f"The store at {self._config.store_uri} has kept a request waiting for over "
                    f"{STALL_SECONDS:.0f} seconds. Check the object storage, and try again."
                )
        self._taken_at.append(time.monotonic())

    def __exit__(self, *error: object) -> None:
        self._taken_at.pop()
        self._threads.release()


def busy() -> Unavailable:
    return Unavailable(
        f"Another AI Memory process has held the store's write lock for {TIMEOUT_SECONDS:.0f} "
        "seconds. Nothing was written.",
        advice="Try again; if it persists, stop that process "
        "(another editor window, `serve` or an import).",
    )


@contextmanager
def _file_lock(path: Path, timeout: float) -> Iterator[None]:
    folder.prepare(path.parent)
    lock = FileLock(path)
    try:
        lock.acquire(timeout=timeout, poll_interval=_POLL_SECONDS)
    except TimeoutError:
        raise
    except OSError as error:
        raise Unavailable(
            f"The store in {path.parent} cannot be written ({error.strerror}). "
            "Nothing was written.",
            advice="Check the folder's permissions and free space.",
        ) from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def if_free(path: Path) -> Iterator[bool]:
    """Take a lock only if nobody holds it: for work that one process should do for all."""
    lock = FileLock(path)
    with suppress(OSError):  # TimeoutError is one.
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()
