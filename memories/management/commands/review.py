from typing import Any

from django.core.management.base import CommandError, CommandParser

from memories.errors import InvalidInput, worded
from memories.management import terminal
from memories.management.base import MemoryCommand
from memories.read import lookup, shapes
from memories.types import STATUSES, Memory
from memories.write import review
from memories.write.receipts import Receipt

_ADVICE = {
    "lost_symbol": "Give it another anchor (edit its files in the admin, or ask your assistant), "
    "or add --drop-gone to approve it without that one."
}


class Command(MemoryCommand):
    help = "Approve, reject or deprecate memories: all that are named, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_name", metavar="FILENAME")
        parser.add_argument("more", metavar="FILENAME", nargs="*", default=[])
        parser.add_argument("--status", required=True, type=str.lower, choices=STATUSES)
        parser.add_argument("--note", default="", help="Why, for the history.")
        parser.add_argument(
            "--expected-revision", type=int, help="Refuse if the memory is at another revision."
        )
        parser.add_argument(
            "--drop-gone",
            action="store_true",
            help="Approve without the anchors whose symbol is gone.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        self.go_to_store_of(options["file_name"])
        try:
            receipt = self._review(options)
        except InvalidInput as error:
            raise CommandError(worded(error, _ADVICE)) from error
        self.warn_of(receipt)
        memories = [written.memory for written in receipt.written]
        items = [shapes.summary(self.workspace, memory) for memory in memories]
        self.report(
            {"items": items} if options["more"] else items[0],
            "\n".join(self._outcome(memory, options["status"]) for memory in memories),
        )

    def _review(self, options: dict[str, Any]) -> Receipt:
        name, status, seen = options["file_name"], options["status"], options["expected_revision"]
        rest = {"note": options["note"], "drop_gone": options["drop_gone"]}
        if not options["more"]:
            return review.review(
                self.workspace, self.actor, name, status, expected_revision=seen, **rest
            )
        if seen is not None:
            raise CommandError("--expected-revision is of one memory. Name only that one.")
        names = [name, *map(self.handle_of, options["more"])]
        return review.review_all(self.workspace, self.actor, names, status, **rest)

    def _outcome(self, memory: Memory, status: str) -> str:
        text = terminal.heading(self.workspace, memory)
        if memory.head.status != status:
            text = f"The edit is rejected, and the approved text is back.\n{text}"
        if old := lookup.succession(self.workspace, self.actor, memory).predecessor:
            text += f"\nWhat it supersedes, {old.file_name}, is now {old.head.status}."
        return text
