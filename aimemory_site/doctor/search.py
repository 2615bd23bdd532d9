"""Checks of what search needs: the text index, the model and the vectors."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from aimemory_site.doctor.findings import NOTE, OK, PROBLEM, REPAIR, SKIPPED, Finding
from memories.embedding import loading
from memories.embedding.base import ModelMissing
from memories.index import indexer
from memories.index.catalog import Group
from memories.index.indexer import Text
from memories.recovery.reindex import reindex
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.store.rows import INDEX, Cursor, Row
from memories.types import Progress

if TYPE_CHECKING:
    from memories.store.table import Table


def check_model(workspace: Workspace) -> list[Finding]:
    config = workspace.config
    if not config.use_vectors:
        return [Finding(NOTE, "Search is by text only.", "Set USE_VECTOR_SEARCH=true for hybrid.")]
    try:
        # Not through the provider, which would start a download that nobody asked for.
        embedder = loading.load_embedder(config.model, config.embedder)
        embedder.embed_query("doctor")
    except ModelMissing as error:
        fix = f"{REPAIR}, which downloads it. Until then search is by text only."
        return [Finding(PROBLEM, str(error), fix, partial(_download, workspace))]
    if embedder.notice:
        return [Finding(NOTE, embedder.notice)]
    return [Finding(OK, f"{config.model} loads and embeds.")]


def check_text_index(workspace: Workspace) -> list[Finding]:
    if lacking := _count_unindexed(workspace, lambda row: True):
        message = f"Memories whose index terms are missing, dated or damaged: {lacking}."
        fix = f"{REPAIR} or `aimemory reindex`. Until then each start works them out again."
        return [Finding(PROBLEM, message, fix, partial(_reindex, workspace))]
    return [Finding(OK, "Every memory has its terms.")]


def check_vectors(workspace: Workspace) -> list[Finding]:
    embedder = workspace.models.get()
    if embedder is None:
        return [Finding(SKIPPED, "No model is in use.")]
    if lacking := _count_unindexed(workspace, lambda row: row.model == embedder.name):
        message = f"Memories with no vectors of this model, found by their words only: {lacking}."
        return [
            Finding(
                PROBLEM,
                message,
                f"{REPAIR}, or leave a server running.",
                partial(_fill_vectors, workspace),
            )
        ]
    return [Finding(OK, "Every memory has its vectors.")]


def _count_unindexed(workspace: Workspace, counts: Callable[[Row], bool]) -> int:
    """How many memories have no such index row that search can load for their current text."""
    from memories.index import document
    from memories.index.search_index import SearchIndex

    with workspace.catalog() as catalog:
        memories = {memory.id: memory for memory in catalog.records() if memory.exists}
    lacking = set(memories)

    def strike_off(table: "Table") -> None:
        indexes: dict[str, SearchIndex] = {}  # Each model's vectors have a width of their own.
        for row in table.changes(Cursor(), INDEX).rows:
            if row.memory_id not in lacking or not counts(row):
                continue
            text = Text.of(memories[row.memory_id].head)
            if document.upgraded(row, *text).details == text.stamp:
                if row.model not in indexes:
                    indexes[row.model] = SearchIndex(workspace.config.model)
                group = Group.of(memories[row.memory_id])
                with suppress(ValueError):
                    vectors = indexer.vectors_of(row, row.model)
                    indexes[row.model].put(row.memory_id, row.terms, vectors, group)
                    lacking.remove(row.memory_id)

    workspace.store.read(strike_off)
    return len(lacking)


def _download(workspace: Workspace, progress: Progress) -> list[str]:
    workspace.models.download(progress=sys.stderr.isatty())
    return ["Downloaded the embedding model."]


def _reindex(workspace: Workspace, progress: Progress) -> list[str]:
    done = reindex(workspace, workspace.local_actor(), progress)
    return [f"Indexed the memories again: {done.memories}."]


def _fill_vectors(workspace: Workspace, progress: Progress) -> list[str]:
    return [
        vectors.fill_vectors(workspace, progress) or "Embedded the memories that lacked vectors."
    ]
