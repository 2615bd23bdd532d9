"""Writing snapshots and journals. Callers hold `runs.sync_lock`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from memories.errors import InvalidInput
from memories.runtime.workspace import Workspace
from memories.types import Actor
from sync.files import formats
from sync.files.folder import (
    MANIFEST_NAME,
    Chain,
    ExportFolder,
    File,
    checked,
    exports_root,
    is_manual,
    read_file,
    shown,
    write_atomically,
)
from sync.files.formats import JOURNAL, SNAPSHOT, Damaged, Document
from sync.merge.export_plan import Shared, baseline, records_to_export
from sync.merge.local_state import Local
from sync.merge.records import Record
from sync.operations import runs
from sync.operations.loading import local_state
from sync.operations.redacting import redacted


@dataclass(frozen=True)
class Exported:
    records: Sequence[Record]  # What the files did not have.
    file: File | None = None
    written: bool = False  # False too when an equal file was there.
    hand_off: bool = False  # For someone without the repository, rather than for a commit.


def unshared(local: Local, chain: Chain, project: str) -> list[Record]:
    return records_to_export(local, Shared(chain.records), project)


def count(workspace: Workspace, folder: ExportFolder) -> int:
    """How many memories an export would write. The files are read again only if they changed."""
    stamp, key = folder.stamp(), ("exported", folder.path)
    if workspace.store.cache.get(key, [None])[0] != stamp:
        workspace.store.cache[key] = stamp, Shared(folder.chain().records)
    local = local_state(workspace)
    new = records_to_export(local, workspace.store.cache[key][1], folder.project)
    return len({local.same_as(record.revision.memory_id) for record in new})


def _whole(
    workspace: Workspace, folder: ExportFolder, chain: Chain
) -> tuple[list[Record], Document]:
    """All that is here and all that was pulled, imported or not."""
    local, redactor = local_state(workspace), workspace.redactor()
    new = unshared(local, chain, folder.project)
    records = [
        record if _is_as_stored(record, local) else redacted(record, redactor)
        for record in baseline([*chain.records, *new])
    ]
    return new, Document(SNAPSHOT, folder.project, records)


def _is_as_stored(record: Record, local: Local) -> bool:
    memory = local.catalog.get(record.revision.memory_id)
    same = memory and memory.head == replace(record.revision, ancestors=memory.head.ancestors)
    return bool(same) and not record.approved


def snapshot(
    workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain, action: str = "export"
) -> Exported:
    """A new baseline, unless the present one says it all."""
    new, document = _whole(workspace, folder, chain)
    if chain.baseline and not new and not chain.active:
        folder.point_to(chain.baseline)
        return Exported(new, chain.baseline)
    # Not a listing of the folder: a pull may have brought a file since the chain was read.
    covers = {file.path.name for file in chain.files}
    if chain.baseline:
        present = (path.name for path in (*folder.snapshots(), *folder.journals()))
        covers |= set(chain.baseline.document.covers).intersection(present)
    file = folder.add(replace(document, covers=sorted(covers)))
    folder.point_to(file)
    runs.record(
        workspace,
        actor,
        action,
        folder,
        Chain(file, [], []),
        [file],
        exported=len(document.records),
    )
    return Exported(new, file, written=True)


def snapshot_to(
    workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain, out: Path
) -> Exported:
    """One file, for a hand-off, that no chain reads."""
    path = out.expanduser().resolve()
    managed = path.name == MANIFEST_NAME or formats.SNAPSHOT_NAME.fullmatch(path.name)
    in_journals = path.parent.name == folder.journal_path.name
    not_a_file = path.exists() and not path.is_file()
    if not_a_file or (
        path.is_relative_to(exports_root(workspace.config)) and (managed or in_journals)
    ):
        raise InvalidInput(
            "--out names a folder, a device, or a place that sync manages itself. "
            "Name a file such as hand-off.json."
        )
    _refuse_to_overwrite(workspace, path, folder.project)
    new, document = _whole(workspace, folder, chain)
    raw, document = checked(document)
    write_atomically(path, raw)
    file = File(path, document)
    runs.record(workspace, actor, "export", folder, chain, [file], exported=len(document.records))
    return Exported(new, file, written=True, hand_off=True)


def _refuse_to_overwrite(workspace: Workspace, path: Path, project: str) -> None:
    if not path.exists() or not path.stat().st_size:
        return
    try:
        read_file(workspace.config, path, project, [SNAPSHOT])
    except Damaged:
        raise InvalidInput(
            f"{shown(workspace.config, path)} exists and is not a snapshot of this project, "
            "so it was not replaced. Name a new file."
        ) from None


def journal(workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain) -> Exported:
    base = chain.required_baseline().document.checksum
    new = unshared(local_state(workspace), chain, folder.project)
    return add_journal(
        workspace, actor, folder, chain, Document(JOURNAL, folder.project, new, base=base)
    )


def manual_journal(
    workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain, base: Document
) -> Exported:
    """What is here that someone who has only `base` is missing."""
    erased = [record for record in chain.records if record.revision.erased]
    new = records_to_export(
        local_state(workspace), Shared([*base.records, *erased]), folder.project
    )
    had = {record.id for record in base.records}
    new += baseline([marker for marker in erased if marker.id not in had])
    document = Document(JOURNAL, folder.project, new, base=base.checksum, manual=True)
    return add_journal(workspace, actor, folder, chain, document)


def add_journal(
    workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain, document: Document
) -> Exported:
    if not document.records:
        return Exported([])
    before = folder.journals()
    file = folder.add(document)
    if file.path in before:
        return Exported(document.records, file)
    if not is_manual(file.path):
        chain = replace(chain, journals=[*chain.journals, file])
    runs.record(workspace, actor, "export", folder, chain, [file], exported=len(document.records))
    return Exported(document.records, file, written=True)


def what_is_new(workspace: Workspace, actor: Actor, folder: ExportFolder, chain: Chain) -> Exported:
    """A journal, or a first snapshot. An empty one would only make manifests to merge."""
    if chain.baseline:
        return journal(workspace, actor, folder, chain)
    if chain.active or unshared(local_state(workspace), chain, folder.project):
        return snapshot(workspace, actor, folder, chain)
    return Exported([])
