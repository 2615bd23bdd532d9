from contextlib import nullcontext
from typing import Any

from django.core.management.base import CommandParser

from memories.errors import InvalidInput
from sync.files.folder import ExportFolder, shown
from sync.management.base import SyncCommand
from sync.management.presenting import counted
from sync.operations import compaction, runs


class Command(SyncCommand):
    help = "Delete the managed journals that the baseline covers."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--dry-run", action="store_true", help="Only list them.")

    def run(self, folder: ExportFolder, options: dict[str, Any]) -> None:
        dry_run = options["dry_run"]
        if (side := self.workspace.side_branch()) and not dry_run:
            default = self.workspace.served.default_branch.now().name
            raise InvalidInput(
                f"Clean up on {default}, not on {side}: two branches that delete "
                "the same journal can conflict when they merge. Nothing was deleted."
            )
        with nullcontext() if dry_run else runs.sync_lock(self.workspace):
            chain = folder.chain()
            cleanup = compaction.plan_cleanup(folder, chain)
            if not dry_run:
                compaction.clean_up(self.workspace, self.actor, folder, chain, cleanup)
        needless = [shown(self.workspace.config, file.path) for file in cleanup.needless]
        kept = [
            {"file": shown(self.workspace.config, file.path), "reason": reason}
            for file, reason in cleanup.kept
        ]
        verb = "Would delete" if dry_run else "Deleted"
        lines = [f"{verb} {counted(len(needless), 'journal')}, keeping {len(kept):,}."]
        lines += [f"  delete  {name}" for name in needless]
        lines += [f"  keep    {entry['file']} ({entry['reason']})" for entry in kept]
        self.report({"applied": not dry_run, "delete": needless, "keep": kept}, "\n".join(lines))
