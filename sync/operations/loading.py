"""The store's side of a plan."""

from collections.abc import Collection

from memories import runtime
from memories.index.catalog import Catalog
from memories.store import rows
from memories.types import Revision
from sync.merge.local_state import Local


def local_state(catalog: Catalog | None = None) -> Local:
    """Over the newest commit, or over a transaction's catalog."""
    if catalog is not None:
        return Local(catalog, _history)
    with runtime.current().catalog() as newest:
        return Local(newest, _history)


def _history(memory_ids: Collection[str]) -> list[tuple[str, Revision]]:
    # Not `reading.histories`, which keeps one copy of a revision: a later one may know more.
    found = runtime.current().read(lambda store: store.history_rows(memory_ids))
    return [(row.memory_id, rows.to_revision(row)) for row in found]
