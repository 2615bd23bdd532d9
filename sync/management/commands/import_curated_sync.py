from sync.management.base import ImportCommand
from sync.operations import importing


class Command(ImportCommand):
    help = "Plan the import of a snapshot, or apply it."
    latest_help = "The baseline that latest.json names."
    latest = staticmethod(importing.latest_snapshot)
