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
from sync.files.folder import ExportFolder
from sync.merge.records import Record
from sync.operations.redacting import redacted

_COPIER = Actor(name="include", door="sync")


def refresh(workspace: Workspace) -> None:
    """`workspace` is the include's. While its files stay the same, this costs a `stat` of each."""
    config, store = workspace.config, workspace.store
    projects = inspection.projects(config)
    if not projects:
        raise NotFound("It shares no memories. Run `aimemory sync --apply` there.")
    stamp = json.dumps([ExportFolder(config, project).stamp() for project in projects]).encode()
    copied = config.local_folder / "copied.json"
    if copied.exists() and copied.read_bytes() == stamp:
        return
    store_folder.prepare(config.local_folder.parents[1])  # The workspace's, which git must ignore.
    shared = (m for project in projects for m in inspection.shared_memories(config, project))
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


def _approved(memory: Memory) -> Memory | None:
    """The memory with its approved text, which an unreviewed edit does not replace here."""
    head = memory.approved or memory.head
    if not memory.served or head.status != APPROVED:
        return None
    return Memory(head=head, pin_changes=memory.pin_changes)
