from typing import Any

from sync.files.folder import ExportFolder
from sync.management.base import SyncCommand
from sync.operations import importing


class Command(SyncCommand):
    help = "Show the import plan of the active chain of journals."
    how_to_apply = "`aimemory import_curated_journal --latest --apply` carries it out."

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        self.finish(importing.plan(self.workspace, importing.active_chain(folder)), applied=False)
