"""What waits to go out, and the pre-commit hook's export of it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from memories import git
from memories.errors import Unavailable
from memories.index.catalog import Records
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.store.rows import Cursor
from memories.types import Actor, Memory
from sync.files import tracking
from sync.files.folder import Chain, ExportFolder, records_in
from sync.files.formats import JOURNAL, Document
from sync.merge.records import Record
from sync.operations import exporting, runs
from sync.operations.exporting import Exported
from sync.operations.loading import exportable, files_on_default_branch

if TYPE_CHECKING:
    from memories.store.table import Table

_PATIENCE_SECONDS = 5  # A commit waits no longer for another sync.


@dataclass(frozen=True)
class _Comparison:
    """What was learned when the store was last compared with the files."""

    files: object
    default_tips: tuple[str, ...]
    level: frozenset[int]  # The states of the memories that needed no export.
    revisions: frozenset[int]  # Hashes of the ids of those in the files.
    cursor: Cursor
    waiting: set[str]  # The ids of the memories that need an export.


def _state(memory: Memory) -> int:
    others = tuple(revision.id for revision in memory.conflicting)
    return hash((memory.head.id, memory.head.ancestors, others, memory.links, memory.pin_changes))


def _files(workspace: Workspace, folder: ExportFolder) -> object:
    return folder.stamp(), workspace.refs.now().current, workspace.config.auto_sync


def _unshared(workspace: Workspace, folder: ExportFolder) -> tuple[Chain, list[Record], int]:
    """The checkout's files, the records that they lack, and how many memories those are of."""
    cursor, tips = workspace.store.read(lambda t: t.cursor), workspace.refs.now().default_tips
    local, files = exportable(workspace), _files(workspace, folder)
    chain, elsewhere = folder.chain(), files_on_default_branch(workspace, folder)
    new = exporting.unshared(local, chain, folder.project, elsewhere)
    waiting = {local.same_as(record.revision.memory_id) for record in new}
    level = frozenset(_state(m) for m in local.exportable(folder.project) if m.id not in waiting)
    revisions = frozenset(hash(record.id) for record in records_in([*chain.files, *elsewhere]))
    workspace.store.cache["compared", folder.path] = _Comparison(
        files, tips, level, revisions, cursor, waiting
    )
    return chain, new, len(waiting)


def _quick_count(workspace: Workspace, folder: ExportFolder) -> int | None:
    """The count, if it can be told without reading the files again."""
    last: _Comparison | None = workspace.store.cache.get(("compared", folder.path))
    if last is None or last.files != _files(workspace, folder):
        return None if exportable(workspace).exportable(folder.project) else 0
    cursor, written = _written_since(workspace, last.cursor)
    if written is None:
        return None
    memories = exportable(workspace, written).exportable(folder.project)
    changed = [memory for memory in memories if _state(memory) not in last.level]
    if any(hash(memory.head.id) in last.revisions for memory in changed):
        return None
    waiting = (last.waiting - {m.id for m in written.records()}) | {m.id for m in changed}
    workspace.store.cache["compared", folder.path] = replace(last, cursor=cursor, waiting=waiting)
    moved = last.default_tips != workspace.refs.now().default_tips
    return None if moved and waiting else len(waiting)


def _written_since(workspace: Workspace, cursor: Cursor) -> tuple[Cursor, Records | None]:
    """The store's cursor, and the memories changed since that one, unless rows were destroyed."""

    def read(table: "Table") -> tuple[Cursor, Records | None]:
        changes, written = table.changes(cursor, rows.MEMORY), Records()
        for row in () if changes.reset else sorted(changes.rows):
            written.put(rows.to_memory(row))
        return changes.cursor, None if changes.reset else written

    return workspace.store.read(read)


def count(workspace: Workspace, folder: ExportFolder) -> int:
    """How many memories an export would write."""
    known = _quick_count(workspace, folder)
    return _unshared(workspace, folder)[2] if known is None else known


def stage(workspace: Workspace, actor: Actor, folder: ExportFolder) -> Exported:
    """Export what is new, and stage it with any export that is not committed. Safe to repeat.

    It writes only journals, even with no baseline: they merge without conflict, unlike a manifest.
    """
    own = git.git_dir(workspace.config.workspace)
    if own is None or not folder.path.is_relative_to(workspace.config.workspace):
        raise Unavailable("The exports are not in a git checkout. Check MEMORY_PATH.")
    note, key = own / "aimemory-staged", ("staged", folder.path)
    staged = _only_committed_since(own) and workspace.store.cache.get(key) == folder.stamp()
    if staged and not note.exists() and _quick_count(workspace, folder) == 0:
        return Exported([])
    with runs.sync_lock(workspace, _PATIENCE_SECONDS):
        _take_back(folder, note)
        chain, new, _ = _unshared(workspace, folder)
        if ignored := tracking.why_untracked(folder):
            if new:
                raise Unavailable(ignored)
            return Exported([])
        base = chain.baseline.document.checksum if chain.baseline else ""
        journal = Document(JOURNAL, folder.project, new, base=base)
        exported = exporting.add_journal(workspace, actor, folder, chain, journal)
        paths = [*filter(Path.exists, folder.manifests), *(file.path for file in chain.files)]
        if exported.file:
            written = f"{exported.file.path.name} {tracking.head_commit(folder)}"
            note.write_text(written, encoding="utf-8")
            paths.append(exported.file.path)
        tracking.stage(folder, paths)
        workspace.store.cache[key] = folder.stamp()
    return exported


def _only_committed_since(git_folder: Path) -> bool:
    """Whether HEAD last moved by a commit. A reset can unstage files without touching them."""
    try:
        with (git_folder / "logs" / "HEAD").open("rb") as log:
            log.seek(max(0, log.seek(0, 2) - 2000))
            return b"\tcommit" in log.read().rstrip().rpartition(b"\n")[2]
    except OSError:
        return False


def _take_back(folder: ExportFolder, note: Path) -> None:
    """Remove the journal of a commit that was given up: this may be another branch by now."""
    name, _, parent = git.read_file(note).partition(" ")
    path = folder.journal_path / name
    if path in folder.journals() and not tracking.was_committed(folder, path, parent):
        path.unlink()
        tracking.stage(folder, [path])
    note.unlink(missing_ok=True)
