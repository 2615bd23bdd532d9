"""Tells when a team server has more saves than it can embed, which is most of a save's cost."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

WRITES_AT_ONCE = 4
LULL_SECONDS = 1.0


class Bursts:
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
