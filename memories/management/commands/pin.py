from typing import Any

from django.core.management.base import CommandParser

from memories.management import terminal
from memories.management.base import MemoryCommand
from memories.read import shapes
from memories.write.review import pin


class Command(MemoryCommand):
    help = "Pin a memory, so that every briefing gives it in full."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_name", metavar="FILENAME")
        parser.add_argument("--off", action="store_true", help="Take the pin away.")

    def handle(self, *args: Any, **options: Any) -> None:
        self.go_to_store_of(options["file_name"])
        receipt = pin(self.workspace, self.actor, options["file_name"], pinned=not options["off"])
        self.warn_of(receipt)
        memory = receipt.memory
        done = "Pinned: briefings give it first." if memory.pinned else "It is not pinned."
        text = f"{done}\n{terminal.heading(self.workspace, memory)}"
        self.report(shapes.summary(self.workspace, memory), text)
