from typing import Any

from memories.management.base import APPLY, Argument, MemoryCommand
from memories.write.move import move


class Command(MemoryCommand):
    help = "Move memories to another project, with their history. A plan by default."
    arguments = (
        Argument("file_names", "Default: all.", nargs="*", metavar="FILENAME"),
        Argument("--from", dest="source", required=True, metavar="PROJECT"),
        Argument("--to", "Default: this workspace's project.", metavar="PROJECT"),
        APPLY,
    )

    def handle(self, source: str, to: str | None, apply: bool, **options: Any) -> None:
        target = self.project(to)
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
        self.report(data, *lines)
        self.warn(*done.notices)
        if done.left:
            self.exit_with_findings()
