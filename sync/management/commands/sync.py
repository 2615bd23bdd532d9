from typing import Any

from django.core.management.base import CommandParser

from memories.read import projects
from sync.files.folder import ExportFolder
from sync.management.base import SyncCommand, add_apply_argument
from sync.operations import compaction, exporting, importing, runs
from sync.operations.exporting import Exported
from sync.operations.loading import local_state
from sync.reports import pending_imports


class Command(SyncCommand):
    help = "Import all that the team has shared, then export what is new here. A plan by default."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add_apply_argument(parser)

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        if options["apply"]:
            with runs.sync_lock(self.workspace):
                stamp = folder.stamp()  # First, so that a file pulled meanwhile counts as unread.
                chain = folder.chain()
                plan = self.apply(
                    importing.plan(self.workspace, importing.everything(folder, chain))
                )
                pending_imports.note_imported(self.workspace, folder, stamp)
                exported = exporting.what_is_new(self.workspace, self.actor, folder, chain)
        else:
            chain = folder.chain()
            plan = importing.plan(self.workspace, importing.everything(folder, chain))
            local = local_state(self.workspace, plan.outcome.catalog)
            exported = Exported(exporting.unshared(local, chain, folder.project))
        plan.notices.extend(projects.split_notices(self.workspace, self.actor))
        if compaction.is_advised(chain):
            plan.notices.append("The chain of journals is long: consider `aimemory sync_compact`.")
        self.finish(plan, applied=options["apply"], exported=exported)
