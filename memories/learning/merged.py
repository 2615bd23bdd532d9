"""Tells which of a checkout's rules and records the default branch has too."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from memories import git
from memories.config import Config
from memories.learning import documents
from memories.learning.lesson import Lesson


def among(
    config: Config,
    tips: Sequence[str],
    paths: list[str],
    lessons: Sequence[Lesson],
    read: Callable[[Path, list[str]], list[Lesson]],
) -> list[bool]:
    """A branch that rewords one rule of a file leaves the others as they were."""
    found: set[object] = set()
    for tip in tips:
        held = git.read_objects(config.workspace, (f"{tip}:{p}" for p in paths), follow_links=True)
        texts = {name.partition(":")[2]: data for name, data in held.items()}
        if all(_is_same(config.workspace / path, texts.get(path)) for path in paths):
            return [True] * len(lessons)
        with tempfile.TemporaryDirectory() as name:
            root = Path(name)
            for path, data in texts.items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(data)
            found |= set(map(_said, read(root, documents.find(root, config.memory_path))))
    return [_said(lesson) in found for lesson in lessons]


def _is_same(file: Path, committed: bytes | None) -> bool:
    if committed is None or not file.is_file() or file.stat().st_size > 2 * len(committed):
        return False
    return file.read_bytes().replace(b"\r\n", b"\n") == committed.replace(b"\r\n", b"\n")


def _said(lesson: Lesson) -> object:
    return lesson.source.digest, lesson.status
