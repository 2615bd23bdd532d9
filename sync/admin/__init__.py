from django.contrib.admin import site

from memories.admin.site import MemorySite
from sync.admin import conflicts, sharing

assert isinstance(site, MemorySite)
site.pages |= {
    "conflicts": ("sync/conflictrecord/", conflicts.view),
    "conflict": ("sync/conflictrecord/<conflict_id>/change/", conflicts.settle),
    "sync_files": ("sync/syncartifact/", sharing.sync_files),
    "sync_runs": ("sync/syncrun/", sharing.runs),
    "lost": ("sync/syncrun/lost/", sharing.lost_page),
}
site.extras |= {
    "open_conflicts": conflicts.every,
    "sharing": sharing.status,
    "checkout": sharing.checkout,
    "not_in_checkout": sharing.not_in_checkout,
}
