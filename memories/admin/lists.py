"""A list with menus that filter it, columns that sort it, and pages.

Django's own needs an SQL table, and most of ours come from the catalog or from files.
"""

import datetime as dt
from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any

from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.http import urlencode
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from memories.admin import labels, pages

Items = list[Any] | QuerySet[Any]
Rows = Callable[[list[Any]], Iterable[object]]  # Makes what a template shows of one page's items.

_PAGE_SIZE = 50
_PERIODS = {
    "1": _("Today"),
    "7": _("Last 7 days"),
    "30": _("Last 30 days"),
    "90": _("Last 90 days"),
    "365": _("Last 12 months"),
}


class Listing:
    """The address holds the search `q`, the order `o`, the page `p` and each menu's choice."""

    def __init__(self, request: HttpRequest, fields: Sequence[str], order: str) -> None:
        """`order` is how the items come, written as `o` is: "1.-0" numbers two of the `fields`."""
        self.request, self.fields = request, fields
        self.query = request.GET.get("q", "").strip()
        self.menus: dict[str, tuple[Any, list[dict[str, Any]]]] = {}
        self.notices: list[object] = []
        columns = {f"{sign}{place}" for place in range(len(fields)) for sign in ("", "-")}
        asked = request.GET.get("o", "" if self.query else order)
        self._order = [column for column in asked.split(".") if column in columns]

    def choose(self, name: str, choices: Mapping[str, Any]) -> str:
        """Offer a menu of values, each with its label. Returns the one that is chosen."""
        chosen = self.request.GET.get(name, "")
        offered = {"": _("All"), **choices}
        offered.setdefault(chosen, chosen)
        links = [
            {"display": label, "selected": value == chosen, "query_string": self._link(name, value)}
            for value, label in offered.items()
        ]
        self.menus[name] = labels.FIELDS[name], links
        return chosen

    def narrow(self, items: list[Any], fields: Mapping[str, Mapping[str, Any]]) -> list[Any]:
        """Offer the values that the items have in each field, with these labels, and filter."""
        kept = items
        for field, names in fields.items():
            get, name = attrgetter(field), field.rpartition(".")[2]
            values = sorted({*map(get, items), *filter(None, self.request.GET.getlist(name))})
            if chosen := self.choose(name, {value: names.get(value, value) for value in values}):
                kept = [item for item in kept if get(item) == chosen]
        return kept

    def first_day(self) -> dt.date | None:
        """Offer a menu of periods. Returns where the chosen one starts."""
        days = self.choose("days", _PERIODS)
        return timezone.localdate() - dt.timedelta(days=int(days) - 1) if days in _PERIODS else None

    def ordered(self, items: Items) -> Items:
        """Call it after the menus: an address that names anything else is refused."""
        if self.request.GET.keys() - {"q", "o", "p", *self.menus}:
            raise BadRequest("Unknown filter.")
        if "o" not in self.request.GET:
            return items
        order = [(self.fields[abs(int(column))], column[0] == "-") for column in self._order]
        if isinstance(items, QuerySet):
            return items.order_by(*(f"-{field}" if down else field for field, down in order), "-pk")
        for field, down in reversed(order):
            items = sorted(items, key=_by(field), reverse=down)
        return items

    def headers(self) -> list[dict[str, Any]]:
        """A click on one sorts by it first, or turns its order round."""
        found = []
        for place, field in enumerate(self.fields):
            ways = {f"{place}": "ascending", f"-{place}": "descending"}
            first = f"-{place}" if f"{place}" in self._order else f"{place}"
            order = ".".join([first, *(column for column in self._order if column not in ways)])
            way = ways.get(self._order[0]) if self._order else None
            label = labels.FIELDS.get(field) or labels.FIELDS[field.rpartition(".")[2]]
            found.append({"label": label, "way": way, "link": self._link("o", order)})
        return found

    def render(self, title: Any, template: str, items: Items, rows: Rows = list) -> HttpResponse:
        page = Paginator(self.ordered(items), _PAGE_SIZE).get_page(self.request.GET.get("p"))
        context = {
            "title": capfirst(title),
            "listing": self,
            "is_narrowed": any(self.request.GET.get(name) for name in ("q", *self.menus)),
            "rows": list(rows(list(page))),
            "page": page,
            "numbers": page.paginator.get_elided_page_range(page.number),
        }
        return pages.render(self.request, template, context)

    def _link(self, name: str, value: str) -> str:
        asked = self.request.GET.dict() | {name: value, "p": ""}
        return "?" + urlencode(sorted(pair for pair in asked.items() if pair[1]))


def _by(field: str) -> Callable[[object], Any]:
    def key(item: object) -> tuple[bool, Any]:
        value = attrgetter(field)(item)
        return value is not None, value.casefold() if isinstance(value, str) else value

    return key
