"""Writes the usage log in batches. No read waits for it, or fails because of it."""

import datetime as dt
import logging
import threading
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Final, NamedTuple

from django.db.models import Q, QuerySet
from django.utils import timezone

from memories.config import Config
from memories.errors import AIMemoryError, Misconfigured
from memories.models import AuditEntry, MemoryRecord, Recall, RecalledMemory, SentForm
from memories.redaction.redactor import Redactor
from memories.rules import validation
from memories.sql.audit import in_projects
from memories.sql.database import Database
from memories.types import Actor

logger = logging.getLogger(__name__)

KEPT_DAYS: Final = 90
_MOST_WAITING: Final = 10_000  # While the database fails, older recalls are dropped.
_LAST_ERASE: Final = "memory/last-erase.txt"
_IDS_AT_ONCE: Final = 500
_PATIENCE_MILLISECONDS: Final = 250


class Entry(NamedTuple):
    config: Config
    time: dt.datetime
    door: str
    occasion: str
    project: str  # Empty for the workspace's own.
    size: int
    memory_ids: Sequence[str]
    question: str  # Not yet redacted.
    owner: str


def oldest_kept() -> dt.datetime:
    return timezone.now() - dt.timedelta(days=KEPT_DAYS)


def recalls_for(actor: Actor, project: str | None) -> QuerySet[Recall]:
    """Those that are still kept, in the projects that the actor may use."""
    named = Q(project=validation.project(project)) if project else Q()
    return Recall.objects.filter(in_projects(actor), named, time__gte=oldest_kept())


class UsageLog:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: deque[Entry] = deque(maxlen=_MOST_WAITING)
        self._flush_is_due = False
        self._flushing = threading.Lock()

    def add(self, entry: Entry) -> bool:
        """Returns whether the caller must arrange a flush."""
        self._waiting.append(entry)
        was_due, self._flush_is_due = self._flush_is_due, True
        return not was_due

    def flush(self) -> None:
        """What cannot be written waits for the next flush. It never creates a database."""
        with self._flushing:
            self._flush_is_due = False
            entries = [self._waiting.popleft() for _ in range(len(self._waiting))]
            try:
                entries = _as_configured(entries)
                if entries and not self._database.is_absent:
                    with _impatient_transaction(self._database):
                        _write(entries)
                    follow_erases_of_users_own(self._database, entries[0].config)
            except (AIMemoryError, OSError) as error:
                logger.warning("The usage log is behind. %s", error)
                room = _MOST_WAITING - len(self._waiting)
                self._waiting.extendleft(islice(reversed(entries), room))

    def drop_old(self) -> None:
        """Each flush does this too, but a log that was switched off is never flushed."""
        with self._database.use():
            _expire()


def _as_configured(entries: list[Entry]) -> list[Entry]:
    """Settings are files to read, so they are applied here and not in the request."""
    settings = {}
    for config in {entry.config for entry in entries}:
        try:
            if config.logs_usage:
                settings[config] = config.project, Redactor(config.allowed_secrets)
        except Misconfigured as error:
            logger.warning("No usage is logged. %s", error)
    return [
        entry._replace(
            project=entry.project or found[0],
            question=entry.question and found[1].text(entry.question),
        )
        for entry in entries
        if (found := settings.get(entry.config))
    ]


@contextmanager
def _impatient_transaction(database: Database) -> Iterator[None]:
    """A command flushes as it ends, so a locked database must not hold it for long."""
    with database.selected():
        connection = database.connection
        connection.close_if_unusable_or_obsolete()
        if Recall._meta.db_table not in connection.introspection.table_names():
            database.ensure()
        with connection.cursor() as cursor:
            if not database.sqlite_path:
                with database.atomic():
                    cursor.execute(f"SET LOCAL lock_timeout = {_PATIENCE_MILLISECONDS}")
                    yield
                return
            (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout = {_PATIENCE_MILLISECONDS}")
            try:
                with database.atomic():
                    yield
            finally:
                cursor.execute(f"PRAGMA busy_timeout = {usual}")


def _write(entries: list[Entry]) -> None:
    # Another process may have cleared the log while these waited.
    wipes = AuditEntry.objects.filter(time__gte=entries[0].time, action__in=("erase", "purge"))
    if wiped := wipes.values_list("time", flat=True).first():
        entries = [entry for entry in entries if entry.time > wiped]
    # A user's own memories and included ones leave no trace in a repository's log.
    held = MemoryRecord.objects.filter(erased=False).order_by().values_list("id", flat=True)
    named = {key for entry in entries for key in entry.memory_ids}
    ours = {key for some in _in_parts(named) for key in held.filter(id__in=some)}
    recalls, recalled = [], []
    for entry in entries:
        when = {"time": entry.time, "door": entry.door, "occasion": entry.occasion}
        asked = {"question": entry.question, "owner": entry.owner}
        recalls.append(Recall(**when, **asked, project=entry.project, size=entry.size))
        recalled += [RecalledMemory(**when, memory_id=i) for i in entry.memory_ids if i in ours]
    Recall.objects.bulk_create(recalls)
    RecalledMemory.objects.bulk_create(recalled)
    _expire()


def _in_parts(memory_ids: Collection[str]) -> Iterator[list[str]]:
    ids = list(memory_ids)
    return (ids[start : start + _IDS_AT_ONCE] for start in range(0, len(ids), _IDS_AT_ONCE))


def _expire() -> None:
    for model in (Recall, RecalledMemory):
        model.objects.filter(time__lt=oldest_kept()).delete()


def forget_memories(database: Database, memory_ids: Collection[str]) -> None:
    with database.use():
        for some in _in_parts(memory_ids):
            RecalledMemory.objects.filter(memory_id__in=some).delete()
            # A review's note may quote the text.
            AuditEntry.objects.filter(memory_id__in=some).update(detail="")


def note_erase_of_users_own(config: Config) -> None:
    """Any repository's questions may quote the text, and most of them are not open now."""
    if config.home:
        (config.home / _LAST_ERASE).write_text(timezone.now().isoformat(), encoding="utf-8")


def follow_erases_of_users_own(database: Database, config: Config) -> None:
    """Drop the questions that were logged before the user last erased a memory of their own."""
    if not config.home or database.is_absent:
        return
    try:
        erased_at = dt.datetime.fromisoformat((config.home / _LAST_ERASE).read_text("utf-8"))
    except (OSError, ValueError):
        return
    with database.use():
        asked = Recall.objects.filter(time__lte=erased_at).exclude(question="")
        if asked.update(question="", owner=""):
            database.scrub()
            database.keep_spare()


def forget_questions(database: Database) -> None:
    """Any question may quote text that is being destroyed, so all of them go."""
    with database.use():
        Recall.objects.exclude(question="").update(question="", owner="")
        SentForm.objects.all().delete()  # Their addresses may hold a search.


def forget_project(database: Database, project: str) -> None:
    forget_questions(database)
    with database.use():
        Recall.objects.filter(project=project).delete()
