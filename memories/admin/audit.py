"""The audit trail. Titles are looked up as it is shown: it stores none."""

import datetime as dt
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Final

from django.contrib import admin
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.core.exceptions import BadRequest
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memories.admin import access, labels, spreadsheets
from memories.admin.lists import DateFilter, Listing, ValueFilter, by_value
from memories.models import AuditEntry
from memories.read import lookup
from memories.runtime.workspace import Workspace, workspace_of
from memories.sql import audit, visibility
from memories.types import STATUSES, Actor, Memory

_COLUMNS: Final = (
    *("time", "who", "door", "action", "status", "note", "project", "title", "fileName"),
    *("revision", "imported by", "imported at"),
)
_SPELLINGS: Final = {"a": "áà", "e": "éè", "i": "í", "o": "óò", "u": "úü", "n": "ñ", "c": "ç"}
_MOST_WORDS: Final = 12


@dataclass(frozen=True)
class Event:
    entry: AuditEntry
    deed: str
    note: str
    memory: Memory | None
    status: str = ""
    other_memory: Memory | None = None


def events(workspace: Workspace, actor: Actor, entries: Iterable[AuditEntry]) -> list[Event]:
    entries = list(entries)
    ids = {i for entry in entries for i in (entry.memory_id, entry.other_memory_id) if i}
    found = lookup.by_ids(workspace, actor, ids)
    shown = {key: memory for key, memory in found.items() if not memory.head.erased}
    return [_event(entry, shown) for entry in entries]


def _event(entry: AuditEntry, memories: dict[str, Memory]) -> Event:
    status, note = "", entry.detail
    if entry.memory_id:
        status, _colon, note = entry.detail.partition(": ")
    return Event(
        entry,
        labels.deed(entry.action, status),
        labels.note(entry.action, note),
        memories.get(entry.memory_id),
        status,
        memories.get(entry.other_memory_id),
    )


class ActionFilter(ValueFilter):
    """Reviews are offered all together, and by the status that they gave."""

    title = _("action")
    parameter_name = "action"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        values = [value for value, _label in super().lookups(request, model_admin)]
        values += STATUSES if "review" in values else ()
        deeds = labels.deeds()
        named = {value: deeds.get(value) or labels.deed(value) for value in values}
        return sorted(named.items(), key=lambda choice: choice[1])

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if (value := self.value()) in STATUSES:
            return queryset.filter(audit.doing(str(value)))
        return super().queryset(request, queryset)


class MemoryFilter(admin.SimpleListFilter):
    """It offers no list: a memory's page, and each entry, link to it."""

    title = _("memory")
    parameter_name = "memory"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        if not (value := self.value()):
            return []
        self.memory = lookup.by_ids(workspace_of(request), access.reader(request), [value]).get(
            value
        )
        return [(value, (self.memory and self.memory.head.title) or value)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(audit.about(self.memory)) if self.memory else queryset.none()


class AuditAdmin(Listing):
    change_list_template = "admin/audit.html"
    row_template = "admin/rows/audit.html"
    list_display = ("time", "actor", "action", "project", "door")
    list_filter = (
        MemoryFilter,
        ActionFilter,
        by_value("actor", _("who")),
        by_value("door", _("door")),
        by_value("project", _("project")),
        DateFilter,
    )
    search_fields = ("actor", "imported_by", "project", "door")

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return visibility.audit_entries(access.reader(request))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[AuditEntry], search_term: str
    ) -> tuple[QuerySet[AuditEntry], bool]:
        """Each word must be in what the entry shows, or in the title or name of its memory."""
        memories = visibility.memory_records(access.reader(request))
        words = search_term.replace("\0", " ").split()[:_MOST_WORDS]
        retitled = _titled_otherwise(workspace_of(request)) if words else {}
        for word in words:
            pattern = _however_spelt(word[:300])
            here = [key for key, title in retitled.items() if re.search(pattern, title)]
            titled = Q(title__iregex=pattern) & ~Q(id__in=retitled) | Q(id__in=here)
            ids = memories.filter(titled | Q(file_name__iregex=pattern)).values("id")
            about = Q(memory_id__in=ids) | Q(other_memory_id__in=ids)
            shown = _any_of(self.search_fields, pattern) | _in_deed(pattern) | _in_note(pattern)
            queryset = queryset.filter(about | shown)
        return queryset, False

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[Event]:
        return events(workspace_of(request), access.reader(request), listing.result_list)

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("export/", self.export, "export")]

    def export(self, request: HttpRequest) -> HttpResponse:
        """Every page of the list, with its filters and its search."""
        try:
            entries = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters as error:
            raise BadRequest from error
        found = events(workspace_of(request), access.reader(request), entries)
        return spreadsheets.download("audit-trail.csv", [_COLUMNS, *map(_cells, found)])


def _titled_otherwise(workspace: Workspace) -> dict[str, str]:
    """By id, the titles that are not the mirror's, since another checkout wrote last."""
    with workspace.catalog() as catalog, workspace.store.catalog() as stored:
        pairs = ((memory, stored.get(memory.id)) for memory in catalog.records())
        return {m.id: m.head.title for m, last in pairs if last and last.head.title != m.head.title}


def _any_of(fields: Sequence[str], pattern: str) -> Q:
    return Q(*((f"{field}__iregex", pattern) for field in fields), _connector=Q.OR)


def _in_deed(pattern: str) -> Q:
    named = [value for value, deed in labels.deeds().items() if re.search(pattern, deed)]
    return Q(*map(audit.doing, named), _connector=Q.OR)


def _in_note(pattern: str) -> Q:
    """An entry about a memory keeps that memory's status before the note, and does not show it."""
    after_status = Q(detail__iregex=f": (.|\n)*{pattern}")
    return after_status | Q(memory_id="", detail__iregex=pattern)


def _however_spelt(word: str) -> str:
    """Neither SQLite nor PostgreSQL ignores accents by itself."""
    parts = []
    for letter in unicodedata.normalize("NFC", word).lower():
        base = unicodedata.normalize("NFD", letter)[0]
        same = letter + base + _SPELLINGS.get(base, "")
        parts.append(f"[{same}{same.upper()}]" if letter.isalpha() else re.escape(letter))
    return "".join(parts)


def _cells(event: Event) -> list[object]:
    def local(time: dt.datetime | None) -> str:
        return timezone.localtime(time).isoformat(" ", "seconds") if time else ""

    entry, memory = event.entry, event.memory
    named = (memory.head.title, memory.file_name) if memory else ("", "")
    # Other entries keep the status that the memory had, which their actor did not give it.
    verdict = labels.STATUSES.get(event.status, "") if entry.action == "review" else ""
    return [
        *(local(entry.time), entry.actor, entry.door, event.deed, verdict, event.note),
        *(entry.project, *named, entry.revision, entry.imported_by, local(entry.imported_at)),
    ]
