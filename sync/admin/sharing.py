"""Sharing on the home page, and in the queue what is not in this checkout."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from memories.admin import access
from memories.errors import AIMemoryError
from memories.runtime.workspace import workspace_of
from memories.serving import lost
from memories.types import Memory
from sync.reports import sharing


def status(request: HttpRequest) -> sharing.Status | None:
    workspace = workspace_of(request)
    is_shared = sharing.applies(workspace, access.reader(request))
    return sharing.status(workspace, with_incoming=not workspace.served.auto) if is_shared else None


def not_in_checkout(request: HttpRequest) -> list[Memory]:
    workspace, actor = workspace_of(request), access.reader(request)
    return lost.lost(workspace, actor) if sharing.applies(workspace, actor) else []


def decide(request: HttpRequest) -> HttpResponse:
    workspace, actor = workspace_of(request), access.reviewer(request)
    verdict, name = request.POST.get("verdict"), request.POST.get("memory", "")
    number = request.POST.get("revision", "")
    if verdict not in ("recover", "dismiss") or not number.isdecimal():
        raise BadRequest
    try:
        if verdict == "recover":
            lost.recover(workspace, actor, name, int(number))
            messages.success(request, _("Recovered. Commit its file to share it."))
        else:
            lost.dismiss(workspace, actor, name)
            messages.success(request, _("Dismissed. Its text stays in the history."))
    except AIMemoryError as error:
        messages.warning(request, str(error))
    return redirect("admin:review_queue")
