from memories.management.base import MemoryCommand
from memories.sharing import commits


class Command(MemoryCommand):
    help = "Stage the memory files, as `git add` would, for a hook of your own. It always exits 0."
    reports = False

    def handle(self, **options: object) -> None:
        try:
            if count := commits.stage(self.workspace.config):
                self.say(f"aimemory: memory files staged: {count}.")
        except Exception as error:  # Nothing may fail a commit.
            self.warn(f"aimemory: the memory files were not staged. {error}")
