from memories.management.base import Argument, MemoryCommand
from memories.read import shapes
from memories.serving import lost


class Command(MemoryCommand):
    help = "Write again the file of a memory that is not in this checkout. `status` lists them."
    arguments = (
        Argument("file_name", "The memory's fileName.", metavar="FILENAME"),
        Argument("--revision", "Its number. Default: the last.", type=int),
    )

    def handle(self, file_name: str, revision: int | None, **options: object) -> None:
        done = lost.recover(self.workspace, self.actor, file_name, revision)
        self.warn_of(done)
        file = done.memory.file
        told = f"Wrote {file.path}. Commit it to share it." if file else "It is served again."
        self.report(shapes.whole(self.workspace, done.memory), told)
