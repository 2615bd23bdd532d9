from sync.files.folder import Chain
from sync.management.base import ImportCommand


class Command(ImportCommand):
    help = "Plan the import of a snapshot, or apply it."
    latest_help = "The baseline that latest.json names."
    latest = staticmethod(Chain.baselines)
