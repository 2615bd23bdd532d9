"""The export files of this checkout, and what each sync did. Both are read-only."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _

from memories.admin import access, labels
from memories.admin.lists import DateFilter, Listing, by_value
from memories.admin.site import MemorySite
from memories.runtime.workspace import workspace_of
from memories.sql import visibility
from sync.admin import sharing
from sync.models import SyncArtifact, SyncRun
from sync.sql import file_rows


def _choices(field: str) -> dict[str, Any]:
    return dict(getattr(SyncArtifact, field).field.choices)


@admin.register(SyncArtifact)
class ArtifactAdmin(Listing):
    change_list_template = "admin/sync/files.html"
    row_template = "admin/rows/artifact.html"
    list_display = ("path", "kind", "state", "records", "size", "changed_at")
    list_filter = (
        by_value("project", _("project")),
        by_value("kind", _("kind"), _choices("kind")),
        by_value("state", _("state"), _choices("state")),
    )

    def get_queryset(self, request: HttpRequest) -> QuerySet[SyncArtifact]:
        return SyncArtifact.objects.filter(visibility.in_projects(access.reader(request)))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        file_rows.refresh(
            workspace_of(request)
        )  # A pull changes the files, and no command need have run since.
        return super().changelist_view(request, extra_context)


@admin.register(SyncRun)
class RunAdmin(Listing):
    change_list_template = "admin/sync/files.html"
    row_template = "admin/rows/run.html"
    list_display = ("time", "actor", "action", "project", "files")
    list_filter = (
        by_value("action", _("action"), labels.ACTIONS),
        by_value("project", _("project")),
        DateFilter,
    )

    def __init__(self, model: type[SyncRun], admin_site: MemorySite) -> None:
        super().__init__(model, admin_site)
        admin_site.extras.update(
            sharing=sharing.status,
            checkout=sharing.checkout,
            not_in_checkout=sharing.not_in_checkout,
        )

    def get_urls(self) -> list[URLPattern]:
        return [*super().get_urls(), self.route("lost/", sharing.view, "lost")]

    def get_queryset(self, request: HttpRequest) -> QuerySet[SyncRun]:
        return SyncRun.objects.filter(visibility.in_projects(access.reader(request)))

    def rows(self, request: HttpRequest, listing: ChangeList) -> list[SyncRun]:
        """An import reads the whole chain, so it is shown with the files that were new to it."""
        first_runs: dict[tuple[str, str], int] = {}
        every = SyncRun.objects.order_by("id").values_list("id", "project", "files")
        for run_id, project, files in every.iterator():
            for name in files.split("\n"):
                first_runs.setdefault((project, name), run_id)
        runs = list(listing.result_list)
        for run in runs:
            run.new_files = [
                name
                for name in run.files.split("\n")
                if run.action != "import" or first_runs[run.project, name] == run.id
            ]
        return runs
