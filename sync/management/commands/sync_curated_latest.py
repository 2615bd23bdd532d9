from sync.management.base import SyncCommand
from sync.operations import importing


class Command(SyncCommand):
    help = "Write a snapshot, then show the plan of importing it. Never applies."
    how_to_apply = "`aimemory import_curated_sync --latest --apply` carries it out."

    def handle(self, project: str | None, **options: object) -> None:
        folder = self.exports(project)
        with self.exporter(folder) as exporter:
            exported = exporter.snapshot()
        chain = folder.chain()
        plan = importing.plan(self.workspace, chain.baselines(), chain.files)
        self.finish(folder.project, plan, applied=False, exported=exported)
