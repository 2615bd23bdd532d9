"""The store's side of a plan."""

from collections.abc import Collection

from memories.index.catalog import Records
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.types import Revision
from sync.merge.local_state import Local


def local_state(workspace: Workspace, catalog: Records | None = None) -> Local:
    """Over what this checkout serves now, or over a transaction's catalog."""

    def history(memory_ids: Collection[str]) -> list[tuple[str, Revision]]:
        # Not `lookup.histories`, which keeps one copy of a revision: a later one may know more.
        return [
            (row.memory_id, rows.to_revision(row)) for row in workspace.history_rows(memory_ids)
        ]

    return Local(catalog or workspace.snapshot(), history)
