from typing import Any

from django.core.management.base import CommandParser

from memories.management import terminal
from memories.management.base import MemoryCommand
from memories.read import lookup, shapes
from memories.types import STATUSES
from memories.write.review import review


class Command(MemoryCommand):
    help = "Approve, reject or deprecate a memory."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_name", metavar="FILENAME")
        parser.add_argument("--status", required=True, type=str.lower, choices=STATUSES)
        parser.add_argument("--note", default="", help="Why, for the history.")
        parser.add_argument(
            "--expected-revision", type=int, help="Refuse if the memory is at another revision."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        receipt = review(
            self.workspace,
            self.actor,
            options["file_name"],
            options["status"],
            note=options["note"],
            expected_revision=options["expected_revision"],
        )
        self.warn_of(receipt)
        memory = receipt.memory
        text = terminal.heading(self.workspace, memory)
        if memory.head.status != options["status"]:
            text = f"The edit is rejected, and the approved text is back.\n{text}"
        if old := lookup.succession(self.workspace, self.actor, memory).predecessor:
            text += f"\nWhat it supersedes, {old.file_name}, is now {old.head.status}."
        self.report(shapes.summary(self.workspace, memory), text)
