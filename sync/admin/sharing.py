"""The checkout that the admin acts on: its branch, its bad files, and what is not in it."""

from dataclasses import dataclass
from typing import Final

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from memories.admin import access, pages
from memories.errors import AIMemoryError, fit_for
from memories.runtime.workspace import workspace_of
from memories.serving import lost
from memories.sharing.served import Problem
from memories.types import Memory
from sync.reports import sharing

_LOST_A_PAGE: Final = 20


@dataclass(frozen=True)
class Checkout:
    folder: str
    branch: str  # Empty on a detached HEAD.
    problems: list[Problem]
    doubt: str


def checkout(request: HttpRequest) -> Checkout | None:
    """Only where files decide what is served: elsewhere the branch changes nothing."""
    workspace = workspace_of(request)
    if not sharing.applies(workspace, access.reader(request)):
        return None
    config, served = workspace.config, workspace.served
    with workspace.catalog() as catalog:
        if catalog is not served.catalog:
            return None
        problems, doubt = sorted(served.problems.values()), served.doubt
    return Checkout(config.workspace.name, config.branch, problems, doubt)


def status(request: HttpRequest) -> sharing.Status | None:
    workspace = workspace_of(request)
    is_shared = sharing.applies(workspace, access.reader(request))
    return sharing.status(workspace, with_incoming=not workspace.served.auto) if is_shared else None


def not_in_checkout(request: HttpRequest) -> list[Memory]:
    workspace, actor = workspace_of(request), access.reader(request)
    return lost.lost(workspace, actor) if sharing.applies(workspace, actor) else []


def view(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _decide(request)
    page = Paginator(not_in_checkout(request), _LOST_A_PAGE).get_page(request.GET.get("page"))
    context = {"title": _("Not in this checkout"), "page": page}
    return pages.render(request, "admin/sync/lost.html", context)


def _decide(request: HttpRequest) -> HttpResponse:
    workspace, actor = workspace_of(request), access.reviewer(request)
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
