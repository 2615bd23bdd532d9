from memories.management.base import Argument, MemoryCommand, flag
from memories.read import lookup
from memories.runtime.workspace import Workspace
from memories.types import Memory
from memories.write.erase import erase
from sync.management.presenting import counted
from sync.reports import destruction

_UNTITLED = "a memory that has no title left"
_HEADINGS = {
    "exportFiles": "Export files that still hold its text:",
    "markdownFiles": "Markdown files that still hold its text or name:",
    "unreadableFiles": "Markdown files that could not be read:",
    "otherMemories": "Other memories that quote it or name it:",
}


class Command(MemoryCommand):
    help = "Destroy a memory's text in every revision. Prints a plan unless --apply is given."
    arguments = (
        Argument("file_name", "The memory's fileName.", metavar="FILENAME"),
        flag("--apply", "Erase it. This cannot be undone."),
    )

    def handle(self, file_name: str, apply: bool, **options: object) -> None:
        self.go_to_store_of(file_name)
        memory = lookup.get(self.workspace, self.actor, file_name)
        count, places = destruction.of_erasing(self.workspace, self.actor, memory)
        revisions, title = counted(count, "revision"), memory.head.title or _UNTITLED
        lines = [f"Would erase {revisions} of: {title} (fileName: `{memory.file_name}`)"]
        if apply:
            own = memory.file.path if memory.file and not memory.absent else ""
            places["markdownFiles"] = [name for name in places["markdownFiles"] if name != own]
            memory = erase(self.workspace, self.actor, memory.file_name)
            marker = f"A marker with no text stays: fileName: `{memory.file_name}`"
            lines = [f"Erased {revisions}. {marker}"]
        for kind, names in places.items():
            lines += ["", _HEADINGS[kind], *(f"  {name}" for name in names)] if names else []
        warnings = _warnings(self.workspace, memory)
        lines += ["", *(f"Warning: {warning}" for warning in warnings)]
        if not apply:
            lines.append("Nothing was changed. Add --apply to erase it for good.")
        data = {"applied": apply, "id": memory.id, "fileName": memory.file_name, "revisions": count}
        self.report({**data, **places, "warnings": warnings}, *lines)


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
