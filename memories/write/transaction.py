"""The one write path. Every door stages its changes here, to commit together or not at all."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import partial
from typing import TypeVar

from memories.errors import Forbidden, Unavailable
from memories.index.catalog import Overlay, Records
from memories.read import projects
from memories.redaction.redactor import Redactor
from memories.runtime.open_store import ANSWER_SECONDS
from memories.runtime.vectors import fill_vectors_soon
from memories.runtime.workspace import Workspace
from memories.runtime.write_queue import Take, Write
from memories.store.rows import Row
from memories.types import Actor, Memory
from memories.write import index_rows, keeping
from memories.write.batch import Batch, Fingerprints
from memories.write.file_changes import FileChanged, FileChanges

T = TypeVar("T")
_MOST_REREADS = 3
is_cancelled: ContextVar[Callable[[], bool]] = ContextVar("is_cancelled", default=lambda: False)
"""A door whose callers can take a call back sets this. It is asked just before the commit."""


def refuse_reader(actor: Actor) -> None:
    if not actor.can_write:
        raise Forbidden("This token can only read. Use one with the `write` scope.")


@contextmanager
def transaction(
    workspace: Workspace,
    actor: Actor,
    *,
    redactor: Redactor | None = None,
    files: bool = True,
    hurried: bool = False,
) -> Iterator[Batch]:
    """Lock, read the newest state, and commit what the block staged unless it raises.

    Never enter it inside an SQL transaction: the mirror's writer would wait for that one.
    Without `files`, no memory file changes. If `hurried`, a file that was edited in the last two
    seconds may be noticed only if the block changes its memory, which raises `FileChanged`, and
    the mirror may follow afterwards.
    """
    refuse_reader(actor)
    redactor = redactor or workspace.redactor()
    if not hurried:
        workspace.served.folder.expire()
    with workspace.writing():
        keeping.keep(workspace)
        with workspace.catalog() as catalog:
            batch = Batch(workspace, actor, catalog, redactor)
        if files and _has_files(workspace):
            batch.files = FileChanges(workspace, batch.catalog)
        yield batch
        if new_rows := _rows_to_commit(batch):
            with batch.files.around_commit() if batch.files else nullcontext():
                notices = _commit(workspace, batch.catalog, new_rows, hurried=hurried)
            batch.notices += workspace.store.told_to(actor, notices)
    _follow_up(batch)


class _Untraced(Exception):
    """A batch needs fingerprints that were not taken before the lock."""


def transact(
    workspace: Workspace,
    actor: Actor,
    stage: Callable[[Batch], T],
    *,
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
    store, rereads = workspace.store, 0

    def stage_after(stored: Records, earlier: Sequence[Memory]) -> tuple[Batch, T, list[Row]]:
        batch = Batch(workspace, actor, stored, redactor)
        batch.fingerprints, batch.earlier = fingerprints, earlier
        return batch, stage(batch), _rows_to_commit(batch)

    refuse_reader(actor)
    while True:
        try:
            if together and not (store.write_lock.is_held or _has_files(workspace)):
                commit = partial(_commit_waiting, workspace)
                batch, staged = store.write_queue.run(Write(stage_after), commit)
                _follow_up(batch)
                return batch, staged
            with transaction(workspace, actor, redactor=redactor, hurried=together) as batch:
                batch.fingerprints = fingerprints
                staged = stage(batch)
            return batch, staged
        except _Untraced:
            fingerprints.take(fingerprints.missing)
        except FileChanged:
            rereads += 1
            if rereads > _MOST_REREADS:
                raise
        del redactor.kinds[redacted:]


def _has_files(workspace: Workspace) -> bool:
    """Writes of several checkouts cannot be staged on one catalog."""
    if not workspace.config.memory_prefix:
        return False
    with workspace.catalog() as catalog:
        return catalog is workspace.served.catalog


def _commit_waiting(workspace: Workspace, first: Write, take: Take) -> None:
    store = workspace.store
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
        notices = _commit(workspace, catalog, all_rows, hurried=True) if all_rows else []
    if store.config.on_s3:
        store.bursts.note(len(batches))
    for batch in batches:
        batch.notices += store.told_to(batch.actor, notices)


def _commit(workspace: Workspace, catalog: Records, rows: list[Row], *, hurried: bool) -> list[str]:
    vectors = workspace.store.take_waiting_vectors(catalog)
    mirror_later = hurried and workspace.is_local_server
    return workspace.store.commit([*vectors, *rows], mirror_later=mirror_later)


def _follow_up(batch: Batch) -> None:
    prepared = (batch.prepared.get(text) for text in batch.new_texts.values())
    if not all(row and row.model for row in prepared):
        fill_vectors_soon(batch.workspace, after=ANSWER_SECONDS)
    if batch.new_anchors:
        batch.workspace.checkout.keep_originals(batch.new_anchors)


def _rows_to_commit(batch: Batch) -> list[Row]:
    if batch.fingerprints.missing:
        raise _Untraced
    if is_cancelled.get()():
        raise Unavailable("The call was cancelled while it waited. Nothing was written.")
    if not batch.rows:
        return []
    new = filter(None, map(batch.catalog.get, batch.new_texts))
    if batch.actor.door != "sync" and (written_to := {memory.head.project for memory in new}):
        batch.notices += projects.save_notices(batch.workspace, batch.actor, written_to)
    return [*batch.rows, *index_rows.to_commit(batch.new_texts, batch.prepared)]
