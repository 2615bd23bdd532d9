"""Where a memory's text lives on after it is erased from the store."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memories import files, git
from memories.config import Config
from memories.errors import InvalidInput
from memories.import_export.folders import SUFFIXES
from memories.read import lookup
from memories.redaction.spans import MARK
from memories.runtime.workspace import Workspace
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
    unreadable_files: list[str]  # Notes that could not be searched, and so may hold a copy.
    other_memories: list[str]  # Handles of those that quote it or name it.


def find(workspace: Workspace, actor: Actor, memory: Memory) -> ErasePreview:
    """Look before erasing: afterwards there is no text to look for."""
    config = workspace.config
    revisions = {past.revision.id: past.revision for past in lookup.history(workspace, memory)}
    revisions |= {other.id: other for other in memory.conflicting}
    with_text = [revision for revision in revisions.values() if not revision.erased]
    traces = {trace for revision in with_text for trace in _traces(revision)}
    ids = ids_of(memory)
    copies, unreadable = [], []
    try:
        listed = _repository_files(config)
    except git.GitError as error:
        listed = []
        unreadable.append(f"The notes outside {shown(config, config.memory_path)}. {error}")
    for path in _markdown_files(config, listed):
        try:
            if _holds(files.decode(files.read_bytes(path))[0], traces):
                copies.append(shown(config, path))
        except InvalidInput:
            unreadable.append(shown(config, path))
    return ErasePreview(
        revisions=len(with_text),
        export_files=inspection.files_holding(workspace.config, memory.head.project, ids),
        markdown_files=copies,
        unreadable_files=unreadable,
        other_memories=sorted(
            other.file_name
            for other in lookup.records(workspace, actor)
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


def _repository_files(config: Config) -> list[Path]:
    if not git.find_root(config.workspace):
        return []
    listed = git.ask(config.workspace, "ls-files", "-z", "-co", "--exclude-standard")
    return [config.workspace / name for name in os.fsdecode(listed).split("\0")]


def _markdown_files(config: Config, listed: list[Path]) -> list[Path]:
    paths = {*config.memory_path.rglob("*"), *listed}
    notes = (path for path in paths if path.suffix.lower() in SUFFIXES)
    return sorted(path for path in notes if path.is_file() and not path.is_symlink())
