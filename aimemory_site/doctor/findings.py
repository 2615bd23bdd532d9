"""What a check can say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from memories.types import Progress

OK: Final = "ok"
NOTE: Final = "note"  # Worth knowing, and no reason to fail.
PROBLEM: Final = "problem"
SKIPPED: Final = "skipped"

REPAIR: Final = "Run `aimemory doctor --repair`"


@dataclass(frozen=True)
class Finding:
    status: str
    message: str
    fix: str = ""
    mend: Callable[[Progress], list[str]] | None = None  # For `--repair`: says what it did.
