"""The SQL database creates and migrates itself on first use."""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.management import call_command
from django.db import Error as DatabaseError
from django.db import connection, transaction

from memories.errors import Unavailable
from memories.runtime import Runtime

_migrated: set[Hashable] = set()
_thread = threading.local()


def sqlite_path() -> Path | None:
    return Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def _identity() -> Hashable | None:
    """Changes when the database is deleted or replaced under a running server."""
    path = sqlite_path()
    try:
        return (connection.settings_dict["NAME"], path and path.stat().st_ino)
    except OSError:
        return None


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        _migrated.clear()
        if not connection.in_atomic_block:
            connection.close()
        advice = (
            "Check its folder's free space and permissions, or run `aimemory doctor --repair`."
            if sqlite_path()
            else "Check the database server and DATABASE_URL."
        )
        cause = str(error).strip().partition("\n")[0]
        raise Unavailable(f"The SQL database cannot be used ({cause}). {advice}") from error


def ensure(here: Runtime) -> None:
    """Make this thread's connection usable. After the first call it costs one `stat`."""
    identity = _identity()
    if identity != getattr(_thread, "identity", identity) and not connection.in_atomic_block:
        connection.close()
    if identity not in _migrated:
        with here.write_lock.held(), explained():
            _migrate()
            identity = _identity()
            _migrated.add(identity)
    _thread.identity = identity


def _migrate() -> None:
    from django.db.migrations.executor import MigrationExecutor  # Slow to import.

    if path := sqlite_path():
        if not path.exists():
            connection.close()
            path.parent.mkdir(parents=True, exist_ok=True)
            for suffix in ("-wal", "-shm"):  # They belong to a database that is gone.
                Path(f"{path}{suffix}").unlink(missing_ok=True)
        with connection.cursor() as cursor:
            # Here rather than on each connection: processes that race to set it fail at once.
            cursor.execute("PRAGMA journal_mode=WAL")
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        _refuse_foreign_database()
        # One transaction, or a kill between a migration and its record would strand the schema.
        with connection.constraint_checks_disabled(), transaction.atomic():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _refuse_foreign_database() -> None:
    """Developers often have DATABASE_URL exported for an application of their own."""
    tables = set(connection.introspection.table_names())
    ours = {*connection.introspection.django_table_names(), "django_migrations"}
    if tables - ours and not any(name.startswith("memories_") for name in tables):
        raise Unavailable(
            "DATABASE_URL names a database with another application's tables, and it was left "
            "untouched. Unset it for AI Memory, or name an empty database."
        )


def scrub() -> bool:
    """Drop the bytes of deleted rows from SQLite's files. False if a reader held some back."""
    if not sqlite_path():
        return True
    with explained(), connection.cursor() as cursor:
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not cursor.fetchone()[0]
