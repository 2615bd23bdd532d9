"""The list of memories, from the catalog: the mirror is every checkout's, and this is one's."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Final

from django.contrib.admin.views.main import ORDER_VAR, ChangeList
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from memories import limits
from memories.admin import access, detail, editing, labels
from memories.admin.cards import Card, learned_from
from memories.admin.lists import DateFilter, Listing, ValueFilter
from memories.checks.check import has_check
from memories.errors import InvalidInput
from memories.index.catalog import Group, GroupFilter
from memories.read import lookup, search
from memories.rules.names import fold
from memories.runtime.workspace import workspace_of
from memories.types import STATUSES, Memory

_MOST_HITS: Final = 100
_EVERY_HIT: Final = 10**9
_DELETED: Final = "deleted"
_TRAITS: Final[dict[str, Callable[[Memory], object]]] = {
    "pinned": lambda memory: memory.pinned,
    "learned": learned_from,
    "check": lambda memory: has_check(memory.head),
}


class ProjectFilter(ValueFilter):
    title = _("project")
    parameter_name = "project"

    def values(self, request: HttpRequest, model_admin: Any) -> Sequence[str]:
        admits = lookup.within(access.reader(request), statuses=STATUSES)
        with workspace_of(request).catalog() as catalog:
            return sorted({group.project for group in catalog.counts(admits)})


def _choice(name: str, title: Any, choices: dict[str, Any]) -> type[ValueFilter]:
    options = {"parameter_name": name, "title": title, "labels": choices}
    return type("Choice", (ValueFilter,), options | {"values": lambda *_: list(choices)})


_FILTERS: Final = (
    ProjectFilter,
    _choice("type", _("type"), labels.TYPES),
    _choice("status", _("status"), labels.STATUSES | {_DELETED: _("Deleted")}),
    _choice(
        "only",
        _("only"),
        {"pinned": _("Pinned"), "learned": _("Learned"), "check": _("Has a check")},
    ),
    DateFilter,
)


class MemoryList(ChangeList):
    """Django draws the filters, the columns and the pages. No query is made."""

    hits: dict[str, search.Hit]
    notices: list[str]

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> Any:
        self.filter_specs, self.has_filters, _, _, self.has_active_filters = self.get_filters(
            request
        )
        self.hits, self.notices = {}, []
        query = self.query.strip()
        try:
            found = self._searched(request, query) if query else self._listed(request)
        except InvalidInput as error:
            too_long = gettext("A search has at most %(most)d characters. Shorten it.")
            self.notices.append(
                too_long % {"most": limits.QUERY_CHARACTERS}
                if len(query) > limits.QUERY_CHARACTERS
                else str(error)
            )
            return []
        if ORDER_VAR in self.params:
            columns = dict(enumerate(self.list_display))
            for column, way in reversed(self.get_ordering_field_columns().items()):
                if column in columns:
                    found.sort(key=_by(str(columns[column])), reverse=way == "desc")
        return found

    def get_results(self, request: HttpRequest) -> None:
        self.paginator = Paginator(self.queryset, self.list_per_page)
        page = self.paginator.get_page(self.page_num)
        self.result_list, self.page_num = page.object_list, page.number
        self.result_count, self.multi_page = self.paginator.count, page.has_other_pages()
        self.can_show_all = False

    def _admits(self, request: HttpRequest) -> GroupFilter:
        visible = lookup.within(access.reader(request), statuses=STATUSES)
        wanted = [(k, v) for k in ("project", "type", "status") if (v := request.GET.get(k))]
        wanted = [pair for pair in wanted if pair != ("status", _DELETED)]
        return lambda group: visible(group) and all(getattr(group, k) == v for k, v in wanted)

    def _narrowed(self, request: HttpRequest, memories: Iterable[Memory]) -> list[Memory]:
        """By the filters that a group cannot answer."""
        if first := DateFilter.first_day(request.GET.get(DateFilter.parameter_name, "")):
            memories = (memory for memory in memories if memory.head.date >= first)
        return list(filter(_TRAITS.get(request.GET.get("only", "")), memories))

    def _listed(self, request: HttpRequest) -> list[Memory]:
        admits = self._admits(request)
        with workspace_of(request).catalog() as catalog:
            if request.GET.get("status") != _DELETED:
                return self._narrowed(request, catalog.newest(admits))
            deleted = [m for m in catalog.records() if m.head.deleted and admits(Group.of(m))]
        deleted.sort(key=lambda memory: (memory.head.date, memory.head.time), reverse=True)
        return self._narrowed(request, (m for m in deleted if not (m.head.erased or m.merged_into)))

    def _searched(self, request: HttpRequest, query: str) -> list[Memory]:
        # The index knows only groups, and a filter must apply before the best are cut.
        most = _EVERY_HIT if {"days", "only"} & request.GET.keys() else _MOST_HITS + 1
        workspace, actor = workspace_of(request), access.reader(request)
        project = request.GET.get("project")
        found = search.find(
            workspace, actor, query, self._admits(request), most, project, deleted=True
        )
        if found.exact:
            return [] if found.exact.head.erased else [found.exact]
        if request.GET.get("status") == _DELETED:
            self.notices.append(gettext("Deleted memories are searched by title only."))
            wanted = fold(query)
            return [
                memory
                for memory in self._listed(request)
                if wanted in fold(memory.head.title) or wanted == fold(memory.head.topic_key)
            ]
        self.hits = {hit.memory.id: hit for hit in found.hits if hit.memory.exists}
        memories = self._narrowed(request, (hit.memory for hit in self.hits.values()))
        if found.notice:
            self.notices.append(_fallback_notice(found))
        if len(memories) > _MOST_HITS:
            cut = gettext("These are the best %(most)d. Add words or filters to narrow them.")
            self.notices.append(cut % {"most": _MOST_HITS})
        return memories[:_MOST_HITS]


def _by(column: str) -> Callable[[Memory], str]:
    return lambda memory: str(getattr(memory.head, column)).casefold()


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
    list_filter = _FILTERS
    ordering = ("-date",)
    search_fields = ("title",)  # Only so that Django draws the box.

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return MemoryList

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[Row]:
        assert isinstance(listing, MemoryList)
        workspace, memories = workspace_of(request), listing.result_list
        workspace.assess(memory.head for memory in memories)  # Asks git once for all.
        return [Row(Card(workspace, memory), listing.hits.get(memory.id)) for memory in memories]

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
