"""Filters and tags of the admin's templates."""

import datetime as dt

from django.template import Library, RequestContext
from django.urls import reverse
from django.utils import formats, timezone
from django.utils.html import format_html
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from memories.admin import access, labels, markdown, pages
from memories.read import checks
from memories.runtime.workspace import workspace_of
from memories.types import GIT, Memory, Revision

register = Library()
register.filter("markdown", markdown.render)
register.filter("deed", labels.deed)
register.filter("plain", markdown.plain)


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"/></svg>', name)


@register.filter
def type_badge(name: str) -> str:
    return format_html('<span class="type {}">{}</span>', name, labels.TYPES.get(name, name))


@register.filter
def status_badge(name: str) -> str:
    return format_html('<span class="badge {}">{}</span>', name, labels.STATUSES.get(name, name))


@register.filter
def guidance(revision: Revision) -> list[tuple[object, list[str]]]:
    """The label and the values of each field that is filled in."""
    filled = ((name, text) for name, text in labels.guidance(revision).items() if text)
    return [(labels.GUIDANCE[name], text.split("\n")) for name, text in filled]


@register.filter
def door(name: str) -> str:
    return _("through git") if name == GIT else name


@register.filter
def label(value: str, table: str) -> object:
    return getattr(labels, table).get(value, value)


@register.filter
def bars(counts: dict[object, int]) -> list[tuple[object, int, int]]:
    """Each key and its count, with its bar's length as a percentage of the longest."""
    longest = max([1, *counts.values()])
    return [(key, n, max(2, n * 100 // longest) if n else 0) for key, n in counts.items()]


@register.filter
def short_count(count: int) -> str:
    """At most four characters, which fit above a bar on a phone."""
    if count < 1000:
        return str(count)
    return f"{formats.number_format(count / 1000, 1 if count < 10_000 else 0)}k"


@register.filter
def ago(time: dt.datetime) -> str:
    recent = timezone.now() - time < dt.timedelta(minutes=1)
    text = _("just now") if recent else _("%(span)s ago") % {"span": timesince(time, depth=1)}
    local = timezone.localtime(time)
    exact = f"{formats.date_format(local, 'DATETIME_FORMAT')} {local.tzname()}"
    return format_html('<time datetime="{}" title="{}">{}</time>', time.isoformat(), exact, text)


@register.simple_tag
def memory_link(memory: Memory) -> str:
    # A teammate's deletion arrives with no text if the text was never shared.
    name = markdown.plain(memory.head.title or memory.file_name)
    return format_html('<a href="{}">{}</a>', pages.memory_url(memory.id), name)


@register.inclusion_tag("admin/parts/matches.html", takes_context=True)
def matches_today(context: RequestContext, head: Revision, seconds: float) -> dict[str, object]:
    workspace, asker = workspace_of(context.request), access.of(context.request)
    found = asker.review and checks.matching_today(workspace, asker.actor, head, seconds)
    return {"matches": found}


@register.inclusion_tag("admin/parts/section.html", takes_context=True)
def section(
    context: RequestContext, name: str, symbol: str, label: str, count: int = 0, also: str = ""
) -> dict[str, object]:
    """A link of the navigation. It is current for its own address and for those beneath it."""
    path = context.request.path
    urls = [reverse(f"admin:{each}") for each in (name, also) if each]
    current = path == urls[0] if name == "index" else path.startswith(tuple(urls))
    link = {"name": name, "url": urls[0], "current": current}
    return link | {"symbol": symbol, "label": label, "count": count}
