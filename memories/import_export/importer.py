"""One import, from notes to a report."""

import datetime as dt
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from memories.import_export import moved_files
from memories.import_export.notes import Incoming, Note, Source, checked
from memories.import_export.runs import CREATE, UPDATE, Item, Reading, Run
from memories.import_export.staging import Stager
from memories.rules import validation
from memories.sharing.folder import is_memory
from memories.sql import audit
from memories.types import Memory
from memories.write.batch import Batch

_NOTES_PER_COMMIT = 500


def import_notes(run: Run, found: Reading[Note], project: str, renames: Mapping[str, str]) -> None:
    """`project` is for notes that name none; `renames` moves those that do."""
    moves = {validation.project(old): validation.project(new) for old, new in renames.items()}
    ready = _ready(run, found, project, moves)
    moved = _moved(run, list(ready.values()))

    def stage(batch: Batch, some: Sequence[Incoming]) -> Iterator[Item]:
        stager = Stager(batch, some, ready.keys(), moved)
        for new in some:
            item = stager.stage(new)._replace(source=new.note.label)
            writes = item.action in (CREATE, UPDATE)
            yield item._replace(notices=new.note.notices, redacted=new.redacted) if writes else item

    run.write(list(ready.values()), stage, _NOTES_PER_COMMIT)
    clean = run.redactor.text  # Messages quote the values that they could not use.
    run.items = [
        item._replace(reason=clean(item.reason), notices=tuple(map(clean, item.notices)))
        for item in (*run.items, *found.failed, *found.ignored)
    ]
    database = run.workspace.database
    for name, count in Counter(m.head.project for m in run.changed).items() if run.applied else ():
        audit.record(database, run.actor, "import", project=name, detail=f"{count} memories")


def _ready(
    run: Run, found: Reading[Note], default: str, moves: Mapping[str, str]
) -> dict[str, Incoming]:
    """The notes that can be stored, by id. The others are added to what `found` left out."""
    config, ready = run.workspace.config, dict[str, Incoming]()
    prefix = config.memory_prefix if config.auto_sync else ""
    for note in sorted(found.notes, key=_order):
        if prefix and note.label.startswith(prefix) and is_memory(note.label.removeprefix(prefix)):
            found.ignore(note.label, "It is a memory already.")
            continue
        with found.attempt(note.label):
            new = checked(run, _placed(run, note, default, moves))
            if (first := ready.setdefault(new.id, new)) is not new:
                advice = "Remove `id` and `fileName` from the copy."
                found.fail(note.label, f"It has the same `id` as {first.note.label}. {advice}")
    return ready


def _order(note: Note) -> tuple[bool, dt.date, str]:
    """Deletions first, as they free topics; then oldest first, so the newest ends on top."""
    return not note.deleted, note.date or dt.date.min, str(note.changed or "")


def _placed(run: Run, note: Note, default: str, moves: Mapping[str, str]) -> Note:
    project = validation.project(note.project) if note.project else default
    holder = run.stored.follow(note.id)
    head = holder.head if holder and not holder.head.erased else None
    is_another = head and (head.project, head.type) != (project, note.type)  # These never change.
    if is_another or moves.get(project, project) != project:
        # A copy has no claim to the id and handle of the memory that it was exported from.
        key = f"copy:{note.id}" if note.id else note.key
        note = replace(note, key=key, id="", file_name="", supersedes="")
    return replace(note, project=moves.get(project, project))


def _moved(run: Run, notes: Sequence[Incoming]) -> dict[str, str]:
    """By a new note's id, the memory whose file it is, although its path and text have changed."""
    root = run.workspace.config.workspace
    new = {n.source.path: n for n in notes if n.source.path and not run.stored.follow(n.id)}
    kinds = {(note.draft.project, note.draft.type) for note in new.values()}
    gone: dict[str, Memory] = {}
    for memory in run.stored.records() if new else ():
        path = Source.of(memory.head).path
        is_alike = path and memory.exists and (memory.head.project, memory.head.type) in kinds
        if is_alike and not os.path.lexists(root / path):
            gone[path] = memory
    found = moved_files.pair(root, gone, {path: note.draft.title for path, note in new.items()})
    return {
        new[path].id: old.id
        for path, old in found.items()
        if (old.head.project, old.head.type) == (new[path].draft.project, new[path].draft.type)
    }
