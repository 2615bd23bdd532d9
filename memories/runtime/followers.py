"""The catalog and the search indexes, which follow a table's log. One thread at a time."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING

from memories.embedding.provider import ModelProvider
from memories.errors import Unavailable
from memories.index.catalog import Catalog
from memories.index.indexer import Indexer
from memories.store import rows
from memories.store.rows import Cursor, Row
from memories.types import Memory

if TYPE_CHECKING:
    from memories.store.table import Table

logger = logging.getLogger(__name__)


class Followers:
    def __init__(self, to_memory: Callable[[Row], Memory] = rows.to_memory) -> None:
        self.cursor = Cursor()
        self._to_memory = to_memory
        self._catalog = Catalog()
        self._indexers: dict[ModelProvider, Indexer] = {}

    def catalog(self, table: "Table") -> Catalog:
        changes = table.changes(self.cursor, rows.MEMORY)
        newest: dict[str, Row] = {}
        for row in changes.rows:
            if row.seq > newest.setdefault(row.memory_id, row).seq:
                newest[row.memory_id] = row
        if changes.reset:
            self._catalog, self._indexers = Catalog(), {}
        for indexer in self._indexers.values():
            indexer.changed.update(newest)
        for memory_id in list(newest):
            self._catalog.put(self._to_memory(newest.pop(memory_id)))
        self.cursor = changes.cursor
        return self._catalog

    def index(self, table: "Table", models: ModelProvider) -> tuple[Catalog, Indexer | None]:
        """The index is None when it cannot be built."""
        catalog, embedder = self.catalog(table), models.ready()
        model = embedder.name if embedder else ""
        indexer = self._indexers.pop(models, None)  # One that fails midway is not kept.
        try:
            if indexer is None or indexer.model != model:
                indexer = Indexer(models.model, model)
                indexer.changed.update(memory.id for memory in catalog.records())
            indexer.catch_up(table, catalog)
        except Unavailable:
            raise
        except Exception as error:  # Whatever broke, substring matching still answers.
            logger.warning("The text index is unusable: %r", error)
        else:
            self._indexers[models] = indexer
        return catalog, self._indexers.get(models)
