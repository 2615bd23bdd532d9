"""How `learn` and `init` tell what was learned, or would be."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from memories.import_export.importer import ACTIONS, ERROR, Item
from memories.import_export.staging import CREATE, DELETE, SKIP, UNCHANGED, UPDATE
from memories.learning.learner import Report
from memories.learning.lesson import COMMIT, RECORD, RULE
from memories.management.base import (
    some,
    tally,
)

_EXAMPLES = 3
_FILES_NAMED = 4
_VERBS = {CREATE: "new", UPDATE: "changed", DELETE: "removed", SKIP: "as they are"}


def changes(report: Report) -> int:
    return sum(item.action in (CREATE, UPDATE, DELETE) for _, item in report.items)


def as_json(report: Report, *, items: bool = True) -> dict[str, Any]:
    data: dict[str, Any] = {
        "applied": report.applied,
        "counts": dict.fromkeys(ACTIONS, 0) | Counter(item.action for _, item in report.items),
        "commitsRead": report.commits_read,
        "redacted": Counter(report.redacted),
        "notices": report.notices,
    }
    if items:
        data["items"] = [_item_json(*pair) for pair in report.items if pair[1].reason != UNCHANGED]
    return data


def _item_json(kind: str, item: Item) -> dict[str, Any]:
    data = {k: v for k, v in asdict(item).items() if k not in ("file_name", "personal", "redacted")}
    return {"kind": kind, "fileName": item.file_name, **data}


def lines(report: Report) -> Iterator[str]:
    """A count and a few examples of each kind, then whatever needs attention."""
    for kind, label in ((RULE, "Rules"), (RECORD, "Decision records"), (COMMIT, "History")):
        if items := [item for its_kind, item in report.items if its_kind == kind]:
            counts = Counter(item.action for item in items)
            told = ", ".join(f"{counts[a]:,} {verb}" for a, verb in _VERBS.items() if counts[a])
            yield f"{label}: {told}{_origin(report, kind, items)}"
            examples = [item for item in items if item.action != SKIP][:_EXAMPLES]
            yield from (f"  {item.action:<7}{item.type} · {item.title}" for item in examples)
    remarks = (
        f"{item.source}: {'Not read. ' if item.action == ERROR else ''}{text}"
        for _, item in report.items
        for text in (item.reason, *item.notices)
        if text and text != UNCHANGED
    )
    yield from dict.fromkeys(remarks)
    if report.redacted:
        yield f"Redacted: {tally(report.redacted)}. The repository still holds them."
    yield from report.notices


def _origin(report: Report, kind: str, items: list[Item]) -> str:
    if kind == COMMIT:
        return f", from {report.commits_read:,} commits" if report.commits_read else ""
    places = (item.source if kind == RULE else item.source.rpartition("/")[0] for item in items)
    return f", from {some(list(dict.fromkeys(places)), _FILES_NAMED)}"
