from sync.management.base import ImportCommand
from sync.operations import importing


class Command(ImportCommand):
    help = "Plan the import of journals, or apply it."
    latest_help = "Every journal of the active chain."
    latest = staticmethod(importing.active_chain)
