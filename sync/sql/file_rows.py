"""Keeps the SQL list of sync files level with this checkout."""

import logging
from pathlib import Path

from memories.runtime.workspace import Workspace
from sync.files import inspection
from sync.files.folder import Chain, ExportFolder, File, is_manual
from sync.files.formats import Damaged
from sync.models import SyncArtifact

logger = logging.getLogger(__name__)


def refresh(workspace: Workspace) -> None:
    """Call before listing, outside any SQL transaction. Cheap while no file has changed."""
    with workspace.database.use():
        projects = inspection.projects(workspace.config)
        if (gone := SyncArtifact.objects.exclude(project__in=projects)).exists():
            gone.delete()
        for folder in (ExportFolder(workspace.config, project) for project in projects):
            key = ("listed files", folder.path)
            rows = SyncArtifact.objects.filter(project=folder.project)
            try:
                stamp = folder.stamp()
                if workspace.store.cache.get(key) != (stamp, rows.count()):
                    record(workspace, folder, folder.chain())
                    workspace.store.cache[key] = (stamp, rows.count())
            except (Damaged, OSError) as error:
                logger.warning("The list of sync files is behind. %s", error)


def record(workspace: Workspace, folder: ExportFolder, chain: Chain) -> None:
    """Files never change, so one that is listed already is not read again."""
    rows = SyncArtifact.objects.filter(project=folder.project)
    listed = {row.path: row for row in rows}
    active = {file.path: file for file in chain.files}
    wanted = []
    for path in (*folder.snapshots(), *folder.journals()):
        try:
            row = listed.get(_relative(workspace, path)) or _row(
                workspace, active.get(path) or folder.read(path)
            )
        except Damaged as error:
            logger.warning("%s %s, so it is not listed.", error.file, error.fault)
            continue
        row.state = "active" if path in active else "manual" if is_manual(path) else "covered"
        wanted.append(row)
    with workspace.store.write_lock.held(), workspace.database.atomic():  # Requests may race.
        rows.delete()
        SyncArtifact.objects.bulk_create([row for row in wanted if row.pk], batch_size=500)
        SyncArtifact.objects.bulk_create([row for row in wanted if not row.pk], batch_size=500)


def _relative(workspace: Workspace, path: Path) -> str:
    return path.relative_to(workspace.config.memory_path).as_posix()


def _row(workspace: Workspace, file: File) -> SyncArtifact:
    document = file.document
    times = (r.revision.time for r in document.records if not r.revision.erased)
    return SyncArtifact(
        project=document.project,
        kind=document.kind,
        path=_relative(workspace, file.path),
        checksum=document.checksum,
        records=len(document.records),
        size=file.path.stat().st_size,
        changed_at=max(times, default=None),
    )
