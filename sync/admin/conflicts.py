"""Open conflicts, side by side: keep one side or both, or merge the two by hand."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from memories.admin import access, diffs, labels, pages
from memories.admin.forms import TextForm
from memories.admin.lists import Listing, by_value
from memories.admin.site import MemorySite
from memories.errors import Collision, InvalidInput, NotFound, StaleRevision, Unavailable, fit_for
from memories.read import lookup
from memories.runtime.workspace import workspace_of
from memories.sql import visibility
from sync.merge.conflict import KEEP_BOTH, Conflict
from sync.models import ConflictRecord
from sync.operations import resolving

_KINDS = dict(ConflictRecord._meta.get_field("kind").choices or ())
_MOVED = _("One side changed after you saw it, so nothing was settled. Compare them again.")


@admin.register(ConflictRecord)
class ConflictAdmin(Listing):
    change_list_template = "admin/sync/conflicts.html"
    row_template = "admin/rows/conflict.html"
    list_display = ("title", "type", "project", "incoming_author", "incoming_time")
    list_filter = (by_value("project", _("project")), by_value("type", _("type"), labels.TYPES))

    def __init__(self, model: type[ConflictRecord], admin_site: MemorySite) -> None:
        super().__init__(model, admin_site)
        admin_site.extras["open_conflicts"] = lambda request: _titled(
            request, self.get_queryset(request)
        )

    def get_queryset(self, request: HttpRequest) -> QuerySet[ConflictRecord]:
        return ConflictRecord.objects.filter(visibility.in_projects(access.reader(request)))

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[ConflictRecord]:
        return _titled(request, listing.result_list)

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("<conflict_id>/change/", _view, "change")]


def _titled(request: HttpRequest, records: QuerySet[ConflictRecord]) -> list[ConflictRecord]:
    """With this checkout's titles: the mirror has those of whichever wrote last."""
    ids = [record.memory_id for record in records]
    memories = lookup.by_ids(workspace_of(request), access.reader(request), ids)
    for record in records:
        if memory := memories.get(record.memory_id):
            record.title = memory.head.title
    return list(records)


def _view(request: HttpRequest, conflict_id: str) -> HttpResponse:
    if request.method != "POST":
        try:
            found = resolving.get(workspace_of(request), access.reader(request), conflict_id)
        except NotFound:
            context = {"title": _("This conflict is no longer open")}
            return pages.render(request, "admin/sync/settled.html", context, 404)
        return _page(request, found)
    actor = access.reviewer(request)
    seen = pages.revision_seen(request.POST.get("revision", ""))
    form = None if "keep" in request.POST else TextForm(request.POST)
    try:
        if form and not form.is_valid():
            return _page(
                request, resolving.get(workspace_of(request), actor, conflict_id), form, seen
            )
        choice = form.cleaned_data if form else {"keep": request.POST["keep"]}
        resolved = resolving.resolve(
            workspace_of(request), actor, conflict_id, expected_revision=seen, **choice
        )
    except (StaleRevision, NotFound):
        return _overtaken(request, form)
    except (InvalidInput, Collision, Unavailable) as error:
        if form:
            form.refuse(error, actor)
        else:
            messages.error(request, labels.told(fit_for(actor, error)))
        return _page(request, resolving.get(workspace_of(request), actor, conflict_id), form, seen)
    messages.success(request, _("Settled. The next sync shares it with the team."))
    pages.warn(request, pages.warnings(resolved.redacted, resolved.notices))
    return redirect(pages.memory_url(resolved.memory.id))


def _overtaken(request: HttpRequest, typed: TextForm | None) -> HttpResponse:
    """Show what there is to settle now. Whatever was typed stays on the page."""
    for conflict in resolving.open_conflicts(workspace_of(request), access.reader(request)):
        if conflict.memory.id == request.POST.get("memory"):
            messages.warning(request, _MOVED)
            return _page(request, conflict, typed, status=409)
    context = {"title": _("Somebody has settled this conflict"), "form": typed}
    return pages.render(request, "admin/sync/settled.html", context, 409)


def _page(
    request: HttpRequest,
    conflict: Conflict,
    typed: TextForm | None = None,
    seen: int | None = None,
    status: int = 200,
) -> HttpResponse:
    local, incoming = conflict.local, conflict.incoming
    left, right = diffs.sides(local.content, incoming.content)
    start = incoming if local.deleted else local
    context: dict[str, Any] = {
        "title": local.title or incoming.title,
        "conflict": conflict,
        "kind": _KINDS.get(conflict.kind),
        "sides": [("local", local, left), ("incoming", incoming, right)],
        "can_keep_both": KEEP_BOTH in conflict.choices,
        "revision": seen or conflict.memory.number,
        "form": typed or TextForm(initial={"title": start.title, "content": start.content}),
    }
    return pages.render(request, "admin/sync/conflict.html", context, status)
