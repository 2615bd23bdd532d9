"""Several workspaces read as one. They share a catalog and an index, so they rank as one store."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from memories.anchors.staleness import Assessment
from memories.index.catalog import Catalog, Position
from memories.runtime.followers import Indexes
from memories.runtime.open_store import OpenStore
from memories.runtime.view import View
from memories.runtime.workspace import Workspace
from memories.store.locking import StateLock
from memories.types import Revision


class Combined(View):
    """`parts` are by label, the workspace's own first as "". Of two copies, the first is read."""

    def __init__(self, parts: Mapping[str, Workspace]) -> None:
        own = parts[""]
        super().__init__(own.config, own.models, own.checkout, Indexes())
        self.parts = parts
        self._lock = StateLock(own.config)
        self._catalog = Catalog()
        self._positions = {label: Position() for label in parts}

    @property
    def own(self) -> Workspace:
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
