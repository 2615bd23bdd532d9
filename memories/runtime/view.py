"""What a request reads: one catalog and its index. It has no way to change a memory."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from memories.anchors.checkout import Checkout
from memories.anchors.staleness import Assessment, Stale
from memories.config import Config
from memories.embedding.provider import ModelProvider
from memories.errors import Unavailable
from memories.index.catalog import Catalog, Position
from memories.index.indexer import Indexer
from memories.runtime.open_store import OpenStore
from memories.store.locking import StateLock
from memories.store.rows import Row
from memories.types import SUMMARY, Actor, Memory, Revision

if TYPE_CHECKING:
    from memories.runtime.workspace import Workspace


logger = logging.getLogger(__name__)


class View(ABC):
    """A workspace is the view of its own store, and `Combined` that of several."""

    def __init__(self, config: Config, models: ModelProvider, checkout: Checkout) -> None:
        self.config = config
        self.models = models
        self.checkout = checkout
        self._indexers: dict[object, Indexer] = {}  # One at most, by what it was built for.

    @property
    @abstractmethod
    def own(self) -> "Workspace":
        """The workspace without any other store that is read with it."""

    @abstractmethod
    def catalog(self) -> AbstractContextManager[Catalog]:
        """The memories as they are now. Other threads wait, so keep the block short."""

    @abstractmethod
    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        """Use this for many at once: git is then asked a few times, not for each."""

    def stores(self) -> list[OpenStore]:
        return [self.own.store]

    def store_of(self, memory_id: str) -> OpenStore:
        return self.own.store

    @contextmanager
    def index(self) -> Iterator[tuple[Catalog, Indexer | None]]:
        """The catalog and its search index, which is None when it cannot be built."""
        with self.catalog() as catalog:
            embedder = self.models.ready()
            model = embedder.name if embedder else ""
            key = (model, catalog.identity)
            indexer = self._indexers.get(key)
            self._indexers.clear()  # One that fails midway is not kept.
            try:
                indexer = indexer or Indexer(self.models.model, model)
                indexer.follow(self.stores(), catalog)
                self._indexers[key] = indexer
            except Unavailable:
                raise
            except Exception as error:  # Whatever broke, substring matching still answers.
                logger.warning("The text index is unusable: %r", error)
            yield catalog, self._indexers.get(key)

    def history_rows(self, memory_ids: Collection[str]) -> list[Row]:
        found: list[Row] = []
        for store in self.stores():
            held = [i for i in memory_ids if self.store_of(i) is store]
            found += store.read(lambda table, held=held: table.history_rows(held))  # type: ignore[misc]
        return found

    def staleness(self, memory: Memory) -> tuple[Stale, ...]:
        """Why the memory may no longer hold in this checkout. Empty when nothing says so."""
        return self.assessment(memory).stale

    def assessment(self, memory: Memory) -> Assessment:
        return self.assess([memory.head])[0] if memory.head.files else Assessment()

    def stale_for_review(self, memory: Memory) -> tuple[Stale, ...]:
        """With what changed under the approved text, whose mark an unreviewed edit has cleared."""
        if not (memory.served and memory.approved):
            return self.staleness(memory) if memory.served else ()
        head, approved = self.assess([memory.head, memory.approved])
        own = {stale.anchor for stale in head.stale}
        return head.stale + tuple(stale for stale in approved.stale if stale.anchor not in own)

    def default_project(self, actor: Actor) -> str:
        """The workspace's project, unless the actor has its own or is bound to just one."""
        if actor.project:
            return actor.project
        if actor.projects is not None and len(actor.projects) == 1:
            return next(iter(actor.projects))
        return self.config.project

    def summary_branch(self, actor: Actor, memory_type: str = SUMMARY) -> str:
        """The branch that a summary records. A shared server cannot know its caller's branch."""
        return self.config.branch if memory_type == SUMMARY and not actor.owner else ""


class Combined(View):
    """Several workspaces that share a catalog and an index, so that they rank as one store.

    `parts` are by label, the workspace's own first as "". Of two copies, the first is read.
    """

    def __init__(self, parts: Mapping[str, "Workspace"]) -> None:
        own = parts[""]
        super().__init__(own.config, own.models, own.checkout)
        self.parts = parts
        self._lock = StateLock(own.config)
        self._catalog = Catalog()
        self._positions = {label: Position() for label in parts}

    @property
    def own(self) -> "Workspace":
        return self.parts[""]

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self._lock:
            if not self._follow():  # A store has lost rows, so all start again.
                self._catalog = Catalog()
                self._positions = {label: Position() for label in self.parts}
                self._follow()
            yield self._catalog

    def _follow(self) -> bool:
        order, was_empty = list(self.parts), not self._catalog.changes
        for label, part in self.parts.items():
            with part.catalog() as catalog:
                is_new, ids = self._positions[label].advance(catalog)
                if is_new and not was_empty:
                    return False
                for memory in filter(None, map(catalog.get, ids)):
                    held = self._catalog.get(memory.id)
                    if held is None or order.index(label) <= order.index(held.found_in):
                        self._catalog.put(replace(memory, found_in=label) if label else memory)
        return True

    def _label(self, memory_id: str) -> str:
        memory = self._catalog.get(memory_id)
        return memory.found_in if memory else ""

    def stores(self) -> list[OpenStore]:
        return [part.store for part in self.parts.values()]

    def store_of(self, memory_id: str) -> OpenStore:
        return self.parts[self._label(memory_id)].store

    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        """Each memory's anchors are judged in its own checkout."""
        given = [(self._label(each.memory_id), each) for each in revisions]
        found = {
            label: iter(part.assess(each for holder, each in given if holder == label))
            for label, part in self.parts.items()
        }
        return [next(found[label]) for label, _ in given]
