"""Finds out whether the SQLite file is damaged, and moves what is readable to a new one."""

import shutil
import sqlite3
from pathlib import Path

from django.db import Error as DatabaseError
from django.db.models import Model

from memories.errors import Unavailable
from memories.recovery import records
from memories.runtime.open_store import OpenStore
from memories.store import folder

_CORRUPTION = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def damage(store: OpenStore) -> str:
    """SQLite's word on its own file; empty if that is sound or absent, and on PostgreSQL."""
    path = store.database.sqlite_path
    if path is None or not path.exists():
        return ""
    store.database.connection.close()  # An open connection would answer from its cache.
    with store.database.selected():
        try:
            with store.database.connection.cursor() as cursor:
                cursor.execute("PRAGMA integrity_check(1)")
                verdict = cursor.fetchone()[0]
        except DatabaseError as error:
            cause = error.__cause__
            name = cause.sqlite_errorname if isinstance(cause, sqlite3.Error) else ""
            if not name.startswith(_CORRUPTION):
                raise  # Busy, read-only or out of space: the file itself may be well.
            verdict = str(error)
    return "" if verdict == "ok" else f"{path} is damaged ({' '.join(verdict.split())})."


def repair(store: OpenStore) -> list[str]:
    """Replace a damaged SQLite file. Returns a report, empty if it was sound."""
    path = store.database.sqlite_path
    with store.write_lock.held():
        if path is None or not damage(store):
            return []
        tables = {model: _read(model) for model in records.kept_models()}
        store.database.connection.close()
        aside = _move_aside(store, path)
        with store.database.use():
            lost = [model for model, lines in tables.items() if not _copy(store, model, lines)]
    names = ", ".join(str(model._meta.verbose_name_plural) for model in lost)
    report = [f"Made a new SQL database. The damaged one is in {aside}."]
    if not lost:
        return [*report, "Users, tokens and the audit trail were all copied. Log in again."]
    return [
        *report,
        f"Lost, unless a backup has them: {names}.",
        "Memories, revisions and their audit entries come back from the store.",
    ]


def _read(model: type[Model]) -> list[str] | None:
    try:
        return records.encode(records.fetch(model))
    except Exception:  # Garbage in a row can upset any step on its way here.
        return None


def _copy(store: OpenStore, model: type[Model], lines: list[str] | None) -> bool:
    """A table is copied whole, or keeps what a new database has, such as the default groups."""
    if lines is None:
        return False
    try:
        with store.database.atomic():
            model._base_manager.all().delete()
            records.load(store.database, lines)
    except records.UNFIT:
        return False
    return True


def _move_aside(store: OpenStore, path: Path) -> Path:
    try:
        aside = folder.new_quarantine(store.config.local_folder, "database")
        for file in (path, Path(f"{path}-wal"), Path(f"{path}-shm")):
            if file.exists():
                shutil.move(file, aside / file.name)
    except OSError as error:
        raise Unavailable(
            f"{path} could not be moved aside ({error.strerror}). "
            "Stop the servers that use it, check the folder's permissions, and try again."
        ) from error
    return aside
