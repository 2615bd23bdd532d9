"""The store's side of a plan."""

from collections.abc import Collection

from memories.index.catalog import Records
from memories.runtime.open_store import OpenStore
from memories.store import rows
from memories.types import Revision
from sync.merge.local_state import Local


def local_state(store: OpenStore, catalog: Records | None = None) -> Local:
    """Over a snapshot of the newest commit, or over a transaction's catalog."""
    return Local(catalog or store.snapshot(), lambda memory_ids: _history(store, memory_ids))


def _history(store: OpenStore, memory_ids: Collection[str]) -> list[tuple[str, Revision]]:
    # Not `lookup.histories`, which keeps one copy of a revision: a later one may know more.
    found = store.read(lambda table: table.history_rows(memory_ids))
    return [(row.memory_id, rows.to_revision(row)) for row in found]
