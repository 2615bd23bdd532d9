from sync.files.folder import Chain
from sync.management.base import ImportCommand


class Command(ImportCommand):
    help = "Plan the import of journals, or apply it."
    latest_help = "Every journal of the active chain."
    latest = staticmethod(Chain.after_baseline)
