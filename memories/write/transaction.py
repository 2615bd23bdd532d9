"""The one write path. Every door stages its changes here, to commit together or not at all."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from typing import TypeVar

from memories.anchors.checkout import Checkout
from memories.embedding.base import Embedder
from memories.errors import Forbidden, NotFound, StaleRevision, Unavailable
from memories.index import indexer
from memories.index.catalog import Overlay, Records, View
from memories.index.indexer import Text
from memories.read import lookup, projects
from memories.redaction.redactor import Redactor
from memories.rules import branches, revisions
from memories.runtime import vectors
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import Workspace
from memories.runtime.write_queue import Take, Write
from memories.store import rows
from memories.store.rows import Row
from memories.types import Actor, Anchor, Memory, Revision

logger = logging.getLogger(__name__)
T = TypeVar("T")
is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)
"""A door whose callers can take a call back sets this. It is asked just before the commit."""

_CHARACTERS_EMBEDDED_AT_ONCE = 5000  # Longer text gets its vectors in the background.


class Fingerprints:
    """Anchors as they are now, traced ahead of the write lock."""

    def __init__(self, checkout: Checkout, fresh: Iterable[Anchor] = ()) -> None:
        self._checkout = checkout
        self._now = {anchor: anchor for anchor in fresh}
        self.missing: set[Anchor] = set()
        self.lost: set[Anchor] = set()  # Their symbol is gone from a file that is still there.

    def take(self, anchors: Iterable[Anchor]) -> None:
        new = set(anchors) - self._now.keys()
        self._now |= self._checkout.refresh_each(new)
        self.lost |= {a for a, trace in self._checkout.traces(new).items() if trace.file_remains}
        self.missing = set()

    def now(self, anchor: Anchor) -> Anchor:
        """It never traces. An anchor that was not taken is noted, and comes back as it is."""
        if anchor not in self._now:
            self.missing.add(anchor)
        return self._now.get(anchor, anchor)


class Batch:
    """Changes waiting for their commit. `catalog` shows the store as it will be after it."""

    def __init__(
        self,
        workspace: Workspace,
        actor: Actor,
        stored: Records,
        redactor: Redactor,
        branch: str | None = None,
    ) -> None:
        self.workspace = workspace
        self.actor = actor
        self.branch = branch  # Whose versions it shows and changes: see `Workspace.branch_for`.
        self.catalog = View(stored, lambda memory: branches.seen_from(memory, branch))
        self.fingerprints = Fingerprints(workspace.checkout)
        self.redactor = redactor
        self.notices: list[str] = []  # Filled at the commit: what fell back, and why.
        self.rows: list[Row] = []
        self.memories: list[Memory] = []
        self.earlier: Sequence[Memory] = ()  # Staged by other writes of the same commit.
        self.new_texts: dict[str, Text] = {}
        self.new_anchors: set[Anchor] = set()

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
        self.memories.append(memory)
        self.new_anchors |= set(memory.head.files) - set(before.head.files if before else ())
        if not memory.exists:
            self.new_texts.pop(memory.id, None)
        elif not (before and before.exists and Text.of_memory(before) == Text.of_memory(memory)):
            self.new_texts[memory.id] = Text.of_memory(memory)
        return memory

    def advance(self, head: Revision, branch: str | None = None) -> Memory:
        """Stage a revision as its memory's new head, on the batch's branch unless one is named."""
        before = self.catalog.get(head.memory_id)
        if branch is None:
            branch = before.branch if before and self.branch is None else self.branch or ""
        before = before and branches.seen_from(before, branch)
        commits = self.workspace.refs.now().commits_of(branch) if branch else ()
        return self.put(branches.written(before, revisions.advance(before, head), branch, commits))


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


def refuse_reader(actor: Actor) -> None:
    if not actor.can_write:
        raise Forbidden("This token can only read. Use one with the `write` scope.")


@contextmanager
def transaction(
    workspace: Workspace,
    actor: Actor,
    *,
    prepared: dict[Text, Row] | None = None,
    redactor: Redactor | None = None,
    branch: str | None = None,
) -> Iterator[Batch]:
    """Lock, read the newest state, and commit what the block staged unless it raises.

    Never enter it inside an SQL transaction: the mirror's writer would wait for that one.
    """
    refuse_reader(actor)
    redactor = redactor or workspace.redactor()
    branch = workspace.branch_for(actor) if branch is None else branch
    with workspace.store.writing() as stored:
        batch = Batch(workspace, actor, stored, redactor, branch)
        yield batch
        if new_rows := _rows_to_commit(batch, prepared or {}):
            batch.notices += _commit(workspace.store, batch.catalog, new_rows)
    _follow_up(batch, prepared or {})


class _Untraced(Exception):
    """A batch needs fingerprints that were not taken before the lock."""


def transact(
    workspace: Workspace,
    actor: Actor,
    stage: Callable[[Batch], T],
    *,
    prepared: dict[Text, Row] | None = None,
    redactor: Redactor | None = None,
    fingerprints: Fingerprints | None = None,
    together: bool = False,
) -> tuple[Batch, T]:
    """A transaction for changes that look at anchored code. `stage` may run more than once.

    Tracing code can run git for seconds, so the lock is let go while missing anchors are traced.

    With `together` it shares its commit with the writes that are waiting, and still fails alone.
    `stage` must then read `batch.catalog`, since the store lacks what those writes have staged.
    """
    fingerprints = fingerprints or Fingerprints(workspace.checkout)
    redactor = redactor or workspace.redactor()
    redacted = len(redactor.kinds)
    store, branch = workspace.store, workspace.branch_for(actor)

    def stage_after(stored: Records, earlier: Sequence[Memory]) -> tuple[Batch, T, list[Row]]:
        batch = Batch(workspace, actor, stored, redactor, branch)
        batch.fingerprints, batch.earlier = fingerprints, earlier
        return batch, stage(batch), _rows_to_commit(batch, prepared or {})

    refuse_reader(actor)
    while True:
        with suppress(_Untraced):
            if together and not store.write_lock.is_held:
                batch, staged = store.write_queue.run(
                    Write(stage_after), partial(_commit_waiting, store)
                )
                _follow_up(batch, prepared or {})
                return batch, staged
            with transaction(
                workspace, actor, prepared=prepared, redactor=redactor, branch=branch
            ) as batch:
                batch.fingerprints = fingerprints
                staged = stage(batch)
            return batch, staged
        del redactor.kinds[redacted:]
        fingerprints.take(fingerprints.missing)


def _commit_waiting(store: OpenStore, first: Write, take: Take) -> None:
    with store.writing(first.since) as stored:
        catalog = Overlay(stored)
        batches: list[Batch] = []
        earlier: list[Memory] = []
        all_rows: list[Row] = []
        for write in take():
            try:
                batch, staged, new_rows = write.context.run(write.stage, catalog, tuple(earlier))
            except Exception as error:
                write.error = error
                continue
            write.result = batch, staged
            for memory in batch.memories:
                catalog.put(memory)
            earlier += batch.memories
            all_rows += new_rows
            batches += [batch] if new_rows else []
        notices = _commit(store, catalog, all_rows) if all_rows else []
    if store.config.on_s3:
        store.bursts.note(len(batches))
    for batch in batches:
        batch.notices += notices


def _commit(store: OpenStore, catalog: Records, new_rows: list[Row]) -> list[str]:
    return store.commit([*store.take_waiting_vectors(catalog), *new_rows])


def _follow_up(batch: Batch, prepared: dict[Text, Row]) -> None:
    if batch.new_texts:
        _see_to_vectors(batch, prepared)
    if batch.new_anchors:
        batch.workspace.checkout.keep_baselines(batch.new_anchors)


def _rows_to_commit(batch: Batch, prepared: dict[Text, Row]) -> list[Row]:
    if batch.fingerprints.missing:
        raise _Untraced
    if is_cancelled.get()():
        raise Unavailable("The call was cancelled while it waited. Nothing was written.")
    if not batch.rows:
        return []
    unprepared = [text for text in batch.new_texts.values() if text not in prepared]
    made = prepared | (_index_rows(unprepared, None) if unprepared else {})
    new = filter(None, map(batch.catalog.get, batch.new_texts))
    if batch.actor.door != "sync" and (written_to := {memory.head.project for memory in new}):
        batch.notices += projects.save_notices(batch.workspace, batch.actor, written_to)
    return [*batch.rows, *_rows_of(batch, made)]


def _rows_of(batch: Batch, made: dict[Text, Row]) -> list[Row]:
    texts = batch.new_texts.items()
    return [made[text]._replace(memory_id=memory_id) for memory_id, text in texts if text in made]


def _see_to_vectors(batch: Batch, prepared: dict[Text, Row]) -> None:
    if isinstance(prepared, Prepared) and prepared.embedding:
        prepared.update(prepared.embedding.result())
        with suppress(Unavailable):  # The text is on disk, and a later search embeds it.
            vectors.use_now(batch.workspace, [r for r in _rows_of(batch, prepared) if r.model])
    if sum(bool(row.model) for row in _rows_of(batch, prepared)) < len(batch.new_texts):
        vectors.fill_vectors_soon(batch.workspace)
