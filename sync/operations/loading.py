"""The store's side of a plan."""

from collections.abc import Collection
from contextlib import suppress

from memories.git import GitError
from memories.index.catalog import Records, View
from memories.rules import branches
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.types import Revision
from sync.files.committed import CommittedFolder, files_of
from sync.files.folder import ExportFolder, File
from sync.merge.local_state import Local


def local_state(store: OpenStore, catalog: Records | None = None) -> Local:
    """Over a snapshot of the newest commit, or over a transaction's catalog."""
    return Local(catalog or store.snapshot(), lambda memory_ids: _history(store, memory_ids))


def exportable(workspace: Workspace, catalog: Records | None = None) -> Local:
    """With `auto`, the memories as this branch has them. Without it, those of every branch."""
    store, side, auto = workspace.store, workspace.refs.now().side, workspace.config.auto_sync
    choose = branches.seen_from if auto else branches.own_or_newest
    view = View(catalog or store.snapshot(), lambda memory: choose(memory, side))
    return Local(view, lambda memory_ids: _history(store, memory_ids), side if auto else None)


def state_on(store: OpenStore, branch: str) -> Local:
    return local_state(store, View(store.snapshot(), lambda m: branches.seen_from(m, branch)))


def default_folders(workspace: Workspace, project: str) -> list[CommittedFolder]:
    tips = workspace.refs.now().default_tips
    return [CommittedFolder(workspace.config, project, commit) for commit in tips]


def files_on_default_branch(workspace: Workspace, folder: ExportFolder) -> list[File]:
    """Those that came in by themselves and that the checkout lacks. It need not repeat them."""
    if not workspace.config.auto_sync:
        return []
    here = {*folder.snapshots(), *folder.journals()}
    folders: list[CommittedFolder] = []
    for commit in workspace.refs.now().default_tips:
        with suppress(GitError):  # A partial clone lacks the files of what it only fetched.
            folders.append(CommittedFolder(workspace.config, folder.project, commit))
    return files_of([f for f in folders if not here.issuperset((*f.snapshots(), *f.journals()))])


def _history(store: OpenStore, memory_ids: Collection[str]) -> list[tuple[str, Revision]]:
    # Not `lookup.histories`, which keeps one copy of a revision: a later one may know more.
    found = store.read(lambda table: table.history_rows(memory_ids))
    return [(row.memory_id, rows.to_revision(row)) for row in found]
