"""Keeps a local copy of an included checkout's approved memories, which holds their vectors."""

import json
from dataclasses import replace

from memories.errors import NotFound
from memories.files import atomic_write
from memories.runtime.workspace import Workspace
from memories.store import folder as store_folder
from memories.types import APPROVED, Actor, Memory
from memories.write import erase
from memories.write.transaction import transaction
from sync.files import inspection
from sync.files.committed import files_of
from sync.files.folder import ExportFolder, records_in
from sync.merge.records import Record
from sync.operations.loading import default_folders
from sync.operations.redacting import redacted

_COPIER = Actor(name="include", door="sync")


def refresh(workspace: Workspace) -> None:
    """`workspace` is the include's. While its files stay the same, this costs a `stat` of each."""
    config, store = workspace.config, workspace.store
    projects, refs = inspection.projects(config), workspace.refs.now()
    if refs.side:  # It may be a stranger's pull request, so the default branch is read instead.
        projects = sorted({*projects, config.project})
        stamp = json.dumps([projects, refs.default_tips]).encode()
    elif projects:
        stamp = json.dumps([ExportFolder(config, name).stamp() for name in projects]).encode()
    else:
        raise NotFound("It shares no memories. Run `aimemory sync --apply` there.")
    copied = config.local_folder / "copied.json"
    if copied.exists() and copied.read_bytes() == stamp:
        return
    store_folder.prepare(config.local_folder.parents[1])  # The workspace's, which git must ignore.
    if refs.side:
        shared = _on_default_branch(workspace, projects)
    else:
        shared = [m for project in projects for m in inspection.shared_memories(config, project)]
    wanted = {memory.id: memory for memory in filter(None, map(_approved, shared))}
    redactor = workspace.redactor()
    with store.write_lock.held():
        # What is no longer shared may have been erased there, so no history of it is kept.
        gone = [memory.id for memory in store.snapshot().records() if memory.id not in wanted]
        erase.discard(workspace, gone)
        with transaction(workspace, _COPIER, redactor=redactor) as batch:
            for memory in wanted.values():
                held = batch.catalog.get(memory.id)
                if not held or (held.head.id, held.pinned) != (memory.head.id, memory.pinned):
                    head = redacted(Record(memory.head), redactor).revision
                    batch.put(replace(memory, head=head, number=held.number + 1 if held else 1))
        with atomic_write(copied) as file:
            file.write(stamp)


def _on_default_branch(workspace: Workspace, projects: list[str]) -> list[Memory]:
    chains = [files_of(default_folders(workspace, project)) for project in projects]
    if not any(chains):
        raise NotFound("Its default branch shares no memories. Merge them there.")
    return [memory for files in chains for memory in inspection.memories_in(records_in(files))]


def _approved(memory: Memory) -> Memory | None:
    """The memory with its approved text, which an unreviewed edit does not replace here."""
    head = memory.approved or memory.head
    if not memory.served or head.status != APPROVED:
        return None
    return Memory(head=head, pin_changes=memory.pin_changes)
