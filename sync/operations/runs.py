"""What every run that writes has in common: one at a time, and a record of it afterwards."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from memories.errors import Unavailable
from memories.files import remove_drafts
from memories.rules import revisions
from memories.runtime.workspace import Workspace
from memories.sql import audit
from memories.store import folder as store_folder
from memories.types import Actor
from sync.files.folder import File, exports_root, records_in
from sync.merge.records import Record
from sync.models import SyncRun

logger = logging.getLogger(__name__)

_WAIT_SECONDS = 120


@contextmanager
def sync_lock(workspace: Workspace) -> Iterator[None]:
    """Not the store's write lock, which editors need for their saves while a long import runs."""
    local_folder = workspace.config.local_folder
    store_folder.prepare(local_folder)
    try:
        held = FileLock(local_folder / "sync.lock").acquire(timeout=_WAIT_SECONDS)
    except Timeout:
        raise Unavailable(
            "Another sync of this store is still running. Nothing was written. "
            "Run this again when it has finished."
        ) from None
    with held:
        remove_drafts(exports_root(workspace.config))
        yield


def record(
    workspace: Workspace, actor: Actor, action: str, files: Sequence[File], **counts: int
) -> None:
    """Call while holding `sync_lock`. The deed is done, so an SQL failure only warns."""
    _note_topics(workspace, records_in(files))
    project = files[0].document.project
    detail = ", ".join(f"{n} {name}" for name, n in counts.items() if n) or f"{len(files)} files"
    audit.record(workspace.database, actor, action, project=project, detail=detail)
    try:
        with workspace.database.use():
            SyncRun.objects.create(
                time=revisions.now(),
                project=project,
                actor=actor.name,
                action=action,
                files="\n".join(file.document.file_name for file in files),
                **counts,
            )
    except Unavailable as error:
        logger.warning("This %s is missing from the list of sync runs. %s", action, error)


def _topics_path(workspace: Workspace) -> Path:
    return workspace.config.local_folder / "shared-topics.txt"


def shared_topics(workspace: Workspace) -> frozenset[str]:
    """Ids of the topics that have ever been shared from or to this store.

    This checkout's files do not show a file made with `--out`, or one on another branch. An
    incoming topic may replace a local one only if nobody else can have it.
    """
    try:
        return frozenset(_topics_path(workspace).read_text("ascii", errors="replace").split())
    except FileNotFoundError:
        return _perhaps_shared(workspace)


def _perhaps_shared(workspace: Workspace) -> frozenset[str]:
    """A backup holds the list of runs but not this file. In doubt, a topic counts as shared."""
    with workspace.store.catalog() as catalog:
        topics = [memory for memory in catalog.records() if memory.head.topic_key]
    if not topics:
        return frozenset()
    try:
        with workspace.database.use():
            synced = set(SyncRun.objects.values_list("project", flat=True))
    except Unavailable:
        synced = {memory.head.project for memory in topics}
    return frozenset(memory.id for memory in topics if memory.head.project in synced)


def _note_topics(workspace: Workspace, records: Iterable[Record]) -> None:
    ids = {record.revision.memory_id for record in records if record.revision.topic_key}
    known = shared_topics(workspace)
    new = ids - known if _topics_path(workspace).exists() else ids | known
    with _topics_path(workspace).open("a", encoding="ascii") as ledger:
        ledger.writelines(f"{memory_id}\n" for memory_id in sorted(new))
