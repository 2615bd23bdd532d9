from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand
from memories.rules import validation
from memories.write.move import move


class Command(MemoryCommand):
    help = "Move memories to another project, with their history. A plan by default."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_names", nargs="*", metavar="FILENAME", help="Default: all.")
        parser.add_argument("--from", dest="source", required=True, metavar="PROJECT")
        parser.add_argument("--to", metavar="PROJECT", help="Default: this workspace's project.")
        parser.add_argument("--apply", action="store_true", help="Write. Default: show the plan.")

    def handle(self, *args: Any, source: str, apply: bool, **options: Any) -> None:
        target = validation.project(options["to"] or self.workspace.config.project)
        done = move(self.workspace, self.actor, source, target, options["file_names"], apply=apply)
        data = {
            "applied": apply,
            "to": target,
            "moved": [memory.file_name for memory in done.moved],
            "left": [{"fileName": memory.file_name, "reason": why} for memory, why in done.left],
        }
        lines = [
            *(f"move   {m.head.title} (fileName: `{m.file_name}`)" for m in done.moved),
            *(f"leave  {m.head.title} (fileName: `{m.file_name}`). {why}" for m, why in done.left),
            f"{'Moved' if apply else 'Would move'} to `{target}`: {len(done.moved)}.",
        ]
        if done.moved and not apply:
            lines.append("Nothing was written. Run it again with --apply.")
        self.report(data, "\n".join(lines))
        for notice in done.notices:
            self.warn(notice)
        if done.left:
            self.exit_with_findings()
