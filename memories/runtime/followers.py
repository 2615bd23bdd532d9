"""The catalog that follows a table's log, and the search indexes that follow a catalog."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memories.embedding.provider import ModelProvider
from memories.errors import Unavailable
from memories.index.catalog import Catalog, Stored
from memories.index.indexer import Indexer, IndexRows
from memories.store import rows
from memories.store.rows import Cursor, Row

if TYPE_CHECKING:
    from memories.store.table import Table

logger = logging.getLogger(__name__)


class Followers:
    """One thread at a time."""

    def __init__(self) -> None:
        self.cursor = Cursor()
        self._catalog = Stored()

    def catalog(self, table: "Table") -> Stored:
        changes = table.changes(self.cursor, rows.MEMORY)
        newest: dict[str, Row] = {}
        with_file: list[Row] = []
        for row in changes.rows:
            if row.seq > newest.setdefault(row.memory_id, row).seq:
                newest[row.memory_id] = row
            if rows.has_file(row):
                with_file.append(row)
        if changes.reset:
            self._catalog = Stored()
        for row in sorted(row for row in with_file if row is not newest[row.memory_id]):
            self._catalog.put_version(rows.to_memory(row))
        for memory_id in list(newest):
            row = newest.pop(memory_id)
            self._catalog.put(rows.to_memory(row))
            self._catalog.on_branches.pop(memory_id, None)
            if versions := rows.branch_versions(row):
                self._catalog.on_branches[memory_id] = versions
        self.cursor = changes.cursor
        return self._catalog


class Indexes:
    """A search index for each model. One thread at a time."""

    def __init__(self) -> None:
        self._indexers: dict[ModelProvider, Indexer] = {}

    def of(
        self, catalog: Catalog, stores: Sequence[IndexRows], models: ModelProvider
    ) -> Indexer | None:
        """None when it cannot be built."""
        embedder = models.ready()
        model = embedder.name if embedder else ""
        indexer = self._indexers.pop(models, None)  # One that fails midway is not kept.
        try:
            if indexer is None or (indexer.model, indexer.identity) != (model, catalog.identity):
                indexer = Indexer(models.model, model, catalog.identity)
            indexer.follow(stores, catalog)
        except Unavailable:
            raise
        except Exception as error:  # Whatever broke, substring matching still answers.
            logger.warning("The text index is unusable: %r", error)
        else:
            self._indexers[models] = indexer
        return self._indexers.get(models)
