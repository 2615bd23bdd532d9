"""The terms and vectors of new texts, made so that a write waits for them as little as it can."""

import logging
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from memories.embedding.base import Embedder
from memories.index import indexer
from memories.index.indexer import Text
from memories.runtime import vectors
from memories.runtime.open_store import ANSWER_SECONDS
from memories.runtime.workspace import Workspace
from memories.store.rows import Row
from memories.write.batch import Batch

logger = logging.getLogger(__name__)

_CHARACTERS_EMBEDDED_AT_ONCE = 5000  # Longer text gets its vectors in the background.


class Prepared(dict[Text, Row]):
    """Index rows by text. `openings` brings them with a cheap vector, which is never stored."""

    openings: Future[dict[Text, Row]] | None = None


def prepare(workspace: Workspace, texts: Sequence[Text]) -> Prepared:
    """Index rows for redacted texts, made before the lock is taken. Never waits for the model.

    A local server embeds only each text's opening, while it is being flushed, to find its related
    memories. The full vectors follow the answer.
    """
    embedder = workspace.models.ready()
    if embedder and workspace.is_local_server:
        prepared = Prepared(_index_rows(texts, None))
        thread = ThreadPoolExecutor(1)
        prepared.openings = thread.submit(_with_openings, dict(prepared), embedder)
        thread.shutdown(wait=False)
        return prepared
    if sum(len(text.content) for text in texts) > _CHARACTERS_EMBEDDED_AT_ONCE:
        embedder = None
    if workspace.config.on_s3:  # A second commit is dear there, and other servers need the vectors.
        with workspace.store.bursts.embedding() as now:
            return Prepared(_index_rows(texts, embedder if now else None))
    return Prepared(_index_rows(texts, embedder))


def _with_openings(made: dict[Text, Row], embedder: Embedder) -> dict[Text, Row]:
    try:
        found = embedder.embed(list(map(Text.opening, made))).astype("<f4") if made else ()
    except Exception as error:  # Related memories are then found by their words.
        logger.warning("The model failed on a text's opening: %r", error)
        return {}
    return {
        text: row._replace(model=embedder.name, width=len(vector), vectors=vector.tobytes())
        for (text, row), vector in zip(made.items(), found, strict=True)
    }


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
    if sum(bool(row.model) for row in _rows_of(batch, prepared)) < len(batch.new_texts):
        vectors.fill_vectors_soon(batch.workspace, after=ANSWER_SECONDS)
    if isinstance(prepared, Prepared) and prepared.openings:
        prepared.update(prepared.openings.result())
