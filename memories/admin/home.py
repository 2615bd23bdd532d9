"""The figures, charts and short lists of the first page."""

from dataclasses import dataclass
from typing import Any, Final

from memories.admin import audit, cards, queue
from memories.read import statistics
from memories.runtime.workspace import Workspace
from memories.sql import visibility
from memories.types import Actor

_LINES_SHOWN: Final = 8


@dataclass(frozen=True)
class Bar:
    key: object
    count: int
    percent: int  # Of the longest bar.


def bars(counts: dict[Any, int]) -> list[Bar]:
    longest = max([1, *counts.values()])
    return [Bar(key, n, max(2, n * 100 // longest) if n else 0) for key, n in counts.items()]


def context(workspace: Workspace, actor: Actor) -> dict[str, Any]:
    figures, waiting = statistics.of(workspace, actor), queue.waiting(workspace, actor)
    return {
        "figures": figures,
        "queue": waiting,
        "first_waiting": cards.of(workspace, actor, waiting.every[:_LINES_SHOWN]),
        "activity": audit.events(workspace, actor, visibility.audit_entries(actor)[:_LINES_SHOWN]),
        "by_type": bars(figures.by_type),
        "by_week": bars({period.start: period.count for period in figures.by_week}),
    }
