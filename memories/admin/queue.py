"""What waits for a person: the team's proposed memories, and those whose code has changed."""

from dataclasses import dataclass
from typing import Any, Final

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from memories.admin import access, cards, pages
from memories.index.catalog import GroupFilter
from memories.read import lookup
from memories.runtime.workspace import Workspace, workspace_of
from memories.types import DURABLE_TYPES, PROPOSED, SERVED_STATUSES, Actor, Memory

_PAGE_SIZE: Final = 25
_TABS: Final = {
    "all": pgettext_lazy("memories", "All"),
    "proposed": pgettext_lazy("memories", "Proposed"),
    "stale": pgettext_lazy("memories", "Stale"),
}


@dataclass(frozen=True)
class Queue:
    """What is likely wrong comes first, then each type, and in it what has waited longest."""

    every: list[Memory]
    proposed: list[Memory]
    stale: list[Memory]


def _shared(actor: Actor, statuses: tuple[str, ...]) -> GroupFilter:
    visible = lookup.within(actor, statuses=statuses)
    return lambda group: (
        group.type in DURABLE_TYPES
        and not (group.personal or group.from_history)
        and visible(group)
    )


def count_proposed(workspace: Workspace, actor: Actor) -> int:
    with workspace.store.catalog() as catalog:
        return catalog.counts(_shared(actor, (PROPOSED,))).total()


def waiting(workspace: Workspace, actor: Actor) -> Queue:
    with workspace.store.catalog() as catalog:
        served = list(catalog.newest(_shared(actor, SERVED_STATUSES)))
    anchored = [memory for memory in served if memory.head.files]
    found = dict(
        zip((m.id for m in anchored), workspace.assess(m.head for m in anchored), strict=True)
    )
    edits = [(memory.id, memory.approved) for memory in served if memory.approved]
    behind = zip(edits, workspace.assess(approved for _id, approved in edits), strict=True)
    stale = {key for key, standing in found.items() if standing.stale}
    wrong = {key for key in stale if found[key].likely_wrong}
    stale |= {key for (key, _approved), standing in behind if standing.stale}
    every = [m for m in served if m.head.status == PROPOSED or m.id in stale]
    every.sort(key=lambda m: (m.id not in wrong, DURABLE_TYPES.index(m.head.type), m.head.time))
    proposed = [memory for memory in every if memory.head.status == PROPOSED]
    return Queue(every, proposed, [memory for memory in every if memory.id in stale])


def tabs(queue: Queue, project: str) -> dict[str, list[Memory]]:
    return {
        key: [memory for memory in memories if project in ("", memory.head.project)]
        for key, memories in zip(_TABS, (queue.every, queue.proposed, queue.stale), strict=True)
    }


def view(request: HttpRequest) -> HttpResponse:
    actor, project = access.reader(request), request.GET.get("project", "")
    queue = waiting(workspace_of(request), actor)
    lists = tabs(queue, project)
    shown = request.GET["show"] if request.GET.get("show") in lists else "all"
    page = Paginator(lists[shown], _PAGE_SIZE).get_page(request.GET.get("page"))
    shown_cards = cards.of(workspace_of(request), actor, list(page))
    cards.prefetch_code(workspace_of(request), shown_cards)
    context: dict[str, Any] = {
        "title": _("Review queue"),
        "tabs": [(key, label, len(lists[key])) for key, label in _TABS.items()],
        "shown": shown,
        "project": project,
        "projects": sorted({memory.head.project for memory in queue.every}),
        "page": page,
        "cards": shown_cards,
    }
    return pages.render(request, "admin/review_queue.html", context)
