"""One memory, and its history."""

from dataclasses import dataclass
from typing import Final

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from memories.admin import access, cards, diffs, labels, pages
from memories.read import lookup, usage
from memories.read.lookup import Past
from memories.runtime.workspace import workspace_of
from memories.types import Memory, Revision
from memories.write.review import reads_alike

_REVISIONS_A_PAGE: Final = 20


def view(request: HttpRequest, memory_id: str) -> HttpResponse:
    actor, memory = access.reader(request), access.memory(request, memory_id)
    related = lookup.by_ids(workspace_of(request), actor, request.GET.getlist("related")).values()
    use, ways = usage.of_memory(workspace_of(request), memory)
    context = {
        "use": use,
        "ways": ways,
        "is_logged": workspace_of(request).config.logs_usage,
        "title": memory.head.title,
        "card": cards.of(workspace_of(request), actor, [memory])[0],
        "related": [other for other in related if other.exists],
    }
    return pages.render(request, "admin/memory/detail.html", context)


@dataclass(frozen=True)
class Step:
    number: int | None
    revision: Revision
    deed: str
    changes: list[diffs.Change]
    restorable: bool


def history(request: HttpRequest, memory_id: str) -> HttpResponse:
    memory = access.memory(request, memory_id)
    every = lookup.history(workspace_of(request), memory)
    page = Paginator(every[::-1], _REVISIONS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "title": memory.head.title,
        "card": cards.Card(workspace_of(request), memory),
        "page": page,
        "steps": [_step(memory, past, every) for past in page],
    }
    return pages.render(request, "admin/memory/history.html", context)


def _step(memory: Memory, past: Past, every: list[Past]) -> Step:
    revision = past.revision
    changes = diffs.between(_before(memory, past, every), revision)
    differs = not reads_alike(revision, memory.head)
    deed = labels.deed(revision.action, revision.status)
    return Step(
        past.number, revision, deed, changes, bool(changes and revision.content and differs)
    )


def _before(memory: Memory, past: Past, every: list[Past]) -> Revision | None:
    """With files, the revision that is numbered before it may be another branch's."""
    earlier = next((p.revision for p in every if past.number and p.number == past.number - 1), None)
    parent = next((p.revision for p in every if p.revision.id in past.revision.parents[:1]), None)
    return (parent or earlier) if memory.file else (earlier or parent)
