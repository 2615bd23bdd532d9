"""The write lock for servers on different machines, which share PostgreSQL but no files."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import Error as DatabaseError
from django.db import connections

from memories.errors import Unavailable

_KEY = int.from_bytes(b"aimemory")
_LOCK_NOT_AVAILABLE = "55P03"
# With the keep-alives, PostgreSQL frees the lock of a machine that vanished in about 20 seconds.
_PREPARE = """SELECT set_config('lock_timeout', %s, false),
    set_config('statement_timeout', '0', false),
    set_config('tcp_keepalives_idle', '10', false),
    set_config('tcp_keepalives_interval', '3', false),
    set_config('tcp_keepalives_count', '3', false)"""


class AdvisoryLock:
    """For one thread at a time.

    It has a connection to itself: the ORM's is closed after an error, which would free the lock.
    """

    def __init__(self, alias: str = "default") -> None:
        self._connection = connections.create_connection(alias)
        self._connection.inc_thread_sharing()

    @contextmanager
    def held(self, timeout: float) -> Iterator[None]:
        """Raises TimeoutError if another process holds it throughout."""
        self._acquire(timeout)
        try:
            yield
        finally:
            with suppress(DatabaseError):  # Closing the connection has then released it.
                if self._connection.connection is not None:
                    self._execute("SELECT pg_advisory_unlock(%s)", _KEY)

    def confirm(self) -> None:
        """The lock lasts as long as its connection, which a restart of PostgreSQL ends."""
        if self._connection.connection is None or not self._connection.is_usable():
            raise Unavailable(
                "The connection to PostgreSQL was lost, and the write lock with it. "
                "Nothing was written. Try again."
            )

    def close(self) -> None:
        self._connection.close()

    def _acquire(self, timeout: float) -> None:
        if self._connection.connection is not None and not self._connection.is_usable():
            self.close()
        try:
            self._execute(_PREPARE, f"{round(timeout * 1000)}ms")
            self._execute("SELECT pg_advisory_lock(%s)", _KEY)
        except DatabaseError as error:
            if getattr(error.__cause__, "sqlstate", "") == _LOCK_NOT_AVAILABLE:
                raise TimeoutError from None
            raise Unavailable(
                "PostgreSQL cannot be reached, and writers take turns through it. "
                "Nothing was written.",
                advice="Check the database and DATABASE_URL, then try again.",
            ) from error

    def _execute(self, sql: str, value: str | int) -> None:
        try:
            with self._connection.cursor() as cursor:
                cursor.execute(sql, [value])
        except BaseException:  # An interrupted wait might still be granted.
            self.close()
            raise
