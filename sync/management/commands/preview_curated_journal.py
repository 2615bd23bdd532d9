from sync.management.base import SyncCommand
from sync.operations import importing


class Command(SyncCommand):
    help = "Show the import plan of the active chain of journals."
    how_to_apply = "`aimemory import_curated_journal --latest --apply` carries it out."

    def handle(self, project: str | None, **options: object) -> None:
        chain = self.exports(project).chain()
        plan = importing.plan(self.workspace, chain.after_baseline(), chain.files)
        self.finish(self.project(project), plan, applied=False)
