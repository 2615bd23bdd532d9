"""How `learn` and `init` tell what was learned, or would be."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from memories.import_export.runs import CREATE, DELETE, ERROR, SKIP, UNCHANGED, UPDATE, Item
from memories.learning.learner import Learning
from memories.learning.lesson import COMMIT, RECORD, RULE
from memories.management.base import some, tally

_EXAMPLES = 3
_FILES_NAMED = 4
_VERBS = {CREATE: "new", UPDATE: "changed", DELETE: "removed", SKIP: "as they are"}


def as_json(report: Learning, *, items: bool = True) -> dict[str, Any]:
    data: dict[str, Any] = {
        "applied": report.applied,
        "counts": report.counts,
        "commitsRead": report.commits_read,
        "redacted": Counter(report.redactor.kinds),
        "notices": report.notices,
    }
    if items:
        news = (item for item in report.items if item.reason != UNCHANGED)
        data["items"] = [{"kind": item.kind} | item.as_json() for item in news]
    return data


def lines(report: Learning) -> Iterator[str]:
    """A count and a few examples of each kind, then whatever needs attention."""
    for kind, label in ((RULE, "Rules"), (RECORD, "Decision records"), (COMMIT, "History")):
        if items := [item for item in report.items if item.kind == kind]:
            counts = Counter(item.action for item in items)
            told = ", ".join(f"{counts[a]:,} {verb}" for a, verb in _VERBS.items() if counts[a])
            yield f"{label}: {told}{_origin(report, kind, items)}"
            examples = [item.as_json() for item in items if item.action != SKIP][:_EXAMPLES]
            yield from map("  {action:<7}{type} · {title}".format_map, examples)
    remarks = (
        f"{item.source}: {'Not read. ' if item.action == ERROR else ''}{text}"
        for item in report.items
        for text in (item.reason, *item.notices)
        if text and text != UNCHANGED
    )
    yield from dict.fromkeys(remarks)
    if report.redactor.kinds:
        yield f"Redacted: {tally(report.redactor.kinds)}. The repository still holds them."
    yield from report.notices


def _origin(report: Learning, kind: str, items: list[Item]) -> str:
    if kind == COMMIT:
        return f", from {report.commits_read:,} commits" if report.commits_read else ""
    places = (item.source if kind == RULE else item.source.rpartition("/")[0] for item in items)
    return f", from {some(list(dict.fromkeys(places)), _FILES_NAMED)}"
