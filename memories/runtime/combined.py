"""Several stores read as one. They share one catalog and one index, so they rank as one store."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar, cast

from memories.anchors.staleness import Assessment
from memories.embedding.provider import ModelProvider
from memories.index.catalog import Catalog
from memories.index.indexer import Indexer
from memories.runtime.followers import Followers
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.store.locking import StateLock
from memories.store.rows import Changes, Cursor, Row
from memories.types import Memory, Revision

T = TypeVar("T")


class CombinedStore:
    """What reads use of an `OpenStore`, over several. It is also the table that they follow.

    `parts` are by label, and the workspace's own, labelled "", comes first. If two hold one
    memory, the earlier one's is read.
    """

    def __init__(self, parts: Mapping[str, OpenStore]) -> None:
        self.parts = parts
        own = parts[""]
        self.config, self.background, self.bursts = own.config, own.background, own.bursts
        self.embedding_lock = own.embedding_lock
        self.holders: dict[str, str] = {}  # A part's label, by memory id.
        self._lock = StateLock(own.config)
        self._followers = Followers(self._labelled)

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self._lock:
            yield self.read(self._followers.catalog)

    @contextmanager
    def index(self, models: ModelProvider) -> Iterator[tuple[Catalog, Indexer | None]]:
        with self._lock:
            catalog, indexer = self.read(lambda table: self._followers.index(table, models))
            if indexer and indexer.lacking_vectors:
                for part in self.parts.values():
                    indexer.take(list(part.waiting_vectors), catalog, set())
            yield catalog, indexer

    def read(self, reader: Callable[[Any], T]) -> T:
        return reader(self)

    def changes(self, since: Any, kind: str) -> Changes:
        """Its cursor is the cursors of its parts. If one part starts again, all do."""
        start = dict.fromkeys(self.parts, Cursor())
        found = self._changes(start if since == Cursor() else since, kind)
        if reset := since == Cursor() or any(changes.reset for changes in found.values()):
            found = found if since == Cursor() else self._changes(start, kind)
        if kind == rows.MEMORY:
            self._note_holders(found, reset)
        held = (
            row
            for label, changes in found.items()
            for row in changes.rows
            if self.holders.get(row.memory_id, label) == label
        )
        cursors = {label: changes.cursor for label, changes in found.items()}
        return Changes(cast(Cursor, cursors), reset, list(held))

    def history_rows(self, memory_ids: Collection[str]) -> list[Row]:
        found: list[Row] = []
        for label, part in self.parts.items():
            held = [i for i in memory_ids if self.holders.get(i, "") == label]
            found += part.read(lambda table, held=held: table.history_rows(held))  # type: ignore[misc]
        return found

    def keep_vectors(self, new_rows: Iterable[Row]) -> None:
        given = [(self.holders.get(row.memory_id, ""), row) for row in new_rows]
        for label in {holder for holder, _ in given}:
            self.parts[label].keep_vectors(row for holder, row in given if holder == label)

    def commit_vectors(self) -> None:
        for part in self.parts.values():
            part.commit_vectors()

    def _changes(self, since: Mapping[str, Cursor], kind: str) -> dict[str, Changes]:
        def of(label: str) -> Changes:
            def whole(changes: Changes) -> Changes:
                return changes._replace(rows=list(changes.rows))

            return self.parts[label].read(lambda table: whole(table.changes(since[label], kind)))

        return {label: of(label) for label in self.parts}

    def _note_holders(self, found: Mapping[str, Changes], reset: bool) -> None:
        if reset:
            self.holders = {}
        order = list(self.parts)
        for label, changes in found.items():
            for row in changes.rows:
                earlier = self.holders.get(row.memory_id, label)
                self.holders[row.memory_id] = min(earlier, label, key=order.index)

    def _labelled(self, row: Row) -> Memory:
        memory, label = rows.to_memory(row), self.holders[row.memory_id]
        return replace(memory, found_in=label) if label else memory


class CombinedWorkspace(Workspace):
    """A workspace for reading only. Each memory's anchors are judged in its own checkout."""

    def __init__(self, parts: Mapping[str, Workspace], store: CombinedStore) -> None:
        vars(self).update(vars(parts[""]))
        self.store = cast(OpenStore, store)
        self._parts, self._combined = parts, store

    @property
    def own(self) -> Workspace:
        return self._parts[""]

    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        given = [(self._combined.holders.get(each.memory_id, ""), each) for each in revisions]
        found = {
            label: iter(part.assess(each for holder, each in given if holder == label))
            for label, part in self._parts.items()
        }
        return [next(found[label]) for label, _ in given]
