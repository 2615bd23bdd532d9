from memories.management.base import MemoryCommand
from memories.recovery.reindex import reindex


class Command(MemoryCommand):
    has_scope = True
    help = "Rebuild all that is derived: the text index, the vectors and the SQL mirror."

    def handle(self, **options: object) -> None:
        with self.progress("Reindexing") as progress:
            count, model = reindex(self.workspace, self.actor, progress)
        notice = self.workspace.models.notice
        how = f"with {model}." if model else f"by their text alone. {notice}"
        data = {"memories": count, "model": model, "notice": notice}
        self.report(data, f"Reindexed {count} memories {how}")
