"""Brings the SQL mirror up to the store. Whoever comes next heals a mirror that fell behind."""

import logging

from django.db import transaction
from django.dispatch import Signal

from memories.errors import Unavailable
from memories.models import AuditEntry, MemoryRecord, MirrorState
from memories.runtime import Runtime
from memories.sql import database
from memories.store import rows
from memories.store.rows import Changes, Cursor, Stamp
from memories.types import Memory

logger = logging.getLogger(__name__)

mirrored = Signal()
"""Sent inside the mirror's transaction, with the changed `memories` and whether it is a `reset`."""

_UPDATED_FIELDS = [f.name for f in MemoryRecord._meta.concrete_fields if not f.primary_key]


def _position() -> Cursor:
    found = MirrorState.objects.values_list("store_id", "seq", "rows").first()
    return Cursor(*found) if found else Cursor()


def catch_up(here: Runtime) -> None:
    """Call before reading the mirror, outside any SQL transaction. One query when it is level."""
    database.ensure(here)
    with database.explained():
        if _position() != here.read(lambda store: store.cursor):
            follow(here)


def follow(here: Runtime) -> None:
    """Apply whatever the mirror has not seen."""
    with here.write_lock.held(), database.explained():
        database.ensure(here)
        position = _position()
        _refuse_if_behind(here, position)
        _apply(_changes(here, position))


def refuse_if_commits_lost(here: Runtime) -> None:
    """Call before a commit, which would bury lost ones for good. No database, no objection."""
    try:
        with database.explained():
            database.ensure(here)
            position = _position()
    except Unavailable:
        return
    _refuse_if_behind(here, position)


def _refuse_if_behind(here: Runtime, position: Cursor) -> None:
    """LanceDB goes back a version in silence when a manifest is lost. Only the mirror can tell."""
    if not here.read(lambda store: store.cursor).is_behind(position):
        return
    fault = "The store lacks writes that it had acknowledged: one of its files has gone missing."
    if not here.config.on_s3:
        raise Unavailable(f"{fault} Nothing was written. Run `aimemory doctor --repair`.")
    logger.error("%s On S3, only a backup brings them back.", fault)


def forget_position(here: Runtime) -> None:
    """Call before destroying the newest rows on purpose. Whoever comes next rebuilds the mirror."""
    with database.explained():
        database.ensure(here)
        _refuse_if_behind(here, _position())
        MirrorState.objects.all().delete()


def rebuild(here: Runtime) -> None:
    with here.write_lock.held(), database.explained():
        database.ensure(here)
        _apply(_changes(here, Cursor())._replace(reset=True))


def verify(here: Runtime) -> None:
    """Catch up, and rebuild if someone has removed rows behind our back."""
    with here.write_lock.held(), database.explained():
        catch_up(here)
        with here.catalog() as catalog:
            expected = sum(not memory.merged_into for memory in catalog.records())
        if MemoryRecord.objects.count() != expected:
            rebuild(here)


def _changes(here: Runtime, since: Cursor) -> Changes:
    return here.read(
        lambda store: (found := store.changes(since, rows.MEMORY))._replace(rows=sorted(found.rows))
    )


def _apply(changes: Changes) -> None:
    newest: dict[str, Memory] = {}
    entries: list[AuditEntry] = []
    for row in changes.rows:
        memory = newest[row.memory_id] = rows.to_memory(row)
        entries.append(_audit_entry(memory, rows.to_stamp(row)))
    with transaction.atomic():
        if changes.reset:
            MemoryRecord.objects.all().delete()
        MemoryRecord.objects.bulk_create(
            [record_of(memory) for memory in newest.values() if not memory.merged_into],
            update_conflicts=True,
            unique_fields=["id"],
            update_fields=_UPDATED_FIELDS,
            batch_size=500,
        )
        for memory in newest.values():
            if memory.merged_into:
                MemoryRecord.objects.filter(id=memory.id).delete()
        AuditEntry.objects.bulk_create(entries, ignore_conflicts=True, batch_size=500)
        if not MirrorState.objects.update(**changes.cursor._asdict()):
            MirrorState.objects.create(**changes.cursor._asdict())
        mirrored.send(MemoryRecord, memories=list(newest.values()), reset=changes.reset)


def record_of(memory: Memory) -> MemoryRecord:
    head = memory.head
    return MemoryRecord(
        id=memory.id,
        file_name=head.file_name,
        title=head.title,
        type=head.type,
        project=head.project,
        topic_key=head.topic_key,
        status=head.status,
        revision=memory.number,
        date=head.date,
        changed_at=head.time,
        author=head.author,
        personal=head.personal,
        owner=head.owner,
        deleted=head.deleted,
        erased=head.erased,
        anchored=bool(head.files),
        replaces_approved=memory.approved is not None,
        in_conflict=bool(memory.conflicting),
    )


def _audit_entry(memory: Memory, stamp: Stamp) -> AuditEntry:
    head = memory.head
    return AuditEntry(
        key=f"{memory.id}:{memory.number}:{head.id}",
        time=stamp.time,
        actor=stamp.name,
        door=stamp.door,
        action=head.action,
        project=head.project,
        memory_id=memory.id,
        revision=memory.number,
        detail=f"{head.status}: {head.note}" if head.note else head.status,
        personal=head.personal,
        owner=head.owner,
    )
