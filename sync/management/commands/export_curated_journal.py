from typing import Any

from django.core.management.base import CommandParser

from sync.files.folder import ExportFolder, read_file
from sync.files.formats import SNAPSHOT
from sync.management.base import SyncCommand
from sync.operations import exporting, importing, runs


class Command(SyncCommand):
    help = "Write a journal of what is new, changed or deleted since the baseline and its chain."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--base",
            metavar="SNAPSHOT",
            help="Compare with this snapshot instead. The journal stays outside the active chain.",
        )

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        with runs.sync_lock(self.workspace):
            chain = folder.chain()
            if options["base"] is None:
                exported = exporting.journal(self.workspace, self.actor, folder, chain)
            else:
                path = importing.located(folder, options["base"])
                base = read_file(self.workspace.config, path, folder.project, [SNAPSHOT]).document
                exported = exporting.manual_journal(self.workspace, self.actor, folder, chain, base)
        self.report_export(exported)
