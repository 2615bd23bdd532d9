"""The export files of this checkout, and what each sync did. Both are read-only."""

from collections.abc import Iterator

from django.http import HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _

from memories.admin import labels
from memories.admin.access import Request
from memories.admin.lists import Listing
from sync.models import SyncRun
from sync.reports import artifacts


def view(request: Request) -> HttpResponse:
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
