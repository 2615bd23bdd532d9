"""The checkout that the admin acts on: its branch, its files, its syncs, and what it lacks."""

from collections.abc import Iterator

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from memories.admin import access, labels, pages
from memories.admin.access import Request
from memories.admin.lists import Listing
from memories.errors import AIMemoryError, fit_for
from memories.models import REVIEW
from memories.serving import lost
from memories.types import Memory
from sync.models import SyncRun
from sync.reports import artifacts, sharing

_LOST_A_PAGE = 20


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


def lost_page(request: Request) -> HttpResponse:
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


def sync_files(request: Request) -> HttpResponse:
    listing = Listing(request, ("path", "kind", "state", "records", "size", "changed_at"), "-5")
    found, faults = artifacts.find(request.workspace, request.auth)
    listing.notices += faults
    found = listing.narrow(found, {"project": {}, "kind": labels.SYNC, "state": labels.SYNC})
    return listing.render(_("sync files"), "admin/sync/files.html", found)


def runs(request: Request) -> HttpResponse:
    """An import reads the whole chain, so it is shown with the files that were new to it."""
    listing = Listing(request, ("time", "actor", "action", "project", "files"), "-0")
    every = [run for run in SyncRun.objects.all() if request.auth.may_use(run.project)]
    first_runs: dict[tuple[str, str], SyncRun] = {}
    for run in sorted(every, key=lambda run: run.id):
        for name in run.files.split("\n"):
            first_runs.setdefault((run.project, name), run)

    def rows(shown: list[SyncRun]) -> Iterator[tuple[SyncRun, list[str]]]:
        for run in shown:
            names = run.files.split("\n")
            new = [name for name in names if first_runs[run.project, name] is run]
            yield run, new if run.action == "import" else names

    found = listing.narrow(every, {"action": labels.ACTIONS, "project": {}})
    if first_day := listing.first_day():
        found = [run for run in found if timezone.localdate(run.time) >= first_day]
    return listing.render(_("sync runs"), "admin/sync/runs.html", found, rows)
