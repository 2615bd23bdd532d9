"""What a request reads: one catalog and its index. It has no way to change a memory."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING

from memories.anchors.checkout import Checkout
from memories.anchors.staleness import Assessment, Stale
from memories.config import Config
from memories.embedding.provider import ModelProvider
from memories.index.catalog import Catalog
from memories.index.indexer import Indexer
from memories.runtime.followers import Indexes
from memories.runtime.open_store import OpenStore
from memories.store.rows import Row
from memories.types import SUMMARY, Actor, Memory, Revision

if TYPE_CHECKING:
    from memories.runtime.workspace import Workspace


class View(ABC):
    """A workspace is the view of its own store, and `Combined` that of several."""

    def __init__(
        self, config: Config, models: ModelProvider, checkout: Checkout, indexes: Indexes
    ) -> None:
        self.config = config
        self.models = models
        self.checkout = checkout
        self._indexes = indexes

    @property
    @abstractmethod
    def own(self) -> "Workspace":
        """The workspace without any other store that is read with it."""

    @abstractmethod
    def catalog(self) -> AbstractContextManager[Catalog]:
        """The memories as they are now. Other threads wait, so keep the block short."""

    @abstractmethod
    def stores(self) -> list[OpenStore]: ...

    @abstractmethod
    def store_of(self, memory_id: str) -> OpenStore: ...

    @abstractmethod
    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        """Use this for many at once: git is then asked a few times, not for each."""

    @contextmanager
    def index(self) -> Iterator[tuple[Catalog, Indexer | None]]:
        """The catalog and its search index, which is None when it cannot be built."""
        with self.catalog() as catalog:
            yield catalog, self._indexes.of(catalog, self.stores(), self.models)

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
