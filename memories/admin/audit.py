"""The audit trail. Titles are looked up as it is shown: it stores none."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from memories.admin import access, labels
from memories.admin.lists import Listing, TimeFilter, by_value
from memories.models import AuditEntry
from memories.read import lookup
from memories.runtime.workspace import Workspace, workspace_of
from memories.sql import visibility
from memories.types import Actor, Memory


@dataclass(frozen=True)
class Event:
    entry: AuditEntry
    deed: str
    note: str
    memory: Memory | None


def events(workspace: Workspace, actor: Actor, entries: Iterable[AuditEntry]) -> list[Event]:
    entries = list(entries)
    memories = lookup.by_ids(
        workspace, actor, {entry.memory_id for entry in entries if entry.memory_id}
    )
    return [_event(entry, memories.get(entry.memory_id)) for entry in entries]


def _event(entry: AuditEntry, memory: Memory | None) -> Event:
    status, note = "", entry.detail
    if entry.memory_id:
        status, _colon, note = entry.detail.partition(": ")
    shown = memory if memory and not memory.head.erased else None
    return Event(entry, labels.deed(entry.action, status), note, shown)


class AuditAdmin(Listing):
    row_template = "admin/rows/audit.html"
    list_display = ("time", "actor", "action", "project", "door")
    list_filter = (
        by_value("action", _("action"), labels.ACTIONS),
        by_value("actor", _("who")),
        by_value("door", _("door")),
        by_value("project", _("project")),
        TimeFilter,
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[AuditEntry]:
        return visibility.audit_entries(access.reader(request))

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[Event]:
        return events(workspace_of(request), access.reader(request), listing.result_list)
