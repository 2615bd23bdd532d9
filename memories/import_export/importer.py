"""One import, from notes to a report. A plan stages the same changes, and commits none."""

import datetime as dt
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from memories.errors import InvalidInput
from memories.import_export import incoming, moved_files
from memories.import_export.incoming import Incoming, Source
from memories.import_export.notes import Note, Reading
from memories.import_export.staging import CREATE, DELETE, SKIP, UPDATE, Stager, Step
from memories.redaction.redactor import Redactor
from memories.rules import validation
from memories.runtime.workspace import Workspace
from memories.sharing.folder import is_memory
from memories.sql import audit
from memories.types import Actor, Progress
from memories.write.batch import Batch
from memories.write.transaction import transaction

ERROR = "error"
ACTIONS = (CREATE, UPDATE, DELETE, SKIP, ERROR)
_NOTES_PER_COMMIT = 500


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    """What became of one file or record."""

    action: str
    source: str
    reason: str = ""
    file_name: str = ""
    title: str = ""
    type: str = ""
    project: str = ""
    status: str = ""
    date: str = ""
    personal: bool = False
    notices: tuple[str, ...] = ()
    redacted: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Report:
    items: list[Item]
    applied: bool
    notices: list[str]

    @property
    def counts(self) -> dict[str, int]:
        return dict.fromkeys(ACTIONS, 0) | Counter(item.action for item in self.items)

    @property
    def changes(self) -> list[Item]:
        return [item for item in self.items if item.action in (CREATE, UPDATE, DELETE)]


def run(
    workspace: Workspace,
    actor: Actor,
    found: Reading,
    *,
    apply: bool,
    project: str | None = None,
    renames: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Report:
    """`project` is for notes that name none; `renames` moves those that do."""
    default = validation.project(project) if project else workspace.config.project
    moves = {validation.project(a): validation.project(b) for a, b in (renames or {}).items()}
    items = [Item(action=ERROR, source=f.source, reason=f.reason) for f in found.failed]
    items += [Item(action=SKIP, source=f.source, reason=f.reason) for f in found.ignored]
    redactor, ready = workspace.redactor(), dict[str, Incoming]()
    for note in sorted(found.notes, key=_order):
        if _is_a_memory_file(workspace, note):
            items.append(Item(action=SKIP, source=note.label, reason="It is a memory already."))
            continue
        try:
            new = _checked(workspace, _placed(note, default, moves), actor, redactor)
            if (first := ready.setdefault(new.id, new)) is not new:
                raise InvalidInput(
                    f"It has the same `id` as {first.note.label}. Remove `id` and `fileName` "
                    "from the copy."
                )
        except InvalidInput as error:
            items.append(Item(action=ERROR, source=note.label, reason=str(error)))
    report = _stage(workspace, actor, list(ready.values()), redactor, apply, progress)
    report = replace(report, items=[_without_secrets(i, redactor) for i in report.items + items])
    if apply:
        for name, count in Counter(item.project for item in report.changes).items():
            audit.record(
                workspace.database, actor, "import", project=name, detail=f"{count} memories"
            )
    return report


def _is_a_memory_file(workspace: Workspace, note: Note) -> bool:
    prefix = workspace.config.memory_prefix
    is_inside = bool(prefix) and note.label.startswith(prefix) and workspace.config.auto_sync
    return is_inside and is_memory(note.label.removeprefix(prefix))


def _without_secrets(item: Item, redactor: Redactor) -> Item:
    """Messages quote the values that they could not use."""
    notices = tuple(map(redactor.text, item.notices))
    return replace(item, reason=redactor.text(item.reason), notices=notices)


def _order(note: Note) -> tuple[bool, dt.date, str]:
    """Deletions first, as they free topics; then oldest first, so the newest ends on top."""
    return not note.deleted, note.date or dt.date.min, str(note.changed or "")


def _placed(note: Note, default: str, moves: Mapping[str, str]) -> Note:
    project = validation.project(note.project) if note.project else default
    if moves.get(project, project) != project:
        return incoming.copied(note, moves[project])
    return replace(note, project=project)


def _checked(workspace: Workspace, note: Note, actor: Actor, redactor: Redactor) -> Incoming:
    if note.id:
        with workspace.catalog() as catalog:
            holder = catalog.follow(note.id)
        head = holder.head if holder and not holder.head.erased else None
        if head and (head.project, head.type) != (note.project, note.type):  # These never change.
            note = incoming.copied(note, note.project)
    return incoming.check(workspace, note, actor, redactor)


def _stage(
    workspace: Workspace,
    actor: Actor,
    notes: Sequence[Incoming],
    redactor: Redactor,
    apply: bool,
    progress: Progress | None,
) -> Report:
    report = Report([], apply, [])
    run_ids = {new.id for new in notes}
    moved = _moved(workspace, notes)
    # Editors' saves get their turn between commits; a plan holds no lock, and must see it all.
    size = _NOTES_PER_COMMIT if apply else max(len(notes), 1)
    for start in range(0, len(notes), size):
        part = notes[start : start + size]
        with (transaction if apply else _rehearsal)(workspace, actor, redactor=redactor) as batch:
            stager = Stager(batch, part, run_ids, moved)
            report.items.extend(_item(new, stager.stage(new)) for new in part)
        report.notices.extend(text for text in batch.notices if text not in report.notices)
        if progress:
            progress(len(report.items), len(notes))
    return report


def _moved(workspace: Workspace, notes: Sequence[Incoming]) -> dict[str, str]:
    """By a new note's id, the memory whose file it is, although its path and text have changed."""
    root, stored = workspace.config.workspace, workspace.snapshot()
    new = {
        note.source.key.removeprefix("file:"): note
        for note in notes
        if note.source.key.startswith("file:") and not stored.follow(note.id)
    }
    kinds = {(note.draft.project, note.draft.type) for note in new.values()}
    gone = {}
    for head in (memory.head for memory in stored.records() if new and memory.exists):
        kind, _, path = Source.of(head).key.partition(":")
        if (
            kind == "file"
            and (head.project, head.type) in kinds
            and not os.path.lexists(root / path)
        ):
            gone[path] = head
    titles = {path: note.draft.title for path, note in new.items()}
    found = moved_files.pair(root, {path: head.title for path, head in gone.items()}, titles)
    return {
        new[path].id: gone[old].memory_id
        for path, old in found.items()
        if (gone[old].project, gone[old].type) == (new[path].draft.project, new[path].draft.type)
    }


@contextmanager
def _rehearsal(workspace: Workspace, actor: Actor, *, redactor: Redactor) -> Iterator[Batch]:
    yield Batch(workspace, actor, workspace.snapshot(), redactor)


def _item(new: Incoming, step: Step) -> Item:
    item = Item(action=step.action, source=new.note.label, reason=step.reason)
    if step.memory is None:
        return item
    head, writes = step.memory.head, step.action in (CREATE, UPDATE)
    return replace(
        item,
        file_name=head.file_name,
        title=head.title,
        type=head.type,
        project=head.project,
        status=head.status,
        date=head.date.isoformat(),
        personal=head.personal,
        notices=new.note.notices if writes else (),
        redacted=new.redacted if writes else (),
    )
