"""Brings the store level with the checkout: it keeps each text that was met in a file."""

import time

from memories.index.indexer import Text
from memories.rules import revisions
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.store import locking, rows
from memories.store.rows import Row
from memories.types import GIT
from memories.write import file_changes, index_rows

_PATIENCE_SECONDS = 1


def keep_before_reading(workspace: Workspace) -> None:
    """A read waits little for a writer: the texts are served meanwhile, and kept by the next."""
    with workspace.catalog():
        has_news = bool(workspace.served.unstored)
    if has_news or file_changes.is_unfinished(workspace):
        with workspace.writing(time.monotonic() - locking.TIMEOUT_SECONDS + _PATIENCE_SECONDS):
            keep(workspace)
        vectors.fill_vectors_soon(workspace)


def keep(workspace: Workspace) -> None:
    """Call inside `workspace.writing`."""
    if not workspace.config.memory_prefix:
        return
    if file_changes.is_unfinished(workspace):
        file_changes.FileChanges(workspace, workspace.snapshot()).finish()
    if new_rows := _rows_of_news(workspace):
        workspace.store.notices += workspace.store.commit(new_rows)
    with workspace.catalog():  # It now serves the stored states.
        pass


def _rows_of_news(workspace: Workspace) -> list[Row]:
    found: list[Row] = []
    texts: dict[str, Text] = {}
    with workspace.catalog(), workspace.store.catalog() as stored:
        for memory, history in workspace.served.unstored.values():
            state = stored.with_what_is_local(memory)
            found += [rows.from_revision(memory.id, past) for past in history]
            found.append(rows.from_memory(state, workspace.local_actor(GIT), revisions.now()))
            held = filter(None, (stored.get(memory.id), *stored.versions(memory.id)))
            if all(Text.of(earlier.head) != Text.of(memory.head) for earlier in held):
                texts[memory.id] = Text.of(memory.head)
    return found + index_rows.to_commit(texts, {}) if found else []
