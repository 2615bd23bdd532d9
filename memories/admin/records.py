"""The list of memories: the mirror filters and sorts it, and the real search ranks it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final

from django.contrib.admin.views.main import ORDER_VAR, ChangeList
from django.db.models import Case, QuerySet, When
from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memories import limits
from memories.admin import access, detail, editing, labels
from memories.admin.cards import Card
from memories.admin.lists import DateFilter, Listing, ValueFilter
from memories.errors import InvalidInput
from memories.index.catalog import Group
from memories.models import MemoryRecord
from memories.read import lookup, search
from memories.rules.names import fold
from memories.runtime.workspace import workspace_of
from memories.sql import visibility
from memories.types import STATUSES, TYPES

_MOST_HITS: Final = 100
_EVERY_HIT: Final = 10**9
_DELETED: Final = "deleted"


class ProjectFilter(ValueFilter):
    title = _("project")
    parameter_name = "project"

    def values(self, request: HttpRequest, model_admin: Any) -> Sequence[str]:
        admits = lookup.within(access.reader(request), statuses=STATUSES)
        with workspace_of(request).catalog() as catalog:
            return sorted({group.project for group in catalog.counts(admits)})


class TypeFilter(ValueFilter):
    title = _("type")
    parameter_name = "type"
    labels = labels.TYPES

    def values(self, request: HttpRequest, model_admin: Any) -> Sequence[str]:
        return TYPES


class StatusFilter(ValueFilter):
    """Deleted memories are listed only when asked for."""

    title = _("status")
    parameter_name = "status"
    labels = labels.STATUSES | {_DELETED: _("Deleted")}

    def values(self, request: HttpRequest, model_admin: Any) -> Sequence[str]:
        return (*STATUSES, _DELETED)

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if self.value() == _DELETED:
            return queryset.filter(deleted=True, erased=False)
        return super().queryset(request, queryset.filter(deleted=False))


class SearchedList(ChangeList):
    hits: dict[str, search.Hit]
    notices: list[str]

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        records: QuerySet[MemoryRecord] = super().get_queryset(request, exclude_parameters)
        self.hits, self.notices = {}, []
        query = self.query.strip()
        if not query:
            return records
        try:
            return self._searched(request, records, query)
        except InvalidInput as error:
            too_long = gettext("A search has at most %(most)d characters. Shorten it.")
            self.notices.append(
                too_long % {"most": limits.QUERY_CHARACTERS}
                if len(query) > limits.QUERY_CHARACTERS
                else str(error)
            )
            return records.none()

    def _searched(
        self, request: HttpRequest, records: QuerySet[MemoryRecord], query: str
    ) -> QuerySet[MemoryRecord]:
        found = self._found(request, query)
        if found.exact:
            return self.root_queryset.filter(id=found.exact.id, erased=False).order_by("id")
        if request.GET.get("status") == _DELETED:
            self.notices.append(gettext("Deleted memories are searched by title only."))
            wanted = fold(query)  # SQLite folds the case of ASCII alone, and no accents.
            named = records.values_list("id", "title", "topic_key")
            ids = [
                key for key, title, topic in named if wanted in fold(title) or wanted == fold(topic)
            ]
            return records.filter(id__in=ids)
        self.hits = {hit.memory.id: hit for hit in self._listed(request, records, found)}
        records = records.filter(id__in=self.hits)
        if ORDER_VAR in self.params or not self.hits:
            return records
        return records.order_by(Case(*(When(id=key, then=n) for n, key in enumerate(self.hits))))

    def _found(self, request: HttpRequest, query: str) -> search.Results:
        actor = access.reader(request)
        visible = lookup.within(actor, statuses=STATUSES)
        wanted = {k: v for k in ("project", "type", "status") if (v := request.GET.get(k))}

        def admits(group: Group) -> bool:
            return visible(group) and all(getattr(group, k) == v for k, v in wanted.items())

        # The index knows no dates, and a filter must apply before the best are cut.
        most = _EVERY_HIT if DateFilter.parameter_name in request.GET else _MOST_HITS + 1
        workspace, project = workspace_of(request), wanted.get("project")
        return search.find(workspace, actor, query, admits, most, project, deleted=True)

    def _listed(
        self, request: HttpRequest, records: QuerySet[MemoryRecord], found: search.Results
    ) -> list[search.Hit]:
        hits = found.hits
        if DateFilter.parameter_name in request.GET:
            dated = set(records.values_list("id", flat=True))
            hits = [hit for hit in hits if hit.memory.id in dated]
        if found.notice:
            self.notices.append(_fallback_notice(found))
        if len(hits) > _MOST_HITS:
            cut = gettext("These are the best %(most)d. Add words or filters to narrow them.")
            self.notices.append(cut % {"most": _MOST_HITS})
        return hits[:_MOST_HITS]


def _fallback_notice(found: search.Results) -> str:
    if found.mode == search.HYBRID:
        return gettext("Some memories are found by their words alone until their vectors are made.")
    if found.mode == search.SUBSTRING:
        return gettext("Only exact text is found: the index is unusable. Run “aimemory doctor”.")
    return gettext("Searched by words only, not by meaning. “aimemory doctor” says why.")


@dataclass(frozen=True)
class Row:
    card: Card
    hit: search.Hit | None


class MemoryAdmin(Listing):
    change_list_template = "admin/memory/list.html"
    row_template = "admin/rows/memory.html"
    list_display = ("title", "type", "status", "project", "date")
    list_filter = (ProjectFilter, TypeFilter, StatusFilter, DateFilter)
    ordering = ("-date", "-changed_at", "-id")
    search_fields = ("title",)  # Only so that Django draws the box.

    def get_queryset(self, request: HttpRequest) -> QuerySet[MemoryRecord]:
        return visibility.memory_records(access.reader(request))

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return SearchedList

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Any], search_term: str
    ) -> tuple[QuerySet[Any], bool]:
        return queryset, False

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[Row]:
        assert isinstance(listing, SearchedList)
        ids = [record.id for record in listing.result_list]
        memories = lookup.by_ids(workspace_of(request), access.reader(request), ids)
        workspace_of(request).assess(m.head for m in memories.values())  # Asks git once for all.
        return [
            Row(Card(workspace_of(request), memories[key]), listing.hits.get(key))
            for key in ids
            if key in memories
        ]

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            self.route("add/", editing.add, "add"),
            self.route("preview/", editing.preview, "preview"),
            self.route("<memory_id>/", detail.view, "detail"),
            self.route("<memory_id>/history/", detail.history, "history"),
            self.route("<memory_id>/change/", editing.change, "change"),
            self.route("<memory_id>/delete/", editing.delete, "delete"),
            self.route("<memory_id>/undelete/", editing.undelete, "undelete"),
            self.route("<memory_id>/pin/", editing.pin, "pin"),
            self.route("<memory_id>/restore/", editing.restore, "restore"),
        ]
