import glob
from pathlib import Path
from typing import Any, get_args

from django.core.management.base import CommandParser

from memories.errors import NotFound
from memories.import_export.folders import read_paths
from memories.management.importing import ImportCommand, user_path
from memories.markdown.dates import DateOrder


class Command(ImportCommand):
    help = "Import Markdown: our own form, ADRs, basic-memory and Claude Code notes, or plain text."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "paths", nargs="*", metavar="PATH", help="Files or folders. Default: MEMORY_PATH."
        )
        super().add_arguments(parser)
        parser.add_argument(
            "--date-order", choices=get_args(DateOrder), help="How to read a date like 03/04/2026."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        config = self.workspace.config
        paths = [path for text in options["paths"] for path in _matching(user_path(text))]
        if not paths and not config.memory_path.is_dir():
            raise NotFound(
                f"There is no folder {config.memory_path} (MEMORY_PATH). Name the files or "
                "folders to import, as in `import_markdown docs/adr`."
            )
        with self.progress("Reading"):
            found = read_paths(
                paths or [config.memory_path], config.workspace, options["date_order"]
            )
        self.import_notes(found, options)


def _matching(path: Path) -> list[Path]:
    """Windows' shells pass `docs/*.md` on as it is."""
    matches = [] if path.exists() else glob.glob(str(path))  # noqa: PTH207 (it may be absolute)
    return sorted(map(Path, matches)) or [path]
