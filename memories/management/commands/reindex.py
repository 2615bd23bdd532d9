from dataclasses import asdict

from memories.management.base import MemoryCommand
from memories.recovery.reindex import reindex


class Command(MemoryCommand):
    has_scope = True
    help = "Rebuild all that is derived: the text index, the vectors and the SQL mirror."

    def handle(self, **options: object) -> None:
        with self.progress("Reindexing") as progress:
            done = reindex(self.workspace, self.actor, progress)
        how = f"with {done.model}." if done.model else f"by their text alone. {done.notice}"
        self.report(asdict(done), f"Reindexed {done.memories} memories {how}")
