from memories.management.base import PROJECT, flag
from sync.management.base import SyncCommand
from sync.management.presenting import counted
from sync.operations import compaction


class Command(SyncCommand):
    help = "Delete the managed journals that the baseline covers."
    arguments = (PROJECT, flag("--dry-run", "Only list them."))

    def handle(self, project: str | None, dry_run: bool, **options: object) -> None:
        folder = self.exports(project)
        if dry_run:
            verb, found = "Would delete", compaction.journals(folder)
        else:
            verb, found = "Deleted", compaction.clean_up(self.workspace, self.actor, folder)
        needless = [file.name for file, reason in found if not reason]
        kept = [{"file": file.name, "reason": reason} for file, reason in found if reason]
        self.report(
            {"applied": not dry_run, "delete": needless, "keep": kept},
            f"{verb} {counted(len(needless), 'journal')}, keeping {len(kept):,}.",
            *(f"  delete  {name}" for name in needless),
            *(f"  keep    {entry['file']} ({entry['reason']})" for entry in kept),
        )
