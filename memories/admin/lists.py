"""Django's change list, made read-only and drawn with a template for each row."""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from django.contrib import admin
from django.contrib.admin.templatetags.admin_list import result_headers
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

_PERIODS = {
    "1": _("Today"),
    "7": _("Last 7 days"),
    "30": _("Last 30 days"),
    "90": _("Last 90 days"),
    "365": _("Last 12 months"),
}


class Listing(admin.ModelAdmin):  # type: ignore[type-arg]
    """None of Django's editing views: they run in an SQL transaction, and log titles."""

    change_list_template = "admin/listing.html"
    row_template: ClassVar[str]
    actions = None
    list_per_page = 50
    list_max_show_all = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def rows(self, request: HttpRequest, listing: ChangeList) -> Iterable[object]:
        """What the row template gets for this page's objects."""
        return list(listing.result_list)

    def route(self, pattern: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
        prefix = f"{self.opts.app_label}_{self.opts.model_name}"
        return path(pattern, self.admin_site.admin_view(view), name=f"{prefix}_{name}")

    def get_urls(self) -> list[URLPattern]:
        return [self.route("", self.changelist_view, "changelist")]

    def changelist_view(
        self, request: HttpRequest, extra_context: dict[str, Any] | None = None
    ) -> HttpResponse:
        response = super().changelist_view(request, extra_context)
        context = response.context_data if isinstance(response, TemplateResponse) else None
        if context and "cl" in context:
            context["title"] = capfirst(self.opts.verbose_name_plural)
            context["headers"] = list(result_headers(context["cl"]))
            context["rows"] = self.rows(request, context["cl"])
            context["row_template"] = self.row_template
        return response

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would let an address filter by any column, such as a token's hash."""
        return any(lookup == getattr(spec, "parameter_name", None) for spec in self.list_filter)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ValueFilter(admin.SimpleListFilter):
    """By the field that `parameter_name` names. It offers only values that the user may see."""

    parameter_name: str
    labels: ClassVar[Mapping[str, Any]] = {}

    def values(self, request: HttpRequest, model_admin: Any) -> Sequence[str]:
        column = model_admin.get_queryset(request).order_by().values_list(self.parameter_name)
        return sorted(value for (value,) in column.distinct() if value)

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        values = [*self.values(request, model_admin), self.value()]
        return [(value, self.labels.get(value, value)) for value in dict.fromkeys(values) if value]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        if not (value := self.value()):
            return queryset
        return queryset.none() if "\0" in value else queryset.filter(**{self.parameter_name: value})


def by_value(field: str, title: Any, labels: Mapping[str, Any] | None = None) -> type[ValueFilter]:
    options = {"parameter_name": field, "title": title, "labels": labels or {}}
    return type("ByValue", (ValueFilter,), options)


class DateFilter(admin.SimpleListFilter):
    title = _("date")
    parameter_name = "days"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(_PERIODS.items())

    @staticmethod
    def first_day(days: str) -> dt.date | None:
        return timezone.localdate() - dt.timedelta(days=int(days) - 1) if days in _PERIODS else None

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        first = self.first_day(self.value() or "")
        return queryset.filter(time__date__gte=first) if first else queryset
