from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand
from memories.read import shapes
from memories.serving import lost


class Command(MemoryCommand):
    help = "Write again the file of a memory that is not in this checkout. `status` lists them."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_name", metavar="FILENAME", help="The memory's fileName.")
        parser.add_argument("--revision", type=int, help="Its number. Default: the last.")

    def handle(self, *args: Any, **options: Any) -> None:
        done = lost.recover(self.workspace, self.actor, options["file_name"], options["revision"])
        self.warn_of(done)
        file = done.memory.file
        told = f"Wrote {file.path}. Commit it to share it." if file else "It is served again."
        self.report(shapes.whole(self.workspace, done.memory), told)
