from typing import Any

from django.core.management.base import CommandError

from memories.errors import InvalidInput, worded
from memories.management import terminal
from memories.management.base import FILE_NAME, Argument, MemoryCommand, flag
from memories.read import lookup, shapes
from memories.types import STATUSES, Memory
from memories.write.review import review

_ADVICE = {
    "lost_symbol": "Give it another anchor (edit its files in the admin, or ask your assistant), "
    "or add --drop-gone to approve it without that one."
}


class Command(MemoryCommand):
    help = "Approve, reject or deprecate memories: all that are named, or none."
    arguments = (
        FILE_NAME,
        Argument("more", metavar="FILENAME", nargs="*", default=[]),
        Argument("--status", required=True, type=str.lower, choices=STATUSES),
        Argument("--note", "Why, for the history.", default=""),
        Argument("--expected-revision", "Refuse if the memory is at another revision.", type=int),
        flag("--drop-gone", "Approve without the anchors whose symbol is gone."),
    )

    def handle(self, file_name: str, more: list[str], status: str, **options: Any) -> None:
        self.go_to_store_of(file_name)
        if more and options["expected_revision"] is not None:
            raise CommandError("--expected-revision is of one memory. Name only that one.")
        how = {name: options[name] for name in ("note", "expected_revision", "drop_gone")}
        also = [self.handle_of(name) for name in more]
        try:
            receipt = review(self.workspace, self.actor, file_name, status, also=also, **how)
        except InvalidInput as error:
            raise CommandError(worded(error, _ADVICE)) from error
        self.warn_of(receipt)
        memories = [written.memory for written in receipt.written]
        items = [shapes.summary(self.workspace, memory) for memory in memories]
        lines = [self._outcome(memory, status) for memory in memories]
        self.report({"items": items} if more else items[0], *lines)

    def _outcome(self, memory: Memory, status: str) -> str:
        text = terminal.heading(self.workspace, memory)
        if memory.head.status != status:
            text = f"The edit is rejected, and the approved text is back.\n{text}"
        old, _ = lookup.succession(self.workspace, self.actor, memory)
        if old:
            text += f"\nWhat it supersedes, {old.file_name}, is now {old.head.status}."
        return text
