"""One memory, and its history."""

from typing import Final

from django.core.paginator import Paginator
from django.http import HttpResponse

from memories.admin import access, cards, diffs, pages
from memories.admin.access import Request
from memories.read import lookup, usage
from memories.read.lookup import Past
from memories.types import Memory, Revision
from memories.write.review import reads_alike

_REVISIONS_A_PAGE: Final = 20


def view(request: Request, memory_id: str) -> HttpResponse:
    workspace, memory = request.workspace, access.memory(request, memory_id)
    related = lookup.by_ids(workspace, request.auth, request.GET.getlist("related")).values()
    use, ways = usage.of_memory(workspace, memory)
    context = {
        "use": use,
        "ways": ways,
        "is_logged": workspace.config.logs_usage,
        "title": memory.head.title,
        "card": cards.of(request, [memory])[0],
        "related": [other for other in related if other.exists],
    }
    return pages.render(request, "admin/memory/detail.html", context)


def history(request: Request, memory_id: str) -> HttpResponse:
    memory = access.memory(request, memory_id)
    every = lookup.history(request.workspace, memory)
    page = Paginator(every[::-1], _REVISIONS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "title": memory.head.title,
        "card": cards.Card(request.workspace, memory),
        "page": page,
        "steps": [_step(memory, past, every) for past in page],
    }
    return pages.render(request, "admin/memory/history.html", context)


def _step(memory: Memory, past: Past, every: list[Past]) -> tuple[Past, list[diffs.Change], bool]:
    """With what it changed, and whether its text can be restored."""
    changes = diffs.between(_before(memory, past, every), past.revision)
    differs = not reads_alike(past.revision, memory.head)
    return past, changes, bool(changes and past.revision.content and differs)


def _before(memory: Memory, past: Past, every: list[Past]) -> Revision | None:
    """With files, the revision that is numbered before it may be another branch's."""
    earlier = next((p.revision for p in every if past.number and p.number == past.number - 1), None)
    parent = next((p.revision for p in every if p.revision.id in past.revision.parents[:1]), None)
    return (parent or earlier) if memory.file else (earlier or parent)
