"""Where a memory's text lives on after it is erased from the store."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memories import git, runtime
from memories.config import Config
from memories.read import lookup
from memories.redaction.spans import MARK
from memories.types import Actor, Memory, Revision
from sync.files import inspection
from sync.files.folder import shown
from sync.merge.local_state import ids_of

_SHORTEST_TELLING_LINE = 12  # Shorter lines turn up in unrelated text.


@dataclass(frozen=True)
class ErasePreview:
    revisions: int
    export_files: list[str]
    markdown_files: list[str]
    other_memories: list[str]  # Handles of those that quote it or name it.


def find(actor: Actor, memory: Memory) -> ErasePreview:
    """Look before erasing: afterwards there is no text to look for."""
    config = runtime.current().config
    revisions = {past.revision.id: past.revision for past in lookup.history(memory)}
    revisions |= {rival.id: rival for rival in memory.conflicting}
    with_text = [revision for revision in revisions.values() if not revision.erased]
    traces = {trace for revision in with_text for trace in _traces(revision)}
    ids = ids_of(memory)
    return ErasePreview(
        revisions=len(with_text),
        export_files=inspection.files_holding(memory.head.project, ids),
        markdown_files=[
            shown(path) for path in _markdown_files(config) if _holds(_text(path), traces)
        ],
        other_memories=sorted(
            other.file_name
            for other in lookup.records(actor)
            if other.id not in ids and _holds(f"{other.head.title}\n{other.head.content}", traces)
        ),
    )


def _traces(revision: Revision) -> Iterator[str]:
    """What a copy would surely contain: the handle, or the content's longest line."""
    yield revision.file_name
    line = max(map(str.strip, revision.content.split("\n")), key=len)
    # The source of an import still has what redaction took out.
    stretch = max(line.split(MARK), key=len).strip()
    if len(stretch) >= _SHORTEST_TELLING_LINE:
        yield stretch


def _holds(text: str, traces: set[str]) -> bool:
    return any(trace in text for trace in traces)


def _markdown_files(config: Config) -> list[Path]:
    arguments = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", "*.md")
    listed = (git.run(config.workspace, *arguments) or "").split("\0")[:-1]
    return sorted({*config.memory_path.rglob("*.md"), *(config.workspace / n for n in listed)})


def _text(path: Path) -> str:
    if path.is_symlink() or not path.is_file():
        return ""
    return path.read_text(encoding="utf-8-sig", errors="replace")
