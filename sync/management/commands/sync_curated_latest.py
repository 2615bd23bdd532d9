from typing import Any

from sync.files.folder import ExportFolder
from sync.management.base import SyncCommand
from sync.operations import exporting, importing, runs


class Command(SyncCommand):
    help = "Write a snapshot, then show the plan of importing it. Never applies."
    how_to_apply = "`aimemory import_curated_sync --latest --apply` carries it out."

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        with runs.sync_lock(self.workspace):
            exported = exporting.snapshot(self.workspace, self.actor, folder, folder.chain())
        plan = importing.plan(self.workspace, importing.latest_snapshot(folder))
        self.finish(plan, applied=False, exported=exported)
