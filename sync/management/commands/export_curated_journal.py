from memories.management.base import PROJECT, Argument
from sync.management.base import SyncCommand

_BASE = "Compare with this snapshot instead. The journal stays outside the active chain."


class Command(SyncCommand):
    help = "Write a journal of what is new, changed or deleted since the baseline and its chain."
    arguments = (PROJECT, Argument("--base", _BASE, metavar="SNAPSHOT"))

    def handle(self, project: str | None, base: str | None, **options: object) -> None:
        with self.exporter(self.exports(project)) as exporter:
            exported = exporter.journal() if base is None else exporter.manual_journal(base)
        self.report_export(exported)
