"""Checks of what search needs: the text index, the model and the vectors."""

import sys
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

from aimemory_site.doctor.findings import REPAIR, Findings, note, ok, problem, skipped
from memories.embedding import provider
from memories.embedding.base import ModelMissing
from memories.index import indexer
from memories.index.catalog import Group
from memories.index.indexer import Text
from memories.recovery.reindex import reindex
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.store.rows import INDEX, Cursor
from memories.types import Progress

if TYPE_CHECKING:
    from memories.store.table import Table


def check_model(workspace: Workspace) -> Findings:
    def download(progress: Progress) -> list[str]:
        workspace.models.download(progress=sys.stderr.isatty())
        return ["Downloaded the embedding model."]

    config = workspace.config
    if not config.use_vectors:
        yield note("Search is by text only.", "Set USE_VECTOR_SEARCH=true for hybrid.")
        return
    try:
        # Not through the provider, which would start a download that nobody asked for.
        embedder = provider.load_embedder(config.model, config.embedder)
        embedder.embed_query("doctor")
        yield note(embedder.notice) if embedder.notice else ok(f"{config.model} loads and embeds.")
    except ModelMissing as error:
        fix = f"{REPAIR}, which downloads it. Until then search is by text only."
        yield problem(str(error), fix, download)


def check_text_index(workspace: Workspace) -> Findings:
    def index_again(progress: Progress) -> list[str]:
        done = reindex(workspace, workspace.local_actor(), progress)
        return [f"Indexed the memories again: {done.memories}."]

    if lacking := _count_unindexed(workspace):
        message = f"Memories whose index terms are missing, dated or damaged: {lacking}."
        fix = f"{REPAIR} or `aimemory reindex`. Until then each start works them out again."
        yield problem(message, fix, index_again)
    else:
        yield ok("Every memory has its terms.")


def check_vectors(workspace: Workspace) -> Findings:
    def embed(progress: Progress) -> list[str]:
        notice = vectors.fill_vectors(workspace, progress)
        return [notice or "Embedded the memories that lacked vectors."]

    embedder = workspace.models.get()
    if embedder is None:
        yield skipped("No model is in use.")
    elif lacking := _count_unindexed(workspace, embedder.name):
        message = f"Memories with no vectors of this model, found by their words only: {lacking}."
        yield problem(message, f"{REPAIR}, or leave a server running.", embed)
    else:
        yield ok("Every memory has its vectors.")


def _count_unindexed(workspace: Workspace, model: str | None = None) -> int:
    """How many memories have no index row, of that model or any, that search can load."""
    from memories.index import document
    from memories.index.search_index import SearchIndex

    with workspace.catalog() as catalog:
        lacking = {memory.id: memory for memory in catalog.records() if memory.exists}
    # Each model's vectors have a width of their own.
    indexes: dict[str, SearchIndex] = defaultdict(lambda: SearchIndex(workspace.config.model))

    def strike_off(table: "Table") -> None:
        for row in table.changes(Cursor(), INDEX).rows:
            memory = lacking.get(row.memory_id)
            if memory is None or model not in (None, row.model):
                continue
            text = Text.of(memory.head)
            if document.upgraded(row, *text).details == text.stamp:
                with suppress(ValueError):
                    embedded = indexer.vectors_of(row, row.model)
                    indexes[row.model].put(memory.id, row.terms, embedded, Group.of(memory))
                    del lacking[memory.id]

    workspace.store.read(strike_off)
    return len(lacking)
