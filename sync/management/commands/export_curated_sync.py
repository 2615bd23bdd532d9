from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from sync.files.folder import ExportFolder
from sync.management.base import SyncCommand
from sync.operations import exporting, runs


class Command(SyncCommand):
    help = "Write a snapshot of the curated memories, and make it the baseline."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--out", metavar="FILE", help="Write only this file, and leave the baseline as it is."
        )

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        with runs.sync_lock(self.workspace):
            chain = folder.chain()
            if options["out"] is None:
                exported = exporting.snapshot(self.workspace, self.actor, folder, chain)
            else:
                exported = exporting.snapshot_to(
                    self.workspace, self.actor, folder, chain, Path(options["out"])
                )
        self.report_export(exported)
