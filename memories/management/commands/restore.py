from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    has_scope = True
    help = "Load a file that `backup` wrote, into a store that holds nothing yet."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="The backup to load.")
        parser.add_argument(
            "--force",
            action="store_true",
            help="Replace what the store holds, after backing that up.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        from memories.recovery.backup import restore

        path = Path(options["file"]).expanduser().resolve()
        with self.progress("Restoring"):
            done = restore(self.workspace.store, self.actor, path, force=options["force"])
        lines = [f"Restored {path} ({done.totals})."]
        if done.replaced:
            lines.append(f"What it replaced is backed up in {done.replaced}.")
        if done.repairs:
            lines.append("That was damaged, and was repaired first:")
            lines += [f"  {line}" for line in done.repairs]
        data = {"file": path, "replaced": done.replaced, "repairs": done.repairs}
        self.report(data | asdict(done.totals), "\n".join(lines))
