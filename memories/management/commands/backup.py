from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand


class Command(MemoryCommand):
    has_scope = True
    help = "Write all memories, history, audit trail, users and tokens to one file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="The ZIP file to write.")

    def handle(self, *args: Any, **options: Any) -> None:
        from memories.recovery.backup import back_up

        path = Path(options["file"]).expanduser().resolve()
        with self.progress("Backing up"):
            totals = back_up(self.workspace.store, self.actor, path)
        self.report(
            {"file": path, **asdict(totals)},
            f"Wrote {path} ({totals}).\nIt holds personal memories too: keep it out of git.",
        )
