"""The one write path. Every door stages its changes here, to commit together or not at all."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from memories import runtime, upkeep
from memories.embedding.base import Embedder
from memories.errors import Forbidden, NotFound, StaleRevision, Unavailable
from memories.index import indexer
from memories.index.catalog import Catalog
from memories.index.indexer import Text
from memories.read import lookup
from memories.redaction.redact import redact
from memories.rules import revisions
from memories.runtime import Runtime
from memories.sql import mirror
from memories.store import rows
from memories.store.rows import Row
from memories.types import Actor, Memory, Revision

logger = logging.getLogger(__name__)

_CHARACTERS_EMBEDDED_AT_ONCE = 5000  # Longer text gets its vectors in the background.


class Redactor:
    """Redacts text, and remembers what it took out so that the answer can say so."""

    def __init__(self) -> None:
        self.kinds: list[str] = []
        self._clean = {""}

    @cached_property
    def _allowed(self) -> frozenset[str]:
        return runtime.current().config.allowed_secrets

    def text(self, text: str) -> str:
        if text in self._clean:
            return text
        redacted = redact(text, self._allowed)
        self.kinds += redacted.kinds
        self._clean.add(redacted.text)
        return redacted.text

    def revision(self, revision: Revision) -> Revision:
        texts = {
            name: self.text(getattr(revision, name))
            for name in ("title", "content", "topic_key", "note")
        }
        unchanged = all(text == getattr(revision, name) for name, text in texts.items())
        return revision if unchanged else replace(revision, **texts)  # type: ignore[arg-type]


class Batch:
    """Changes waiting for their commit. `catalog` shows the store as it will be after it."""

    def __init__(self, actor: Actor, stored: Catalog, redactor: Redactor) -> None:
        self.actor = actor
        self.catalog = Catalog(stored)
        self.redactor = redactor
        self.notices: list[str] = []  # Filled at the commit: what fell back, and why.
        self.rows: list[Row] = []
        self.new_texts: dict[str, Text] = {}

    def current(self, file_name: str, expected_revision: int | None = None) -> Memory:
        """The memory to change, provided that it is still the revision that the caller saw."""
        memory = lookup.resolve(self.catalog, self.actor, file_name)
        if memory.head.erased:
            raise NotFound(
                "That memory was erased, and cannot be changed. Save a new one.", "fileName"
            )
        if not memory.head.content:
            raise NotFound(
                "A teammate deleted that memory before sharing its text, "
                "so only they can bring it back.",
                "fileName",
            )
        if expected_revision not in (None, memory.number):
            raise StaleRevision(
                f"The memory is at revision {memory.number}, not {expected_revision}. Nothing was "
                f"written. Read it again, merge your change, and use "
                f"expectedRevision={memory.number}.",
                memory.number,
            )
        return memory

    def put(self, memory: Memory, *, history: Iterable[Revision] = ()) -> Memory:
        """Stage a memory's new state, and revisions to keep in its history beside it."""
        if not self.actor.may_use(memory.head.project):
            raise Forbidden(
                "This token cannot write to that project. Name one of its own in `project`: "
                f"{', '.join(sorted(self.actor.projects or ()))}.",
                "project",
            )
        before = self.catalog.get(memory.id)
        if before is None or memory.head != before.head:
            memory = replace(memory, head=self.redactor.revision(memory.head))
        if memory.conflicting:
            memory = replace(
                memory, conflicting=tuple(map(self.redactor.revision, memory.conflicting))
            )
        self.rows += [rows.from_revision(memory.id, self.redactor.revision(r)) for r in history]
        self.rows.append(rows.from_memory(memory, self.actor, revisions.now()))
        self.catalog.put(memory)
        if not memory.exists:
            self.new_texts.pop(memory.id, None)
        elif not (before and before.exists and Text.of(before.head) == Text.of(memory.head)):
            self.new_texts[memory.id] = Text.of(memory.head)
        return memory

    def advance(self, head: Revision) -> Memory:
        """Stage a revision as its memory's new head."""
        return self.put(revisions.advance(self.catalog.get(head.memory_id), head))


def prepare(texts: Sequence[Text]) -> dict[Text, Row]:
    """Index rows for redacted texts, made before the lock is taken. Never waits for the model."""
    short = sum(len(text.content) for text in texts) <= _CHARACTERS_EMBEDDED_AT_ONCE
    embedder = runtime.current().models.ready() if short else None
    return _index_rows(texts, embedder)


def _index_rows(texts: Sequence[Text], embedder: Embedder | None) -> dict[Text, Row]:
    try:
        return dict(zip(texts, indexer.index_rows(texts, embedder), strict=True))
    except Exception as error:  # What is derived must never cost a save; readers make it later.
        logger.warning("Saving without index rows: %r", error)
        return {}


@contextmanager
def transaction(
    actor: Actor, *, prepared: dict[Text, Row] | None = None, redactor: Redactor | None = None
) -> Iterator[Batch]:
    """Lock, read the newest state, and commit what the block staged unless it raises.

    Never enter it inside an SQL transaction: the mirror's writer would wait for that one.
    """
    if not actor.can_write:
        raise Forbidden("This token can only read. Use one with the `write` scope.")
    here = runtime.current()
    with here.writing() as stored:
        batch = Batch(actor, stored, redactor or Redactor())
        yield batch
        if batch.rows:
            _commit(here, batch, prepared or {})


def _commit(here: Runtime, batch: Batch, prepared: dict[Text, Row]) -> None:
    unprepared = [text for text in batch.new_texts.values() if text not in prepared]
    made = prepared | (_index_rows(unprepared, None) if unprepared else {})
    index_rows = [
        made[text]._replace(memory_id=memory_id)
        for memory_id, text in batch.new_texts.items()
        if text in made
    ]
    upkeep.append(here, batch.rows + index_rows)
    try:
        mirror.follow(here)
    except Unavailable as error:
        logger.warning("The mirror is behind: %s", error)
        batch.notices.append(f"Saved, but the admin's lists are behind. {error}")
    if not all(row.model for row in index_rows):
        upkeep.fill_vectors_soon(here)
