from typing import Any

from django.core.management.base import CommandParser

from memories.errors import InvalidInput, NotFound
from memories.management import terminal
from memories.management.base import MemoryCommand, add_project_argument
from memories.read import shapes
from memories.runtime.workspace import Workspace
from memories.types import Actor
from sync.merge.conflict import KEEP_BOTH, KEEP_INCOMING, KEEPS, Conflict
from sync.operations import resolving


class Command(MemoryCommand):
    help = "Settle a sync conflict. The text that is not kept stays in the history."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_name", metavar="FILENAME")
        parser.add_argument(
            "--keep",
            required=True,
            type=str.lower,
            choices=KEEPS,
            help="`both` is for two memories that only share a title.",
        )
        parser.add_argument("--conflict", metavar="ID", help="Which, if the memory has several.")
        add_project_argument(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        done = [
            resolving.resolve(self.workspace, self.actor, conflict.id, keep=options["keep"])
            for conflict in _meant(self.workspace, self.actor, options)
        ]
        memories = [done[-1].memory, *(resolved.other for resolved in done if resolved.other)]
        for notice in dict.fromkeys(notice for resolved in done for notice in resolved.notices):
            self.warn(notice)
        others = [shapes.summary(self.workspace, memory) for memory in memories[1:]]
        lines = [
            "Settled. The next commit shares it."
            if self.workspace.config.auto_sync
            else "Settled. `aimemory sync --apply` shares it.",
        ]
        lines += [terminal.heading(self.workspace, memory) for memory in memories]
        self.report(
            shapes.summary(self.workspace, memories[0]) | {"alsoKept": others}, "\n".join(lines)
        )


def _meant(workspace: Workspace, actor: Actor, options: dict[str, Any]) -> list[Conflict]:
    found = resolving.named(workspace, actor, options["file_name"], options["project"])
    if options["conflict"]:
        found = [conflict for conflict in found if conflict.id == options["conflict"]]
        if not found:
            raise NotFound("That memory has no open conflict with that id. See `aimemory sync`.")
    unclear = options["keep"] == KEEP_INCOMING or (
        options["keep"] == KEEP_BOTH and any(KEEP_BOTH not in c.choices for c in found)
    )
    if len(found) > 1 and unclear:
        listed = ", ".join(f"{conflict.id} (by {conflict.incoming.author})" for conflict in found)
        raise InvalidInput(f"It has several incoming versions. Name one with --conflict: {listed}.")
    return found
