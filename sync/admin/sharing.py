"""Sharing on the home page, and in the queue what deleted branches left."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memories.admin import access
from memories.errors import NotFound
from memories.read import left_behind
from memories.runtime.workspace import workspace_of
from memories.types import Memory
from sync.operations import unmerged
from sync.reports import sharing


def status(request: HttpRequest) -> sharing.Status | None:
    workspace = workspace_of(request)
    return sharing.status(workspace) if sharing.applies(workspace, access.reader(request)) else None


def left_by_branches(request: HttpRequest) -> list[tuple[str, list[Memory]]]:
    return sorted(left_behind.by_branch(workspace_of(request), access.reader(request)).items())


def decide(request: HttpRequest) -> HttpResponse:
    actor, verdict = access.reviewer(request), request.POST.get("verdict")
    branch, ids = request.POST.get("branch", ""), request.POST.getlist("memory")
    if verdict not in ("adopt", "reject") or not ids:
        raise BadRequest
    try:
        unmerged.decide(workspace_of(request), actor, branch, ids, adopt=verdict == "adopt")
    except NotFound:
        messages.warning(request, _("Somebody has decided that already, or the branch is back."))
    else:
        adopted = _("Adopted. It now holds on every branch, and will be shared.")
        rejected = _("Rejected. Its text stays in the history.")
        messages.success(request, adopted if verdict == "adopt" else rejected)
    return redirect("admin:review_queue")
