"""The checkout that the admin acts on: its branch, its bad files, and what is not in it."""

from typing import Final

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from memories.admin import access, pages
from memories.admin.access import Request
from memories.errors import AIMemoryError, fit_for
from memories.models import REVIEW
from memories.serving import lost
from memories.types import Memory
from sync.reports import sharing

_LOST_A_PAGE: Final = 20


def checkout(request: Request) -> dict[str, object] | None:
    """Only where files decide what is served: elsewhere the branch changes nothing."""
    workspace, served = request.workspace, request.workspace.served
    if not sharing.applies(workspace, request.auth):
        return None
    with workspace.catalog() as catalog:
        if catalog is not served.catalog:
            return None
        found = {"problems": sorted(served.problems.values()), "doubt": served.doubt}
    return {"folder": workspace.config.workspace.name, "branch": workspace.config.branch, **found}


def status(request: Request) -> sharing.Status | None:
    workspace = request.workspace
    is_shared = sharing.applies(workspace, request.auth)
    return sharing.status(workspace, with_incoming=not workspace.served.auto) if is_shared else None


def not_in_checkout(request: Request) -> list[Memory]:
    workspace, actor = request.workspace, request.auth
    return lost.lost(workspace, actor) if sharing.applies(workspace, actor) else []


def view(request: Request) -> HttpResponse:
    if request.method == "POST":
        return _decide(request)
    page = Paginator(not_in_checkout(request), _LOST_A_PAGE).get_page(request.GET.get("page"))
    context = {"title": _("Not in this checkout"), "page": page}
    return pages.render(request, "admin/sync/lost.html", context)


def _decide(request: Request) -> HttpResponse:
    access.require(request, REVIEW)
    workspace, actor = request.workspace, request.auth
    verdict, name = request.POST.get("verdict"), request.POST.get("memory", "")
    number = pages.revision_seen(request.POST.get("revision", ""))
    if verdict not in ("recover", "dismiss"):
        raise BadRequest
    try:
        if verdict == "recover":
            lost.recover(workspace, actor, name, number)
            messages.success(request, _("Recovered. Commit its file to share it."))
        else:
            lost.dismiss(workspace, actor, name)
            messages.success(request, _("Dismissed. Its text stays in the history."))
    except AIMemoryError as error:
        messages.warning(request, str(fit_for(actor, error)))
    return pages.back(request, reverse("admin:review_queue"))
