"""Tells which of a checkout's rules and records the default branch has too."""

import tempfile
from pathlib import Path

from memories import git
from memories.learning import documents
from memories.learning.lesson import Lesson
from memories.markdown.dates import DateOrder
from memories.runtime.workspace import Workspace


def texts_at(root: Path, tip: str, paths: list[str]) -> dict[str, bytes]:
    held = git.read_objects(root, (f"{tip}:{path}" for path in paths), follow_links=True)
    return {name.partition(":")[2]: data for name, data in held.items()}


def among(
    workspace: Workspace,
    tips: list[str],
    paths: list[str],
    lessons: list[Lesson],
    order: DateOrder | None,
) -> list[bool]:
    """A branch that rewords one rule of a file leaves the others as they were."""
    config, found = workspace.config, set[object]()
    for tip in tips:
        texts = texts_at(config.workspace, tip, paths)
        if all(_is_same(config.workspace / path, texts.get(path)) for path in paths):
            return [True] * len(lessons)
        with tempfile.TemporaryDirectory() as name:
            root = Path(name)
            for path, data in texts.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(data)
            theirs = documents.find(root, config.memory_path)
            read = documents.read(root, theirs, config.project, workspace.redactor(), order)
            found.update(map(_said, read.notes))
    return [_said(lesson) in found for lesson in lessons]


def _is_same(file: Path, committed: bytes | None) -> bool:
    if committed is None or not file.is_file() or file.stat().st_size > 2 * len(committed):
        return False
    return file.read_bytes().replace(b"\r\n", b"\n") == committed.replace(b"\r\n", b"\n")


def _said(lesson: Lesson) -> object:
    return lesson.source.digest, lesson.status
