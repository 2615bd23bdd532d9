"""Lets the writes that wait for a store be committed together, by the oldest one's thread."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from typing import Any

from memories.store import locking

WRITES_AT_ONCE = 4
LULL_SECONDS = 1.0


@dataclass(eq=False)
class Write:
    stage: Callable[..., Any]
    context: Context = field(default_factory=copy_context)  # Its caller's, to be staged in.
    since: float = field(default_factory=time.monotonic)
    result: Any = None
    error: BaseException | None = None
    is_over: bool = False


Take = Callable[[], list[Write]]


class WriteQueue:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[Write] = []
        self._is_committing = False

    def __len__(self) -> int:
        return len(self._waiting)

    def run(self, write: Write, commit: Callable[[Write, Take], None]) -> Any:
        """Returns once the write's commit is over, whichever thread made it.

        `commit` gets the lock, takes all the writes that wait by then, and gives each its result
        or its error. If it raises, all that it took fail. A lone write waits for nobody.
        """
        if self._wait_for_turn(write):
            self._lead(write, commit)
        if write.error:
            raise write.error
        return write.result

    def _wait_for_turn(self, write: Write) -> bool:
        """False if another thread has committed it meanwhile."""

        def is_taken_or_next() -> bool:
            is_taken = write not in self._waiting
            return is_taken or (self._waiting[0] is write and not self._is_committing)

        with self._changed:
            self._waiting.append(write)
            try:
                if not self._changed.wait_for(is_taken_or_next, locking.TIMEOUT_SECONDS):
                    raise locking.busy()
            except BaseException:
                self._leave(write)
                raise
            if write in self._waiting:
                self._is_committing = True
                return True
            self._changed.wait_for(lambda: write.is_over)
            return False

    def _lead(self, first: Write, commit: Callable[[Write, Take], None]) -> None:
        group = [first]

        def take() -> list[Write]:
            with self._changed:
                group[:], self._waiting = self._waiting, []
            return group

        try:
            commit(first, take)
        except BaseException as error:
            for write in group:
                write.error = error
        finally:
            with self._changed:
                for write in group:
                    write.is_over = True
                self._is_committing = False
                self._leave(first)

    def _leave(self, write: Write) -> None:
        if write in self._waiting:
            self._waiting.remove(write)
        self._changed.notify_all()


class Bursts:
    """Tells when a team server has more saves than it can embed, which is most of their cost."""

    def __init__(self) -> None:
        self._embedding: set[object] = set()
        self._until = 0.0

    @property
    def is_on(self) -> bool:
        return time.monotonic() < self._until

    def note(self, writes_at_once: int) -> None:
        if writes_at_once >= WRITES_AT_ONCE:
            self._until = time.monotonic() + LULL_SECONDS

    @contextmanager
    def embedding(self) -> Iterator[bool]:
        """Whether this save may embed its text now. If not, that is done in the next lull."""
        self._embedding.add(save := object())
        try:
            self.note(len(self._embedding))
            yield not self.is_on
        finally:
            self._embedding.discard(save)
