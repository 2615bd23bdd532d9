from typing import Any

from django.core.management.base import CommandParser

from memories.import_export.engram import read_engram
from memories.management.importing import ImportCommand, user_path


class Command(ImportCommand):
    help = "Import an Engram export or a .engram folder."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", metavar="PATH")
        super().add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.progress("Reading"):
            found = read_engram(user_path(options["path"]))
        self.import_notes(found, options)
