"""Plans and exports, as JSON and as people read them on a terminal."""

import difflib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from memories.management.terminal import indented
from memories.runtime.workspace import Workspace
from memories.types import Revision
from sync.files.folder import shown
from sync.merge.conflict import Conflict
from sync.merge.import_plan import ACTIONS, SKIP, Item
from sync.merge.records import Record
from sync.operations import resolving
from sync.operations.exporting import Exported
from sync.operations.importing import Plan
from sync.reports import sharing

_MOST_DIFF_LINES = 80


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def plan_json(workspace: Workspace, plan: Plan, applied: bool) -> dict[str, Any]:
    return {
        "counts": plan.counts,
        "items": [_item_json(item) for item in _ordered(plan.items)],
        "project": plan.incoming.folder.project,
        "files": [shown(workspace.config, file.path) for file in plan.incoming.files],
        "applied": applied,
        "redacted": dict(Counter(plan.redactor.kinds)),
    }


def _item_json(item: Item) -> dict[str, Any]:
    data = {"action": item.action, **_named(item.shown), "reason": item.reason}
    if item.conflicts:
        return data | {"conflicts": list(map(resolving.as_json, item.conflicts))}
    return data


def _named(revision: Revision) -> dict[str, Any]:
    return {
        "id": revision.memory_id,
        "fileName": revision.file_name,
        "title": revision.title,
        "type": revision.type,
        "status": revision.status,
    }


def _ordered(items: Sequence[Item]) -> list[Item]:
    return sorted(items, key=lambda i: (ACTIONS.index(i.action), i.shown.title, i.shown.memory_id))


def plan_text(workspace: Workspace, plan: Plan, applied: bool) -> str:
    files = plan.incoming.files
    source = (
        shown(workspace.config, files[0].path) if len(files) == 1 else counted(len(files), "file")
    )
    counts = ", ".join(f"{count:,} {action}" for action, count in plan.counts.items())
    lines = [f"{'Imported' if applied else 'Import plan'} from {source}: {counts}."]
    if not files:
        lines = ["No files to import."]
    for item in _ordered(plan.items):
        if item.action != SKIP or item.reason:
            lines += _item_lines(item)
    if kinds := Counter(plan.redactor.kinds):
        found = ", ".join(f"{count} {kind}" for kind, count in kinds.items())
        lines.append(f"Redacted on the way in: {found}. The files still hold them.")
    return "\n".join(lines)


def _item_lines(item: Item) -> list[str]:
    lines = [f"  {item.action:<8}  {_titled(item.shown)}"]
    if item.reason:
        lines.append(f"{'':12}{item.reason}")
    for conflict in item.conflicts:
        lines += conflict_lines(conflict)
    return lines


def _titled(revision: Revision) -> str:
    if not revision.title:
        return revision.file_name or f"memory {revision.memory_id}"
    return f"{revision.title}  ({revision.type}, {revision.status}, {revision.file_name})"


def conflict_lines(conflict: Conflict) -> list[str]:
    diff = list(
        difflib.unified_diff(
            _side_lines(conflict.local),
            _side_lines(conflict.incoming),
            _side_label("local", conflict.local),
            _side_label("incoming", conflict.incoming),
            lineterm="",
        )
    )
    if (rest := len(diff) - _MOST_DIFF_LINES) > 0:
        diff[_MOST_DIFF_LINES:] = [f"({counted(rest, 'more line')}: see --json, or the admin)"]
    several = f" --conflict {conflict.id}" if len(conflict.memory.conflicting) > 1 else ""
    command = f"aimemory resolve_conflict {conflict.memory.file_name}{several}"
    return [
        indented("\n".join(diff)),
        f"    To settle: {command} --keep {'|'.join(conflict.choices)}",
    ]


def _side_label(side: str, revision: Revision) -> str:
    return f"{side}: {revision.author}, {revision.time.astimezone():%Y-%m-%d %H:%M}"


def _side_lines(revision: Revision) -> list[str]:
    if revision.deleted:
        return ["(deleted)"]
    return [f"# {revision.title}", f"status: {revision.status}", "", *revision.content.split("\n")]


def _change(record: Record) -> str:
    revision = record.revision
    return "erase" if revision.erased else "delete" if revision.deleted else "share"


def export_json(workspace: Workspace, exported: Exported) -> dict[str, Any]:
    file = exported.file
    return {
        "file": shown(workspace.config, file.path) if file else None,
        "kind": file.document.kind if file else None,
        "written": exported.written,
        "records": len(file.document.records) if file else 0,
        "changes": [{"change": _change(r), **_named(r.revision)} for r in exported.records],
    }


def export_text(workspace: Workspace, exported: Exported) -> str:
    file, changes = exported.file, counted(len(exported.records), "change")
    if file and exported.written:
        records = counted(len(file.document.records), "record")
        first = f"Wrote {shown(workspace.config, file.path)}: {records}, with {changes} made here."
    elif file:
        return f"Nothing new to export: {shown(workspace.config, file.path)} has it all."
    elif exported.records:
        first = f"To export: {changes}."
    else:
        return "Nothing new to export."
    lines = sorted(f"  {_change(r):<8}  {_titled(r.revision)}" for r in exported.records)
    step = "hand it over" if exported.hand_off else "commit and push it"
    last = [f"Review it, then {step}."] if exported.written else []
    if file and not exported.hand_off:
        last = sharing.why_ignored(workspace, shown(workspace.config, file.path)) or last
    return "\n".join([first, *lines, *last])
