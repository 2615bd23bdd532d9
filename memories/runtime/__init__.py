"""What a process holds for its workspace: the store, the model, and what it derives from them."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from django.conf import settings

from memories.anchors.checkout import Checkout
from memories.config import Config
from memories.embedding.provider import ModelProvider
from memories.errors import Unavailable
from memories.index.catalog import Catalog
from memories.index.indexer import Indexer
from memories.runtime.background import Background
from memories.store import rows
from memories.store.locking import StateLock, WriteLock
from memories.store.rows import Cursor, Row

if TYPE_CHECKING:
    from memories.store.table import Table

logger = logging.getLogger(__name__)
T = TypeVar("T")
_OUTAGE_PAUSE_SECONDS = 2.0
_request_began: ContextVar[int] = ContextVar("request_began", default=0)


@contextmanager
def reading_once() -> Iterator[None]:
    """For a request that only reads: one look for new commits serves all its steps."""
    token = _request_began.set(time.perf_counter_ns())
    try:
        yield
    finally:
        _request_began.reset(token)


class Runtime:
    """Take the write lock before the state lock, never after."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.write_lock = WriteLock(config)
        self.models = ModelProvider(config.model, config.embedder, config.use_vectors)
        self.checkout = Checkout(config.workspace)
        self.background = Background()
        self.embedding_lock = threading.Lock()
        self.long_lived = False  # A server: worth starting work that a command would not finish.
        self.state_lock = StateLock(config)  # Guards the store handle, catalog and indexer.
        self._refreshed_at = 0
        self._outage = (0.0, "")  # Until when reads fail at once, and with what message.
        self._only_writer = False
        self._catalog = Catalog()
        self._cursor = Cursor()
        self._indexer: Indexer | None = None

    @cached_property
    def store(self) -> "Table":
        from memories.store.table import Table  # LanceDB takes a second or two to import.

        return Table(self.config)

    def read(self, reader: Callable[["Table"], T]) -> T:
        """Run a read on the newest commit, again if a clean-up took its files meanwhile."""
        asked_at = _request_began.get() or time.perf_counter_ns()
        with self.state_lock:
            # A refresh that began while we queued is as good as our own.
            if not self._only_writer and self._refreshed_at <= asked_at:
                started_at = time.perf_counter_ns()
                self._refresh()
                self._refreshed_at = started_at
            try:
                return reader(self.store)
            except Unavailable:
                self._refresh()
                return reader(self.store)

    def _refresh(self) -> None:
        """S3 takes seconds to fail. Those who queued meanwhile must not each wait in their turn."""
        until, message = self._outage
        if time.monotonic() < until:
            raise Unavailable(message)
        try:
            self.store.refresh()
        except Unavailable as error:
            if self.config.on_s3:
                self._outage = (time.monotonic() + _OUTAGE_PAUSE_SECONDS, str(error))
            raise

    @contextmanager
    def writing(self) -> Iterator[Catalog]:
        """Take the write lock and the newest state, which then only our own commits change."""
        if self._cursor == Cursor():
            self.read(self._follow_memories)  # A first load is slow: keep no writer waiting.
        with self.write_lock.held():
            with self.catalog() as catalog:
                outer, self._only_writer = self._only_writer, True
            try:
                yield catalog
            finally:
                self._only_writer = outer

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        """The memories as of the newest commit. Other threads wait, so keep the block short."""
        with self.state_lock:
            self.read(self._follow_memories)
            yield self._catalog

    def _follow_memories(self, store: "Table") -> None:
        changes = store.changes(self._cursor, rows.MEMORY)
        newest: dict[str, Row] = {}
        for row in changes.rows:
            if row.seq > newest.setdefault(row.memory_id, row).seq:
                newest[row.memory_id] = row
        if changes.reset:
            self._catalog, self._indexer = Catalog(), None
        if self._indexer:
            self._indexer.changed.update(newest)
        for memory_id in list(newest):
            self._catalog.put(rows.to_memory(newest.pop(memory_id)))
        self._cursor = changes.cursor

    @contextmanager
    def search_index(self) -> Iterator[tuple[Catalog, Indexer | None]]:
        """The catalog and its index, which is None when it cannot be built."""
        with self.state_lock:
            self.read(self._follow_index)
            yield self._catalog, self._indexer

    def _follow_index(self, store: "Table") -> None:
        self._follow_memories(store)
        embedder = self.models.ready()
        model = embedder.name if embedder else ""
        indexer, self._indexer = self._indexer, None  # One that fails midway is not kept.
        try:
            if indexer is None or indexer.model != model:
                indexer = Indexer(self.config.model, model)
                indexer.changed.update(memory.id for memory in self._catalog.records())
            indexer.catch_up(store, self._catalog)
        except Unavailable:
            raise
        except Exception as error:  # Whatever broke, substring matching still answers.
            logger.warning("The text index is unusable: %r", error)
        else:
            self._indexer = indexer


_runtimes: dict[Config, Runtime] = {}
_runtimes_lock = threading.Lock()


def current() -> Runtime:
    config = settings.AIMEMORY
    if not isinstance(config, Config):
        raise config  # Settings keep the error, so that `help` works anywhere.
    with _runtimes_lock:
        if config not in _runtimes:
            _runtimes[config] = Runtime(config)
        return _runtimes[config]


def close_all() -> None:
    """Finish background work and drop all state. The next use starts as a new process would."""
    for runtime in list(_runtimes.values()):
        runtime.background.close()
        runtime.write_lock.close()
    _runtimes.clear()
