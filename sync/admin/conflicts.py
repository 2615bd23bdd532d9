"""Open conflicts, side by side: keep one side or both, or merge the two by hand."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from memories.admin import access, diffs, labels, pages
from memories.admin.access import Request
from memories.admin.forms import TextForm
from memories.admin.lists import Listing
from memories.errors import Collision, InvalidInput, NotFound, StaleRevision, Unavailable, fit_for
from memories.models import REVIEW
from sync.merge.conflict import Conflict
from sync.operations import resolving

_COLUMNS = ("local.title", "local.type", "local.project", "incoming.author", "incoming.time")
_MOVED = _("One side changed after you saw it, so nothing was settled. Compare them again.")


def every(request: Request) -> list[Conflict]:
    return resolving.open_conflicts(request.workspace, request.auth)


def view(request: Request) -> HttpResponse:
    listing = Listing(request, _COLUMNS, "-4")
    found = listing.narrow(every(request), {"local.project": {}, "local.type": labels.TYPES})
    return listing.render(_("conflicts"), "admin/sync/conflicts.html", found)


def settle(request: Request, conflict_id: str) -> HttpResponse:
    workspace, actor = request.workspace, request.auth
    if request.method != "POST":
        try:
            return _page(request, resolving.get(workspace, actor, conflict_id), None)
        except NotFound:
            context = {"title": _("This conflict is no longer open")}
            return pages.render(request, "admin/sync/settled.html", context, 404)
    access.require(request, REVIEW)
    seen = pages.revision_seen(request.POST.get("revision", ""))
    form = None if "keep" in request.POST else TextForm(request.POST)
    try:
        if form and not form.is_valid():
            return _page(request, resolving.get(workspace, actor, conflict_id), form, seen)
        given = form.cleaned_data if form else {"keep": request.POST["keep"]}
        resolved = resolving.resolve(workspace, actor, conflict_id, expected_revision=seen, **given)
    except (StaleRevision, NotFound):
        return _overtaken(request, form)
    except (InvalidInput, Collision, Unavailable) as error:
        if form:
            form.refuse(error, actor)
        else:
            messages.error(request, labels.told(fit_for(actor, error)))
        return _page(request, resolving.get(workspace, actor, conflict_id), form, seen)
    messages.success(request, _("Settled. The next sync shares it with the team."))
    pages.warn(request, pages.warnings(resolved.redacted, resolved.notices))
    return redirect(pages.memory_url(resolved.memory.id))


def _overtaken(request: Request, typed: TextForm | None) -> HttpResponse:
    """Show what there is to settle now. Whatever was typed stays on the page."""
    for conflict in every(request):
        if conflict.memory.id == request.POST.get("memory"):
            messages.warning(request, _MOVED)
            return _page(request, conflict, typed, status=409)
    context = {"title": _("Somebody has settled this conflict"), "form": typed}
    return pages.render(request, "admin/sync/settled.html", context, 409)


def _page(
    request: Request, conflict: Conflict, typed: TextForm | None, seen: int = 0, status: int = 200
) -> HttpResponse:
    local, incoming = conflict.local, conflict.incoming
    left, right = diffs.sides(local.content, incoming.content)
    start = incoming if local.deleted else local
    context: dict[str, Any] = {
        "title": local.title or incoming.title,
        "conflict": conflict,
        "sides": [("local", local, left), ("incoming", incoming, right)],
        "revision": seen or conflict.memory.number,
        "form": typed or TextForm(initial={"title": start.title, "content": start.content}),
    }
    return pages.render(request, "admin/sync/conflict.html", context, status)
