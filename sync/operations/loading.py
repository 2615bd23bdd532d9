"""What a plan starts from: the store's memories, and what was read in the files."""

from collections.abc import Callable, Collection
from typing import TypeVar

from memories.index.catalog import Records
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.types import Revision
from sync.files.folder import ExportFolder
from sync.merge.local_state import Local

T = TypeVar("T")


def local_state(workspace: Workspace, catalog: Records | None = None) -> Local:
    """Over what this checkout serves now, or over a transaction's catalog."""

    def history(memory_ids: Collection[str]) -> list[tuple[str, Revision]]:
        # Not `lookup.histories`, which keeps one copy of a revision: a later one may know more.
        return [
            (row.memory_id, rows.to_revision(row)) for row in workspace.history_rows(memory_ids)
        ]

    return Local(catalog or workspace.snapshot(), history)


def while_unchanged(
    workspace: Workspace, folder: ExportFolder, read: Callable[[ExportFolder], T]
) -> T:
    """What `read` makes of the folder. It is called again only when a file has changed."""
    stamp, key, cache = folder.stamp(), (read, folder.path), workspace.store.cache
    if cache.get(key, [None])[0] != stamp:
        cache[key] = stamp, read(folder)
    found: T = cache[key][1]
    return found
