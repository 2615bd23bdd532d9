"""Keeps the SQL list of sync files level with this checkout."""

import logging
from pathlib import Path

from django.db import transaction

from memories import runtime
from memories.sql import database
from sync.files import inspection
from sync.files.folder import Chain, ExportFolder, File, is_manual
from sync.files.formats import Damaged
from sync.models import SyncArtifact

logger = logging.getLogger(__name__)

_listed: dict[str, object] = {}


def refresh() -> None:
    """Call before listing, outside any SQL transaction. Cheap while no file has changed."""
    here = runtime.current()
    database.ensure(here)
    with database.explained():
        projects = inspection.projects()
        if (gone := SyncArtifact.objects.exclude(project__in=projects)).exists():
            gone.delete()
        for folder in map(ExportFolder, projects):
            key = f"{here.config.store_uri} {folder.path}"
            rows = SyncArtifact.objects.filter(project=folder.project)
            try:
                stamp = folder.stamp()
                if _listed.get(key) != (stamp, rows.count()):
                    record(folder, folder.chain())
                    _listed[key] = (stamp, rows.count())
            except (Damaged, OSError) as error:
                logger.warning("The list of sync files is behind. %s", error)


def record(folder: ExportFolder, chain: Chain) -> None:
    """Files never change, so one that is listed already is not read again."""
    rows = SyncArtifact.objects.filter(project=folder.project)
    listed = {row.path: row for row in rows}
    active = {file.path: file for file in chain.files}
    wanted = []
    for path in (*folder.snapshots(), *folder.journals()):
        try:
            row = listed.get(_relative(path)) or _row(active.get(path) or folder.read(path))
        except Damaged as error:
            logger.warning("%s %s, so it is not listed.", error.file, error.fault)
            continue
        row.state = "active" if path in active else "manual" if is_manual(path) else "covered"
        wanted.append(row)
    with runtime.current().write_lock.held(), transaction.atomic():  # Requests may race.
        rows.delete()
        SyncArtifact.objects.bulk_create([row for row in wanted if row.pk], batch_size=500)
        SyncArtifact.objects.bulk_create([row for row in wanted if not row.pk], batch_size=500)


def _relative(path: Path) -> str:
    return path.relative_to(runtime.current().config.memory_path).as_posix()


def _row(file: File) -> SyncArtifact:
    document = file.document
    times = (r.revision.time for r in document.records if not r.revision.erased)
    return SyncArtifact(
        project=document.project,
        kind=document.kind,
        path=_relative(file.path),
        checksum=document.checksum,
        records=len(document.records),
        size=file.path.stat().st_size,
        changed_at=max(times, default=None),
    )
