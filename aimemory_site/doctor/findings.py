"""What a check can say."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from memories.types import Progress

REPAIR = "Run `aimemory doctor --repair`"


class Finding(NamedTuple):
    status: str
    message: str
    fix: str = ""
    mend: Callable[[Progress], list[str]] | None = None  # For `--repair`: says what it did.


Findings = Iterator[Finding]
ok = partial(Finding, "ok")
note = partial(Finding, "note")  # Worth knowing, and no reason to fail.
problem = partial(Finding, "problem")
skipped = partial(Finding, "skipped")
