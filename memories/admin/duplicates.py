"""Pairs of memories that say nearly the same. A person decides; nothing is merged by guesswork."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from memories.admin import access, pages
from memories.admin.access import Request
from memories.admin.cards import Card
from memories.learning.lesson import origin_of
from memories.models import REVIEW
from memories.read import lookup, search
from memories.runtime.workspace import Workspace
from memories.sql import audit
from memories.types import Actor, Memory

_Pair = tuple[Memory, Memory, float]


def view(request: Request) -> HttpResponse:
    workspace, actor = request.workspace, request.auth
    apart = audit.distinct_pairs(workspace.database)
    likely = search.likely_duplicates(workspace, actor, apart)
    # Rules that stand in one file share their headings, and their author meant both.
    likely = [(a, b, n) for a, b, n in likely if set(origin_of(a)[1]).isdisjoint(origin_of(b)[1])]
    dismissed = _dismissed(workspace, actor, apart)
    shows_dismissed = request.GET.get("show") == "dismissed"
    page = pages.page_of(request, dismissed if shows_dismissed else likely, size=15)
    pairs = [(Card(workspace, one), Card(workspace, other), score) for one, other, score in page]
    context = {
        "title": _("Likely duplicates"),
        "pairs": [(score, [(one, other), (other, one)]) for one, other, score in pairs],
        "page": page,
        "likely": len(likely),
        "dismissed": len(dismissed),
        "shows_dismissed": shows_dismissed,
        "no_model": "" if workspace.models.ready() else workspace.models.notice,
    }
    return pages.render(request, "admin/duplicates.html", context)


def _dismissed(workspace: Workspace, actor: Actor, apart: frozenset[frozenset[str]]) -> list[_Pair]:
    held = lookup.by_ids(workspace, actor, {key for pair in apart for key in pair})
    served = {key: memory for key, memory in held.items() if memory.served and memory.id == key}
    ids = sorted(sorted(pair) for pair in apart if pair <= served.keys())
    return [(served[one], served[other], 0.0) for one, other in ids]


@require_POST
def dismiss(request: Request) -> HttpResponse:
    access.require(request, REVIEW)
    named = [access.memory(request, key) for key in request.POST.getlist("id")[:3]]
    pair = {memory.id: memory for memory in named}
    if len(pair) != 2:
        raise BadRequest("A pair is two memories.")
    one, other = pair.values()
    undo = "undo" in request.POST
    audit.mark_pair(request.workspace.database, request.auth, one, other, distinct=not undo)
    done = _("They are compared again.") if undo else _("Both stay, and the pair is hidden.")
    messages.success(request, done)
    return pages.back(request, reverse("admin:duplicates"))
