"""Keeps a local copy of an included checkout's approved memories, which holds their vectors."""

import json
from dataclasses import replace

from memories import git
from memories.config import Config
from memories.errors import NotFound
from memories.files import write_bytes
from memories.runtime.workspace import Workspace
from memories.sharing import arrivals, default_branch
from memories.sharing.commits import Committed
from memories.store import folder as store_folder
from memories.types import APPROVED, Actor, Memory
from memories.write import erase
from memories.write.transaction import transaction
from sync.files import inspection
from sync.files.folder import CommittedFolder, ExportFolder, files_of, records_in
from sync.operations.loading import redacted_revision

_COPIER = Actor(name="include", door="sync")


def refresh(workspace: Workspace) -> None:
    """`workspace` is the include's. While its default branch stays, this costs a few `stat`s."""
    config, store = workspace.config, workspace.store
    in_git = git.git_dir(config.workspace) is not None
    default = workspace.served.default_branch.now()
    # What is checked out there may be a stranger's pull request.
    is_aside = in_git and not (default.name and config.branch == default.name)
    tips = default.tips if in_git and (is_aside or config.auto_sync) else ()
    if is_aside and not tips:
        raise NotFound(f"It has no default branch to read. {default_branch.UNKNOWN}")
    stamps = tips or [ExportFolder(config, name).stamp() for name in inspection.projects(config)]
    stamp, copied = json.dumps(stamps).encode(), config.local_folder / "copied.json"
    if copied.exists() and copied.read_bytes() == stamp:
        return
    shared = _shared(replace(config, has_files=True), tips)
    if not shared:
        raise NotFound("Its default branch shares no memories. Commit them there.")
    store_folder.prepare(config.local_folder.parents[1])  # The workspace's, which git must ignore.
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
                    head = redacted_revision(memory.head, redactor)
                    batch.put(replace(memory, head=head, number=held.number + 1 if held else 1))
        write_bytes(copied, stamp)


def _shared(config: Config, tips: tuple[str, ...]) -> list[Memory]:
    """Its memory files, or else its snapshots and journals."""
    projects = sorted({*inspection.projects(config), config.project})
    if not tips:
        return [m for project in projects for m in inspection.shared_memories(config, project)]
    newest = git.text(config.workspace, "rev-list", "--topo-order", "-1", *tips).split()
    committed = Committed(config, newest)
    if committed.blobs and any(settings.sync.auto for settings in committed.settings):
        return arrivals.committed_memories(config, committed)
    chains = (files_of([CommittedFolder(config, name, tip) for tip in tips]) for name in projects)
    return [memory for files in chains for memory in inspection.memories_in(records_in(files))]


def _approved(memory: Memory) -> Memory | None:
    """The memory with its approved text, which an unreviewed edit does not replace here."""
    head = memory.approved or memory.head
    if not memory.served or head.status != APPROVED:
        return None
    return Memory(head=head, pin_changes=memory.pin_changes)
