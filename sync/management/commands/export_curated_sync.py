from pathlib import Path

from memories.management.base import PROJECT, Argument
from sync.management.base import SyncCommand


class Command(SyncCommand):
    help = "Write a snapshot of the curated memories, and make it the baseline."
    arguments = (
        PROJECT,
        Argument("--out", "Write only this file, and leave the baseline as it is.", metavar="FILE"),
    )

    def handle(self, project: str | None, out: str | None, **options: object) -> None:
        with self.exporter(self.exports(project)) as exporter:
            exported = exporter.snapshot() if out is None else exporter.snapshot_to(Path(out))
        self.report_export(exported)
