"""Backing everything up, and restoring it here or on any other store and database."""

import datetime as dt
import json
from dataclasses import dataclass
from pathlib import Path

from django.contrib.auth import get_user_model
from django.db import transaction

from memories import runtime
from memories.errors import Collision, InvalidInput, Unavailable
from memories.recovery import archive, damaged_database, damaged_store, quarantine, records
from memories.recovery.archive import Contents
from memories.runtime import Runtime
from memories.sql import audit, database, mirror
from memories.store import rows
from memories.store.repair import is_whole
from memories.types import Actor


@dataclass(frozen=True)
class Totals:
    memories: int
    revisions: int
    users: int
    audit_entries: int

    def __str__(self) -> str:
        return (
            f"memories: {self.memories}, revisions: {self.revisions}, users: {self.users}, "
            f"audit entries: {self.audit_entries}"
        )


@dataclass(frozen=True)
class Restored:
    totals: Totals
    replaced: Path | None  # A backup of what was here before.
    repairs: list[str]


def back_up(actor: Actor, path: Path) -> Totals:
    contents = _snapshot(runtime.current())
    _refuse_to_overwrite(path, contents)
    archive.write(path, contents)
    totals = _totals(contents)
    audit.record(actor, "backup", detail=str(totals))
    return totals


def restore(actor: Actor, path: Path, *, force: bool = False) -> Restored:
    contents = archive.read(path)
    here = runtime.current()
    with here.write_lock.held():
        repairs = _repair(here) if force else []
        present = _present_data(here, force)
        with database.explained(), transaction.atomic():
            try:
                records.replace_all(contents.records)
            except records.UNFIT as error:
                raise archive.damaged(path, error) from error
            replaced = _keep(here, present) if present else None
            # Last, and inside the SQL transaction: if either part fails, neither has changed.
            with here.state_lock:
                here.store.replace_all(contents.rows)
        mirror.rebuild(here)
        here.store.compact(dt.timedelta(0))  # No old version may keep the replaced text.
    totals = _totals(contents)
    audit.record(actor, "restore_backup", detail=str(totals))
    return Restored(totals, replaced, repairs)


def _snapshot(here: Runtime) -> Contents:
    """Writers wait only while it is read, not while it is encoded and compressed."""
    here.read(lambda store: None)  # Loading LanceDB is slow, and needs no lock.
    with database.explained():
        with here.write_lock.held():
            mirror.catch_up(here)
            stored = here.read(lambda store: sorted(store.all_rows()))
            found = records.snapshot()
        if not all(map(is_whole, stored)):
            raise Unavailable("The store holds damaged rows. Run `aimemory doctor --repair` first.")
        return Contents(stored, records.encode(found))


def _refuse_to_overwrite(path: Path, contents: Contents) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    if not (path.is_file() and archive.is_backup(path)):
        raise InvalidInput(f"{path} exists and is not a backup. Name a new file.")
    if not contents.rows:
        raise InvalidInput(
            f"This workspace holds no memories, so the backup in {path} was not replaced. "
            "To load that backup, use `restore`; to back this workspace up, name a new file."
        )


def _repair(here: Runtime) -> list[str]:
    """What is damaged cannot be backed up, so it is moved aside as `doctor --repair` would."""
    return [*damaged_store.repair(here), *damaged_database.repair(here)]


def _present_data(here: Runtime, force: bool) -> Contents | None:
    database.ensure(here)
    with database.explained():
        has_users = get_user_model().objects.exists()
    if not (has_users or here.read(lambda store: store.cursor.rows)):
        return None
    if not force:
        raise Collision(
            "This store already holds memories or users, so nothing was restored. Add --force to "
            "replace them (they are backed up first), or restore into another "
            "LANCEDB_STORAGE_PATH."
        )
    return _snapshot(here)


def _keep(here: Runtime, contents: Contents) -> Path:
    path = quarantine.new_folder(here.config, "restore") / "replaced.zip"
    archive.write(path, contents)
    return path


def _totals(contents: Contents) -> Totals:
    newest = {row.memory_id: row for row in contents.rows if row.kind == rows.MEMORY}
    models = [json.loads(line)["model"] for line in contents.records]
    return Totals(
        memories=sum(rows.to_memory(row).exists for row in newest.values()),
        revisions=sum(row.kind != rows.INDEX for row in contents.rows),
        users=models.count(get_user_model()._meta.label_lower),
        audit_entries=models.count("memories.auditentry"),
    )
