"""What waits for a person: the team's proposed memories, and those whose code has changed."""

import time
from dataclasses import dataclass
from typing import Any, Final

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from memories.admin import access, cards, pages, places
from memories.index.catalog import Group, GroupFilter
from memories.read import lookup, usage
from memories.runtime.workspace import Workspace, workspace_of
from memories.types import APPROVED, DURABLE_TYPES, PROPOSED, SERVED_STATUSES, Actor, Memory

_MOST_CHECKED_ON_EVERY_PAGE: Final = 200
_COUNT_SECONDS: Final = 60
_TABS: Final = {
    "all": pgettext_lazy("memories", "All"),
    "proposed": pgettext_lazy("memories", "Proposed"),
    "stale": pgettext_lazy("memories", "Stale"),
}


@dataclass(frozen=True)
class Queue:
    """What is likely wrong comes first. Then by type, and by age."""

    every: list[Memory]
    proposed: list[Memory]
    stale: list[Memory]
    wrong: frozenset[str] = frozenset()  # The ids of those that are likely wrong.


def _shared(actor: Actor, statuses: tuple[str, ...]) -> GroupFilter:
    visible = lookup.within(actor, statuses=statuses)
    return lambda group: (
        group.type in DURABLE_TYPES and not (group.personal or group.learned) and visible(group)
    )


def count_proposed(workspace: Workspace, actor: Actor) -> int:
    with workspace.catalog() as catalog:
        return catalog.counts(_shared(actor, (PROPOSED,))).total()


def count_waiting(workspace: Workspace, actor: Actor) -> int:
    """For the navigation. With many anchors, it goes by a check of the code up to a minute old."""
    with workspace.catalog() as catalog:
        tied = list(catalog.tied_to_files())
    admits = _shared(actor, (APPROVED,))
    heads = [m.head for m in tied if m.head.files and admits(Group.of(m))]
    checked_at, stale = workspace.store.cache.get(_last_check(workspace, actor), (0.0, None))
    is_old = stale is None or time.monotonic() - checked_at > _COUNT_SECONDS
    if is_old or len(heads) <= _MOST_CHECKED_ON_EVERY_PAGE:
        assessed = zip(heads, workspace.assess(heads), strict=True)
        stale = {head.id for head, standing in assessed if standing.stale}
        workspace.store.cache[_last_check(workspace, actor)] = time.monotonic(), stale
    return count_proposed(workspace, actor) + sum(head.id in stale for head in heads)


def _last_check(workspace: Workspace, actor: Actor) -> tuple[object, ...]:
    return "stale revisions", workspace.config.workspace, actor.projects


def waiting(workspace: Workspace, actor: Actor) -> Queue:
    with workspace.catalog() as catalog:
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
    every.sort(key=lambda memory: places.place(memory, wrong=memory.id in wrong))
    stale_heads = {memory.head.id for memory in every if memory.id in stale}
    workspace.store.cache[_last_check(workspace, actor)] = time.monotonic(), stale_heads
    proposed = [memory for memory in every if memory.head.status == PROPOSED]
    return Queue(
        every, proposed, [memory for memory in every if memory.id in stale], frozenset(wrong)
    )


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
    by_use = request.GET.get("sort") == "use"
    uses = usage.by_memory(workspace_of(request), actor) if by_use else {}
    recalls = {m.id: uses[m.id].recalls if m.id in uses else 0 for m in lists[shown]}
    by_place = {
        places.place(memory, wrong=memory.id in queue.wrong, recalls=recalls[memory.id]): memory
        for memory in lists[shown]
    }
    page = places.page(by_place, request.GET)
    shown_cards = cards.of(workspace_of(request), actor, page.memories)
    cards.prefetch_code(workspace_of(request), shown_cards)
    context: dict[str, Any] = {
        "title": _("Review queue"),
        "tabs": [(key, label, len(lists[key])) for key, label in _TABS.items()],
        "shown": shown,
        "project": project,
        "projects": sorted({memory.head.project for memory in queue.every}),
        "page": page,
        "by_use": by_use,
        "cards": [
            (card, place, recalls[card.memory.id] if by_use else None)
            for card, place in zip(shown_cards, page.places, strict=True)
        ],
    }
    return pages.render(request, "admin/review_queue.html", context)
