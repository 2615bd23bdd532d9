"""Plans and exports, as JSON and as people read them on a terminal."""

import difflib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from memories.management.base import tally
from memories.management.terminal import indented
from memories.runtime.workspace import Workspace
from memories.types import Revision
from sync.merge.conflict import Conflict
from sync.merge.import_plan import ACTIONS, SKIP, Item
from sync.merge.records import Record
from sync.operations.exporting import Exported
from sync.operations.importing import Plan
from sync.reports import conflicts, sharing

_MOST_DIFF_LINES = 80


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def plan_json(project: str, plan: Plan, applied: bool) -> dict[str, Any]:
    return {
        "counts": plan.counts,
        "items": [_item_json(item) for item in _ordered(plan.items)],
        "project": project,
        "files": [file.name for file in plan.files],
        "applied": applied,
        "redacted": dict(Counter(plan.redactor.kinds)),
    }


def _item_json(item: Item) -> dict[str, Any]:
    data = {"action": item.action, **named(item.shown), "reason": item.reason}
    shapes = map(conflicts.Conflict.model_validate, item.conflicts)
    found = [shape.model_dump(by_alias=True) for shape in shapes]
    return data | {"conflicts": found} if found else data


def named(revision: Revision) -> dict[str, Any]:
    return {
        "id": revision.memory_id,
        "fileName": revision.file_name,
        "title": revision.title,
        "type": revision.type,
        "status": revision.status,
    }


def _ordered(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda i: (ACTIONS.index(i.action), i.shown.title, i.shown.memory_id))


def plan_text(plan: Plan, applied: bool) -> str:
    files = plan.files
    source = files[0].name if len(files) == 1 else counted(len(files), "file")
    counts = ", ".join(f"{count:,} {action}" for action, count in plan.counts.items())
    lines = [f"{'Imported' if applied else 'Import plan'} from {source}: {counts}."]
    if not files:
        lines = ["No files to import."]
    for item in _ordered(plan.items):
        if item.action != SKIP or item.reason:
            lines.append(f"  {item.action:<8}  {_titled(item.shown)}")
        if item.reason:
            lines.append(f"{'':12}{item.reason}")
        lines += [line for conflict in item.conflicts for line in _conflict_lines(conflict)]
    if found := tally(plan.redactor.kinds):
        lines.append(f"Redacted on the way in: {found}. The files still hold them.")
    return "\n".join(lines)


def _titled(revision: Revision) -> str:
    if not revision.title:
        return revision.file_name or f"memory {revision.memory_id}"
    return f"{revision.title}  ({revision.type}, {revision.status}, {revision.file_name})"


def _conflict_lines(conflict: Conflict) -> list[str]:
    ours, our_label = _side("local", conflict.local)
    theirs, their_label = _side("incoming", conflict.incoming)
    diff = list(difflib.unified_diff(ours, theirs, our_label, their_label, lineterm=""))
    if (rest := len(diff) - _MOST_DIFF_LINES) > 0:
        diff[_MOST_DIFF_LINES:] = [f"({counted(rest, 'more line')}: see --json, or the admin)"]
    several = f" --conflict {conflict.id}" if len(conflict.memory.conflicting) > 1 else ""
    command = f"aimemory resolve_conflict {conflict.memory.file_name}{several}"
    how = f"    To settle: {command} --keep {'|'.join(conflict.choices)}"
    return [indented("\n".join(diff)), how]


def _side(name: str, side: Revision) -> tuple[list[str], str]:
    lines = [f"# {side.title}", f"status: {side.status}", "", *side.content.split("\n")]
    label = f"{name}: {side.author}, {side.time.astimezone():%Y-%m-%d %H:%M}"
    return ["(deleted)"] if side.deleted else lines, label


def _change(record: Record) -> str:
    revision = record.revision
    return "erase" if revision.erased else "delete" if revision.deleted else "share"


def export_json(exported: Exported) -> dict[str, Any]:
    file = exported.file
    return {
        "file": file.name if file else None,
        "kind": file.document.kind if file else None,
        "written": exported.written,
        "records": len(file.document.records) if file else 0,
        "changes": [{"change": _change(r), **named(r.revision)} for r in exported.records],
    }


def export_text(workspace: Workspace, exported: Exported) -> str:
    file, changes = exported.file, counted(len(exported.records), "change")
    if file and exported.written:
        records = counted(len(file.document.records), "record")
        first = f"Wrote {file.name}: {records}, with {changes} made here."
    elif file:
        return f"Nothing new to export: {file.name} has it all."
    elif exported.records:
        first = f"To export: {changes}."
    else:
        return "Nothing new to export."
    lines = sorted(f"  {_change(r):<8}  {_titled(r.revision)}" for r in exported.records)
    step = "hand it over" if exported.hand_off else "commit and push it"
    last = [f"Review it, then {step}."] if exported.written else []
    if file and not exported.hand_off:
        last = sharing.why_ignored(workspace, file.name) or last
    return "\n".join([first, *lines, *last])
