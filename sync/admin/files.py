"""The export files of this checkout, and what each sync did. Both are read-only."""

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
    found, listing.notices[:] = artifacts.find(request.workspace, request.auth)
    found = listing.narrow(found, {"project": {}, "kind": labels.SYNC, "state": labels.SYNC})
    return listing.render(_("sync files"), "admin/sync/files.html", found)


def runs(request: Request) -> HttpResponse:
    """An import reads the whole chain, so it is shown with the files that were new to it."""
    listing = Listing(request, ("time", "actor", "action", "project", "files"), "-0")
    every = [run for run in SyncRun.objects.all() if request.auth.may_use(run.project)]
    seen: set[tuple[str, str]] = set()
    for run in sorted(every, key=lambda run: run.id):
        files = [(run.project, name) for name in run.files.split("\n")]
        run.new_files = [file[1] for file in files if run.action != "import" or file not in seen]
        seen.update(files)
    found = listing.narrow(every, {"action": labels.ACTIONS, "project": {}})
    if first_day := listing.first_day():
        found = [run for run in found if timezone.localdate(run.time) >= first_day]
    return listing.render(_("sync runs"), "admin/sync/runs.html", found)
