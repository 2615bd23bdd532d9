"""The terms and vectors of new texts, made so that a write waits for them as little as it can."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from memories.embedding.base import Embedder
from memories.errors import Unavailable
from memories.index import indexer
from memories.index.indexer import Text
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.store.rows import Row
from memories.write.batch import Batch

logger = logging.getLogger(__name__)

_CHARACTERS_EMBEDDED_AT_ONCE = 5000  # Longer text gets its vectors in the background.


class Prepared(dict[Text, Row]):
    """Index rows by text. If `embedding` is set, it brings the same rows with their vectors."""

    embedding: Future[dict[Text, Row]] | None = None


def prepare(workspace: Workspace, texts: Sequence[Text]) -> Prepared:
    """Index rows for redacted texts, made before the lock is taken. Never waits for the model.

    A local server embeds while the text is being flushed, and commits the vectors later.
    """
    short = sum(len(text.content) for text in texts) <= _CHARACTERS_EMBEDDED_AT_ONCE
    embedder = workspace.models.ready() if short else None
    if workspace.config.on_s3:  # A second commit is dear there, and other servers need the vectors.
        with workspace.store.bursts.embedding() as now:
            return Prepared(_index_rows(texts, embedder if now else None))
    if not (embedder and workspace.long_lived):
        return Prepared(_index_rows(texts, embedder))
    thread = ThreadPoolExecutor(1)
    embedding = thread.submit(_index_rows, texts, embedder)
    thread.shutdown(wait=False)
    prepared = Prepared(_index_rows(texts, None))
    prepared.embedding = embedding
    return prepared


def _index_rows(texts: Sequence[Text], embedder: Embedder | None) -> dict[Text, Row]:
    try:
        return dict(zip(texts, indexer.index_rows(texts, embedder), strict=True))
    except Exception as error:  # What is derived must never cost a save; readers make it later.
        logger.warning("Saving without index rows: %r", error)
        return {}


def rows_to_commit(batch: Batch, prepared: dict[Text, Row]) -> list[Row]:
    """A text that was not prepared gets its terms now, and its vectors later."""
    unprepared = [text for text in batch.new_texts.values() if text not in prepared]
    return _rows_of(batch, prepared | (_index_rows(unprepared, None) if unprepared else {}))


def of_words(texts: dict[str, Text]) -> list[Row]:
    """Rows with terms alone, for texts by memory id."""
    made = _index_rows(list(texts.values()), None)
    return [made[text]._replace(memory_id=key) for key, text in texts.items() if text in made]


def _rows_of(batch: Batch, made: dict[Text, Row]) -> list[Row]:
    texts = batch.new_texts.items()
    return [made[text]._replace(memory_id=memory_id) for memory_id, text in texts if text in made]


def see_to_vectors(batch: Batch, prepared: dict[Text, Row]) -> None:
    if isinstance(prepared, Prepared) and prepared.embedding:
        prepared.update(prepared.embedding.result())
        with suppress(Unavailable):  # The text is on disk, and a later search embeds it.
            vectors.use_now(batch.workspace, [r for r in _rows_of(batch, prepared) if r.model])
    if sum(bool(row.model) for row in _rows_of(batch, prepared)) < len(batch.new_texts):
        vectors.fill_vectors_soon(batch.workspace)
