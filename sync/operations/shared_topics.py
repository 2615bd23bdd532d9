"""Ids of the topics that have ever been shared from or to this store.

This checkout's files do not show a file made with `--out`, or one on another branch. An incoming
topic may replace a local one only if nobody else can have it.
"""

from collections.abc import Iterable
from pathlib import Path

from memories.errors import Unavailable
from memories.runtime.workspace import Workspace
from sync.merge.records import Record
from sync.models import SyncRun


def _path(workspace: Workspace) -> Path:
    return workspace.config.local_folder / "shared-topics.txt"


def shared_topics(workspace: Workspace) -> frozenset[str]:
    try:
        return frozenset(_path(workspace).read_text(encoding="ascii", errors="replace").split())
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


def note(workspace: Workspace, records: Iterable[Record]) -> None:
    """Call while holding `runs.sync_lock`."""
    ids = {record.revision.memory_id for record in records if record.revision.topic_key}
    known = shared_topics(workspace)
    new = ids - known if _path(workspace).exists() else ids | known
    with _path(workspace).open("a", encoding="ascii") as ledger:
        ledger.writelines(f"{memory_id}\n" for memory_id in sorted(new))
