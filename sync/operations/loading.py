"""What a plan starts from: the store's memories, and what was read in the files."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import TypeVar

from memories.index.catalog import Records
from memories.redaction.redactor import Redactor
from memories.rules import names
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.types import Revision
from sync.files.folder import ExportFolder
from sync.merge.local_state import Local
from sync.merge.records import Record

T = TypeVar("T")
_NAMES = ("author", "reviewer", "origin", "source", "aliases", "writer")


def local_state(workspace: Workspace, catalog: Records | None = None) -> Local:
    """Over what this checkout serves now, or over a transaction's catalog."""

    def history(memory_ids: Collection[str]) -> list[tuple[str, Revision]]:
        # Not `lookup.histories`, which keeps one copy of a revision: a later one may know more.
        stored = workspace.history_rows(memory_ids)
        return [(row.memory_id, rows.to_revision(row)) for row in stored]

    return Local(catalog or workspace.snapshot(), history)


def while_unchanged(
    workspace: Workspace, folder: ExportFolder, read: Callable[[ExportFolder], T]
) -> T:
    """What `read` makes of the folder. It is called again only when a file has changed."""
    stamp, key, cache = folder.stamp(), (read, folder.path), workspace.store.cache
    if cache.get(key, [None])[0] != stamp:
        cache[key] = stamp, read(folder)
    found: T = cache[key][1]
    return found


def redacted(record: Record, redactor: Redactor) -> Record:
    """Incoming records pass redaction like any other text, once their checksum is verified."""
    approved = record.approved and redacted_revision(record.approved, redactor)
    return replace(record, revision=redacted_revision(record.revision, redactor), approved=approved)


def redacted_revision(given: Revision, redactor: Redactor) -> Revision:
    clean = redactor.fields(redactor.revision(given), _NAMES)
    if clean.title != given.title:  # Its handle would be the slug of a secret.
        clean = replace(clean, file_name=names.file_name(clean.title, given.memory_id))
    return replace(clean, files=tuple(redactor.fields(a, ("path", "symbol")) for a in given.files))
