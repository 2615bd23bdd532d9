"""Brings the SQL mirror up to the store. A mirror that fell behind is healed by its next user."""

import logging
from typing import TYPE_CHECKING

from memories.errors import Unavailable
from memories.models import MemoryRecord, MirrorState
from memories.sql import trail
from memories.sql.database import Database
from memories.store import rows
from memories.store.reader import Reader
from memories.store.rows import Changes, Cursor
from memories.types import Memory

if TYPE_CHECKING:
    from memories.store.table import Table

logger = logging.getLogger(__name__)

_COPIED_FIELDS = (
    *("file_name", "title", "type", "project", "topic_key", "status", "date", "author"),
    *("personal", "owner", "deleted", "erased"),
)
_UPDATED_FIELDS = [f.name for f in MemoryRecord._meta.concrete_fields if not f.primary_key]


class Mirror:
    def __init__(self, database: Database, reader: Reader) -> None:
        self._database, self._reader = database, reader

    def catch_up(self) -> None:
        """Call before reading the mirror, outside any SQL transaction. One query if it is level."""
        with self._database.use():
            if _position() != self._reader.read(lambda table: table.cursor):
                self.follow()

    def lag(self) -> int:
        """How many rows of the store it has yet to see."""
        rows_stored = self._reader.read(lambda table: table.cursor.rows)
        with self._database.use():
            return max(0, rows_stored - _position().rows)

    def follow(self) -> None:
        """Apply whatever the mirror has not seen."""
        with self._database.write_lock.held(), self._database.use():
            position = _position()
            self._refuse_if_behind(position)
            _apply(self._database, self._changes(position))

    def position(self) -> Cursor:
        """How far it has got: nowhere, when SQL is unavailable."""
        try:
            with self._database.use():
                return _position()
        except Unavailable:
            return Cursor()

    def refuse_if_commits_lost(self) -> None:
        """A new commit would make lost ones unrecoverable."""
        self._refuse_if_behind(self.position())

    def forget_position(self) -> None:
        """Call before destroying the newest rows on purpose. The next use rebuilds the mirror."""
        with self._database.use():
            self._refuse_if_behind(_position())
            MirrorState.objects.all().delete()

    def rebuild(self) -> None:
        with self._database.write_lock.held(), self._database.use():
            _apply(self._database, self._changes(Cursor())._replace(reset=True))

    def verify(self, memories: int) -> None:
        """Catch up, and rebuild unless the mirror then has a row for each of the memories."""
        with self._database.use():
            self.catch_up()
            if MemoryRecord.objects.count() != memories:
                self.rebuild()

    def _refuse_if_behind(self, position: Cursor) -> None:
        # LanceDB goes back a version in silence when a manifest is lost. Only the mirror can tell.
        if not self._reader.read(lambda table: table.cursor).is_behind(position):
            return
        lost = "The store lacks writes that it had acknowledged: one of its files has gone missing."
        if not self._reader.config.on_s3:
            advice = "Run `aimemory doctor --repair`."
            raise Unavailable(f"{lost} Nothing was written.", advice=advice)
        logger.error("%s On S3, only a backup brings them back.", lost)

    def _changes(self, since: Cursor) -> Changes:
        def in_order(table: "Table") -> Changes:
            changes, pasts = table.changes(since, rows.MEMORY), table.changes(since, rows.REVISION)
            return changes._replace(rows=sorted([*changes.rows, *pasts.rows]))

        return self._reader.read(in_order)


def _position() -> Cursor:
    found = MirrorState.objects.values_list(*Cursor._fields)
    return Cursor(*next(iter(found), ()))


def _apply(database: Database, changes: Changes) -> None:
    new_rows, position = list(changes.rows), changes.cursor._asdict()
    last_rows = {row.memory_id: row for row in new_rows if row.kind == rows.MEMORY}
    newest = {memory_id: rows.to_memory(row) for memory_id, row in last_rows.items()}
    with database.atomic():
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
        trail.add(new_rows, correcting=changes.reset)
        if not MirrorState.objects.update(**position):
            MirrorState.objects.create(**position)


def record_of(memory: Memory) -> MemoryRecord:
    head = memory.head
    return MemoryRecord(
        id=memory.id,
        revision=memory.number,
        changed_at=head.time,
        anchored=bool(head.files),
        replaces_approved=memory.approved is not None,
        in_conflict=bool(memory.conflicting),
        **{name: getattr(head, name) for name in _COPIED_FIELDS},
    )
