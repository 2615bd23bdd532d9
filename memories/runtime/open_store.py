"""One store, held open: its table, its locks, and the followers that are derived from it."""

import datetime as dt
import logging
import threading
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from memories.config import StoreConfig
from memories.embedding.provider import ModelProvider
from memories.errors import Notice, Unavailable
from memories.index.catalog import Catalog, Records
from memories.index.indexer import Indexer, Text
from memories.runtime.background import Background
from memories.sql.database import Database
from memories.store import rows
from memories.store.reader import Reader
from memories.store.rows import Cursor, Row

if TYPE_CHECKING:
    from memories.store.table import Table

logger = logging.getLogger(__name__)

COMMITS_PER_COMPACTION = 40
GRACE = dt.timedelta(seconds=20)


class OpenStore:
    """Take the write lock before the reader's lock, never after."""

    def __init__(self, config: StoreConfig) -> None:
        from memories.sql.mirror import Mirror  # Its models need Django to be set up.

        self.config = config
        self.database = Database(config)
        self.write_lock = self.database.write_lock
        self.reader = Reader(config)
        self.read = self.reader.read
        self.mirror = Mirror(self.database, self.reader)
        self.background = Background()
        self.embedding_lock = threading.Lock()
        self.waiting_vectors: deque[Row] = deque()  # In use already, and not yet stored.
        self.cache: dict[Hashable, Any] = {}  # For what other packages work out from this store.
        self._catalog = Catalog()
        self._cursor = Cursor()
        self._indexers: dict[ModelProvider, Indexer] = {}

    @property
    def table(self) -> "Table":
        return self.reader.table

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        """The memories as of the newest commit. Other threads wait, so keep the block short."""
        with self.reader.lock:
            self.read(self._follow_memories)
            yield self._catalog

    def snapshot(self) -> Records:
        """A copy of the memories, for long work that must not keep other threads waiting."""
        with self.catalog() as catalog:
            return catalog.copy()

    @contextmanager
    def index(self, models: ModelProvider) -> Iterator[tuple[Catalog, Indexer | None]]:
        """The catalog and its search index, which is None when it cannot be built."""
        with self.reader.lock:
            self.read(lambda table: self._follow_index(table, models))
            yield self._catalog, self._indexers.get(models)

    @contextmanager
    def writing(self) -> Iterator[Catalog]:
        """Take the write lock and the newest state, which then only our own commits change."""
        if self._cursor == Cursor():
            self.read(self._follow_memories)  # A first load is slow, so it comes before the lock.
        with self.write_lock.held():
            with self.catalog() as catalog:
                outer, self.reader.only_writer = self.reader.only_writer, True
            try:
                yield catalog
            finally:
                self.reader.only_writer = outer

    def commit(self, new_rows: Sequence[Row]) -> list[str]:
        """Append rows durably, inside `writing`, and update the mirror. Returns notices."""
        self.mirror.refuse_if_commits_lost()
        with self.reader.lock:
            self.write_lock.confirm()
            self.table.append(new_rows)
            version = self.table.version
        # The table's version counts every process's commits, so short-lived ones take turns.
        if version % COMMITS_PER_COMPACTION == 0:
            self.background.run("compaction", self.compact)
            self.background.run("clean-up", self.compact, after=GRACE.total_seconds() + 5)
        try:
            self.mirror.follow()
        except Unavailable as error:
            logger.warning("The mirror is behind: %s", error)
            return [Notice("Saved, but the admin's lists are behind.", str(error), "mirror_behind")]
        return []

    def take_waiting_vectors(self, catalog: Records) -> list[Row]:
        """Call under the write lock. Those of a text that was edited or erased are dropped."""
        waiting = (self.waiting_vectors.popleft() for _ in range(len(self.waiting_vectors)))
        return [
            row
            for row in waiting
            if (now := catalog.get(row.memory_id)) and Text.of(now.head).stamp == row.details
        ]

    def commit_vectors(self) -> None:
        if self.waiting_vectors and self._exists():
            with self.writing() as catalog:
                if current := self.take_waiting_vectors(catalog):
                    self.commit(current)

    def _exists(self) -> bool:
        """Taking the write lock would make the folder of a moved or deleted store anew."""
        return self.config.on_s3 or self.config.local_folder.exists()

    def compact(self) -> None:
        if self._exists():
            with self.write_lock.held():
                self.table.compact(GRACE)

    def verify_mirror(self) -> None:
        with self.write_lock.held():
            self.mirror.verify(sum(not memory.merged_into for memory in self.snapshot().records()))

    def close(self) -> None:
        self.background.close()
        with suppress(Unavailable):  # Whoever next needs these vectors makes them again.
            self.commit_vectors()
        self.database.close()

    def _follow_memories(self, table: "Table") -> None:
        changes = table.changes(self._cursor, rows.MEMORY)
        newest: dict[str, Row] = {}
        for row in changes.rows:
            if row.seq > newest.setdefault(row.memory_id, row).seq:
                newest[row.memory_id] = row
        if changes.reset:
            self._catalog, self._indexers = Catalog(), {}
        for indexer in self._indexers.values():
            indexer.changed.update(newest)
        for memory_id in list(newest):
            self._catalog.put(rows.to_memory(newest.pop(memory_id)))
        self._cursor = changes.cursor

    def _follow_index(self, table: "Table", models: ModelProvider) -> None:
        self._follow_memories(table)
        embedder = models.ready()
        model = embedder.name if embedder else ""
        indexer = self._indexers.pop(models, None)  # One that fails midway is not kept.
        try:
            if indexer is None or indexer.model != model:
                indexer = Indexer(models.model, model)
                indexer.changed.update(memory.id for memory in self._catalog.records())
            indexer.catch_up(table, self._catalog)
        except Unavailable:
            raise
        except Exception as error:  # Whatever broke, substring matching still answers.
            logger.warning("The text index is unusable: %r", error)
        else:
            self._indexers[models] = indexer
