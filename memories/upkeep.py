"""Keeps what is derived in order: compaction, missing vectors, and a server's warm-up."""

import datetime as dt
import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from memories import runtime
from memories.embedding.base import Embedder
from memories.index.indexer import Text, index_rows
from memories.runtime import Runtime
from memories.sql import audit, mirror
from memories.store import locking
from memories.store.rows import Row
from memories.types import Actor, Memory

Progress = Callable[[int, int], None]
"""Told how many steps are done, and of how many."""

COMMITS_PER_COMPACTION = 40
GRACE = dt.timedelta(seconds=20)
_CHARACTERS_PER_BATCH = 20_000  # About a second of embedding: what an interruption loses.
_CHARACTERS_WORTH_WAITING_FOR = 20_000


def append(here: Runtime, rows: Sequence[Row]) -> None:
    """Commit rows, inside `Runtime.writing`, and see to the files that commits leave behind."""
    mirror.refuse_if_commits_lost(here)
    with here.state_lock:
        here.write_lock.confirm()
        here.store.append(rows)
        version = here.store.version
    # By the table's version rather than a count of our own, so short-lived processes take turns.
    if version % COMMITS_PER_COMPACTION == 0:
        here.background.run("compaction", lambda: compact(here))
        here.background.run("clean-up", lambda: compact(here), after=GRACE.total_seconds() + 5)


def compact(here: Runtime) -> None:
    with here.write_lock.held():
        here.store.compact(GRACE)


def _batches(memories: Sequence[Memory]) -> Iterator[list[Memory]]:
    batch: list[Memory] = []
    size = 0
    for memory in memories:
        batch.append(memory)
        size += len(memory.head.title) + len(memory.head.content)
        if size >= _CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _rows_for(here: Runtime, memories: Sequence[Memory], embedder: Embedder | None) -> list[Row]:
    texts = [Text.of(memory.head) for memory in memories]
    made = index_rows(texts, embedder, lambda: here.background.closing)
    return [row._replace(memory_id=m.id) for m, row in zip(memories, made, strict=True)]


def _store(here: Runtime, rows: Sequence[Row]) -> None:
    with here.writing() as catalog:
        # A text that was edited or erased meanwhile must not come back as vectors.
        current = [
            row
            for row in rows
            if (now := catalog.get(row.memory_id)) and Text.of(now.head).stamp == row.details
        ]
        if current:
            append(here, current)


def _index(
    here: Runtime, memories: Sequence[Memory], embedder: Embedder | None, progress: Progress | None
) -> None:
    done = 0
    for batch in _batches(memories):
        rows = _rows_for(here, batch, embedder)
        if here.background.closing:
            return
        _store(here, rows)
        done += len(batch)
        if progress:
            progress(done, len(memories))


def lacking_vectors(here: Runtime) -> list[Memory]:
    """The memories that the loaded model has not embedded, shortest first."""
    with here.search_index() as (catalog, indexer):
        found = [catalog.get(memory_id) for memory_id in indexer.lacking_vectors] if indexer else []
    return sorted(filter(None, found), key=lambda memory: len(memory.head.content))


def fill_vectors(progress: Progress | None = None) -> str:
    """Embed all that lacks vectors, fetching the model if need be. Returns why not, if not."""
    here = runtime.current()
    embedder = here.models.get(wait_for_download=True)
    if embedder is None:
        return here.models.notice
    _index(here, lacking_vectors(here), embedder, progress)
    return ""


def fill_vectors_soon(here: Runtime) -> None:
    if here.long_lived and here.models.ready() and not here.embedding_lock.locked():
        here.background.run("embedding", lambda: _fill_for_all_windows(here))


def _fill_for_all_windows(here: Runtime) -> None:
    if not here.embedding_lock.acquire(blocking=False):
        return
    try:
        while not here.background.closing and (memories := lacking_vectors(here)):
            with locking.if_free(here.config.local_folder / "embedding.lock") as ours:
                if not ours:
                    return
                _index(here, memories, here.models.ready(), None)
    finally:
        here.embedding_lock.release()


def fill_vectors_before_search(here: Runtime, embedder: Embedder) -> bool:
    """Embed a small backlog now, so that it is found in either language. Returns whether it did."""
    memories = lacking_vectors(here)
    if sum(len(memory.head.content) for memory in memories) > _CHARACTERS_WORTH_WAITING_FOR:
        fill_vectors_soon(here)
        return False
    rows = _rows_for(here, memories, embedder)
    with here.search_index() as (catalog, indexer):
        if indexer:
            indexer.take(rows, catalog, set())
    # A search never waits for the write lock, nor needs a store that can be written.
    here.background.run("embedding", lambda: _store(here, rows))
    return True


@dataclass(frozen=True)
class Reindexed:
    memories: int
    model: str
    notice: str


def reindex(actor: Actor, progress: Progress | None = None) -> Reindexed:
    """Make terms, vectors and the mirror again. Searches go on meanwhile, on the old ones."""
    here = runtime.current()
    embedder = here.models.get(wait_for_download=True)
    with here.catalog() as catalog:
        memories = [memory for memory in catalog.records() if memory.exists]
        started_at = here.store.cursor.seq
    _index(here, memories, embedder, progress)
    with here.write_lock.held():
        mirror.refuse_if_commits_lost(here)
        here.read(lambda s: s.drop_index_rows(up_to=started_at, keep_vectors=embedder is None))
        compact(here)
        mirror.rebuild(here)
    audit.record(actor, "reindex", detail=f"{len(memories)} memories")
    if embedder is None:
        return Reindexed(len(memories), "", here.models.notice)
    return Reindexed(len(memories), embedder.name, "")


def warm_up() -> None:
    """Start loading what a server needs, and return at once."""
    here = runtime.current()
    if not here.long_lived:
        here.long_lived = True
        here.background.run("warm-up", lambda: _warm_up(here))


def _warm_up(here: Runtime) -> None:
    gc.disable()  # Collecting while a million long-lived objects load costs a quarter of the time.
    try:
        here.models.start(on_ready=lambda: fill_vectors_soon(here))
        with here.catalog():
            pass
    finally:
        gc.freeze()
        gc.enable()
    # Later, so that a first search does not queue behind Django's migration checks.
    here.background.run("mirror check", lambda: mirror.verify(here), after=1.0)
