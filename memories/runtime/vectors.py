"""Gives vectors to the memories that lack them."""

import random
from collections.abc import Iterator, Sequence

from memories.embedding.base import Embedder
from memories.index.indexer import Text, index_rows
from memories.runtime.bursts import LULL_SECONDS
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import Workspace
from memories.store import locking
from memories.store.rows import Row
from memories.types import Memory, Progress

_CHARACTERS_PER_BATCH = 20_000  # About a second of embedding: what an interruption loses.
_MEMORIES_PER_TURN = 16
_CHARACTERS_WORTH_WAITING_FOR = 20_000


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


def _rows_for(store: OpenStore, memories: Sequence[Memory], embedder: Embedder | None) -> list[Row]:
    texts = [Text.of_memory(memory) for memory in memories]
    made = index_rows(texts, embedder, lambda: store.background.closing)
    return [row._replace(memory_id=m.id) for m, row in zip(memories, made, strict=True)]


def index_memories(
    store: OpenStore,
    memories: Sequence[Memory],
    embedder: Embedder | None,
    progress: Progress | None,
) -> None:
    done = 0
    for batch in _batches(memories):
        rows = _rows_for(store, batch, embedder)
        if store.background.closing:
            return
        store.keep_vectors(rows)
        store.commit_vectors()
        done += len(batch)
        if progress:
            progress(done, len(memories))


def lacking_vectors(workspace: Workspace) -> list[Memory]:
    """The memories that the loaded model has not embedded, shortest first."""
    with workspace.index() as (catalog, indexer):
        found = [catalog.get(memory_id) for memory_id in indexer.lacking_vectors] if indexer else []
    return sorted(filter(None, found), key=lambda memory: len(memory.head.content))


def fill_vectors(workspace: Workspace, progress: Progress | None = None) -> str:
    """Embed all that lacks vectors, fetching the model if need be. Returns why not, if not."""
    embedder = workspace.models.get(wait_for_download=True)
    if embedder is None:
        return workspace.models.notice
    index_memories(workspace.store, lacking_vectors(workspace), embedder, progress)
    return ""


def fill_vectors_soon(workspace: Workspace) -> None:
    if (
        workspace.long_lived
        and workspace.models.ready()
        and not workspace.store.embedding_lock.locked()
    ):
        _fill_after(workspace, LULL_SECONDS if workspace.store.bursts.is_on else 0)


def _fill_after(workspace: Workspace, wait: float) -> None:
    workspace.store.background.run(
        "embedding", lambda: _fill_for_all_windows(workspace), after=wait
    )


def _fill_for_all_windows(workspace: Workspace) -> None:
    if not workspace.store.embedding_lock.acquire(blocking=False):
        return
    try:
        while not workspace.store.background.closing and (memories := lacking_vectors(workspace)):
            if workspace.store.bursts.is_on:
                _fill_after(workspace, LULL_SECONDS)
                return
            if workspace.config.on_s3:  # A few, at random, so that servers share the work.
                memories = random.sample(memories, min(len(memories), _MEMORIES_PER_TURN))
            with locking.if_free(workspace.config.local_folder / "embedding.lock") as ours:
                if not ours:
                    return
                index_memories(workspace.store, memories, workspace.models.ready(), None)
    finally:
        workspace.store.embedding_lock.release()


def fill_vectors_before_search(workspace: Workspace, embedder: Embedder) -> bool:
    """Embed a small backlog now, so that it is found in either language. Returns whether it did."""
    memories = lacking_vectors(workspace)
    # On a team server, every search that is running would embed the same texts.
    is_shared = workspace.config.on_s3 and workspace.long_lived
    size = sum(len(memory.head.content) for memory in memories)
    if is_shared or size > _CHARACTERS_WORTH_WAITING_FOR:
        fill_vectors_soon(workspace)
        return False
    use_now(workspace, _rows_for(workspace.store, memories, embedder))
    return True


def use_now(workspace: Workspace, rows: Sequence[Row]) -> None:
    """Search by these vectors at once, and store them soon. It never waits for the write lock."""
    with workspace.index() as (catalog, indexer):
        if indexer:
            indexer.take(rows, catalog, set())
    workspace.store.keep_vectors(rows)
