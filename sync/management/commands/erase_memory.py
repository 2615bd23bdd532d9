from dataclasses import replace
from typing import Any

from django.core.management.base import CommandParser

from memories.management.base import MemoryCommand
from memories.read import lookup
from memories.runtime.workspace import Workspace
from memories.types import Memory
from memories.write.erase import erase
from sync.management.presenting import counted
from sync.reports import erase_preview
from sync.reports.erase_preview import ErasePreview


class Command(MemoryCommand):
    help = "Destroy a memory's text in every revision. Prints a plan unless --apply is given."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file_name", metavar="FILENAME", help="The memory's fileName.")
        parser.add_argument("--apply", action="store_true", help="Erase it. This cannot be undone.")

    def handle(self, *args: Any, **options: Any) -> None:
        self.go_to_store_of(options["file_name"])
        memory = lookup.get(self.workspace, self.actor, options["file_name"])
        left = erase_preview.find(self.workspace, self.actor, memory)
        memory_file = memory.file.path if memory.file and not memory.absent else ""
        if applied := options["apply"]:
            memory = erase(self.workspace, self.actor, memory.file_name)
        warnings = _warnings(self.workspace, memory)
        if applied and memory_file:
            left = replace(
                left, markdown_files=[f for f in left.markdown_files if f != memory_file]
            )
        data = {
            "applied": applied,
            "id": memory.id,
            "fileName": memory.file_name,
            "revisions": left.revisions,
            "exportFiles": left.export_files,
            "markdownFiles": left.markdown_files,
            "unreadableFiles": left.unreadable_files,
            "otherMemories": left.other_memories,
            "warnings": warnings,
        }
        lines = [
            _outcome(memory, left, applied=applied),
            *_listed("Export files that still hold its text", left.export_files),
            *_listed("Markdown files that still hold its text or name", left.markdown_files),
            *_listed("Markdown files that could not be read", left.unreadable_files),
            *_listed("Other memories that quote it or name it", left.other_memories),
            "",
            *(f"Warning: {warning}" for warning in warnings),
            *(["Nothing was changed. Add --apply to erase it for good."] if not applied else []),
        ]
        self.report(data, "\n".join(lines))


def _outcome(memory: Memory, left: ErasePreview, *, applied: bool) -> str:
    revisions = counted(left.revisions, "revision")
    if applied:
        return f"Erased {revisions}. A marker with no text stays: fileName: `{memory.file_name}`"
    title = memory.head.title or "a memory that has no title left"
    return f"Would erase {revisions} of: {title} (fileName: `{memory.file_name}`)"


def _listed(heading: str, names: list[str]) -> list[str]:
    return ["", f"{heading}:", *(f"  {name}" for name in names)] if names else []


def _warnings(workspace: Workspace, memory: Memory) -> list[str]:
    warnings = [
        "Git history and backups keep their copies. If the text has a credential, revoke it."
    ]
    if memory.curated and workspace.config.auto_sync:
        warnings.append(
            "A marker takes the place of its file: commit what `git status` shows. Teammates keep "
            "their copies until they erase them, and are told to once the marker has been merged."
        )
    elif memory.curated:
        warnings.append(
            "Teammates keep their copies until they erase them. After erasing, run `aimemory sync "
            "--apply` and commit: their next sync names the command. To drop the text from the "
            "exports, run `aimemory sync_compact`, then delete the older files that hold it."
        )
    quarantine = workspace.config.local_folder / "quarantine"
    if quarantine.exists():
        warnings.append(
            f"A repair or restore kept old store files in {quarantine}, which may hold the text. "
            "Delete that folder once you no longer need it."
        )
    return warnings
