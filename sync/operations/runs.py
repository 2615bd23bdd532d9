"""What every run that writes has in common: one at a time, and a record of it afterwards."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from filelock import FileLock, Timeout

from memories.errors import Unavailable
from memories.files import remove_drafts
from memories.rules import revisions
from memories.runtime.workspace import Workspace
from memories.sql import audit
from memories.store import folder as store_folder
from memories.types import Actor
from sync.files.folder import File, exports_root, records_in
from sync.models import SyncRun
from sync.operations import shared_topics

logger = logging.getLogger(__name__)

_WAIT_SECONDS = 120


@contextmanager
def sync_lock(workspace: Workspace) -> Iterator[None]:
    """Not the store's write lock, which editors need for their saves while a long import runs."""
    local_folder = workspace.config.local_folder
    store_folder.prepare(local_folder)
    lock = FileLock(local_folder / "sync.lock")
    try:
        lock.acquire(timeout=_WAIT_SECONDS)
    except Timeout:
        raise Unavailable(
            "Another sync of this store is still running. Nothing was written. "
            "Run this again when it has finished."
        ) from None
    try:
        remove_drafts(exports_root(workspace.config))
        yield
    finally:
        lock.release()


def record(
    workspace: Workspace, actor: Actor, action: str, files: Sequence[File], **counts: int
) -> None:
    """The deed is done, so an SQL failure only warns."""
    shared_topics.note(workspace, records_in(files))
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
