"""What lives in SQL alone (users, tokens, the audit trail), as lines that suit any database."""

import datetime as dt
from collections.abc import Iterable, Sequence
from typing import Any

from django.apps import apps
from django.core import serializers
from django.core.management.color import no_style
from django.core.serializers.base import DeserializationError
from django.core.serializers.json import DjangoJSONEncoder
from django.db import DataError, IntegrityError
from django.db.models import Model

from memories.models import AuditEntry
from memories.sql.database import Database

# These belong to the database that holds them: no backup carries them, no restore touches them.
_LOCAL = (
    "contenttypes.contenttype",
    "auth.permission",
    "memories.signingkey",
    "memories.recall",
    "memories.recalledmemory",
)
_LEFT_OUT = (
    *_LOCAL,
    "memories.memoryrecord",  # The mirror is rebuilt from the store.
    "memories.mirrorstate",
    "sessions.session",
    "memories.loginattempt",
    "memories.sentform",
)
UNFIT = (DeserializationError, DataError, IntegrityError)


class _ExactEncoder(DjangoJSONEncoder):
    def default(self, o: Any) -> Any:
        # Django's own cuts times to milliseconds, which would reorder the audit trail.
        return o.isoformat() if isinstance(o, dt.datetime) else super().default(o)


def kept_models() -> list[type[Model]]:
    """Each comes after those that it refers to."""
    kept = [m for m in apps.get_models() if m._meta.label_lower not in _LEFT_OUT]
    stored = [m for m in kept if m._meta.managed and not m._meta.proxy]
    return serializers.sort_dependencies([(None, stored)])


def fetch(model: type[Model]) -> list[Model]:
    return list(model._base_manager.order_by("pk"))


def snapshot(database: Database) -> list[Model]:
    """Every record, as of one moment."""
    with database.atomic(), database.connection.cursor() as cursor:
        if database.connection.vendor == "postgresql":
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        return [record for model in kept_models() for record in fetch(model)]


def encode(records: Iterable[Model]) -> list[str]:
    # Natural keys, since permissions and content types are numbered anew in each database.
    text = serializers.serialize("jsonl", records, use_natural_foreign_keys=True, cls=_ExactEncoder)
    return [line for line in text.split("\n") if line]


def replace_all(database: Database, lines: Sequence[str]) -> None:
    """Make these the only records, and empty the mirror. Call inside an SQL transaction."""
    spared = {m._meta.db_table for m in apps.get_models() if m._meta.label_lower in _LOCAL}
    tables = set(database.connection.introspection.django_table_names(only_existing=True)) - spared
    _execute(database, database.connection.ops.sql_flush(no_style(), sorted(tables)))
    load(database, lines)


def load(database: Database, lines: Sequence[str]) -> None:
    """Raises one of UNFIT for lines that this database cannot take."""
    audit_trail = []  # Long enough to be worth one statement for many.
    for record in serializers.deserialize("jsonl", lines, using=database.alias):
        if isinstance(record.object, AuditEntry):
            audit_trail.append(record.object)
        else:
            record.save(using=database.alias)
    AuditEntry.objects.bulk_create(audit_trail, batch_size=500)
    database.connection.check_constraints()
    _execute(database, database.connection.ops.sequence_reset_sql(no_style(), kept_models()))


def _execute(database: Database, statements: Iterable[str]) -> None:
    with database.connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
