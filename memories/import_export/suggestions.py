"""Notes that a repository already has, for `init` to point out."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memories.import_export import adr, folders
from memories.import_export.runs import Reading
from memories.markdown.vocabulary import key_of

_DEEPEST = 4  # Enough for services/billing/docs/adr. Walking a whole monorepo would be slow.
_NOT_THE_TEAMS = {"vendor", "third_party", "dist", "build", "target", "site-packages"}


@dataclass(frozen=True, slots=True)
class Suggestion:
    command: str
    path: str  # Relative to the workspace, if it is inside it.
    what: str


def suggestions(root: Path, memory_path: Path) -> list[Suggestion]:
    def shown(path: Path) -> str:
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    claude = Path(os.path.expanduser("~/.claude/projects"))  # noqa: PTH111 (never raises)
    places = dict.fromkeys(_decision_folders(root), "decision records") | {
        memory_path: "Markdown memories",
        root / ".claude" / "rules": "Claude Code rules",
        claude / re.sub(r"[^A-Za-z0-9]", "-", str(root)) / "memory": "Claude Code memories",
    }
    found = [
        Suggestion("import_markdown", shown(folder), f"{what}: {count}")
        for folder, what in places.items()
        if folder.is_dir()
        and (count := len(folders.notes_under(folder.resolve(), root, Reading())))
    ]
    found += [
        Suggestion("import_engram", name, "Engram memories")
        for name in (".engram", "engram-export.json")
        if (root / name).exists()
    ]
    return found


def _decision_folders(root: Path) -> Iterator[Path]:
    for parent, names, _ in os.walk(root):
        below = [Path(parent, name) for name in sorted(names) if name not in _NOT_THE_TEAMS]
        below = [folder for folder in below if folders.may_hold_notes(folder)]
        found = [folder for folder in below if key_of(folder.name) in adr.FOLDERS]
        yield from found
        deeper = len(Path(parent).relative_to(root).parts) + 1 < _DEEPEST
        names[:] = [folder.name for folder in below if deeper and folder not in found]
