"""Makes terms, vectors and the mirror again from the stored text."""

from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.sql import audit
from memories.types import Actor, Progress


def reindex(workspace: Workspace, actor: Actor, progress: Progress | None) -> tuple[int, str]:
    """Returns how many, and the model if any. Searches go on meanwhile, on the old index rows."""
    store, embedder = workspace.store, workspace.models.get(wait_for_download=True)
    with workspace.catalog() as catalog:
        memories = [memory for memory in catalog.records() if memory.exists]
        started_at = store.table.cursor.seq
    vectors.index_memories(workspace, memories, embedder, progress)
    with store.write_lock.held():
        store.mirror.refuse_if_commits_lost()
        store.read(lambda t: t.drop_index_rows(up_to=started_at, keep_vectors=embedder is None))
        store.compact()
        store.mirror.rebuild()
    audit.record(store.database, actor, "reindex", detail=f"{len(memories)} memories")
    return len(memories), embedder.name if embedder else ""
