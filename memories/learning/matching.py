"""Tells which memory each lesson from a file is, after rules were reworded or files moved."""

from collections.abc import Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path

from memories.import_export import moved_files
from memories.import_export.notes import Source, digest
from memories.index.catalog import Records
from memories.learning.lesson import RECORD, RULE, Lesson, origin_of
from memories.types import Memory

_ALIKE = 0.6
_WORDS_COMPARED = 200


def with_own_ids(stored: Records, lessons: Iterable[Lesson]) -> list[Lesson]:
    """Two rules may share a title, or have once been one, and each needs a memory of its own."""

    def is_held(lesson: Lesson) -> bool:
        memory = stored.follow(lesson.id)
        return bool(memory and Source.of(memory.head).digest == lesson.source.digest)

    taken: set[str] = set()
    found = []
    for lesson in sorted(lessons, key=lambda lesson: not is_held(lesson)):
        own = lesson.id
        while (holder := held.id if (held := stored.follow(own)) else own) in taken:
            own = digest(own)
        taken.add(holder)
        found.append(replace(lesson, id=own))
    return found


def earlier(root: Path, new: list[Lesson], lost: list[Memory]) -> dict[str, str]:
    """By a new lesson's id, the id of the memory that it continues. `lost` ones have no lesson."""
    records = {lesson.places[0]: lesson for lesson in new if lesson.kind == RECORD}
    gone = {origin_of(m)[1][0]: m for m in lost if origin_of(m)[0] == RECORD}
    moved = moved_files.pair(root, gone, {path: lesson.title for path, lesson in records.items()})
    found = {records[path].id: old.id for path, old in moved.items()}
    rules = [memory for memory in lost if origin_of(memory)[0] == RULE]
    pairs = [
        (_likeness(rule, m), rule.id, m.id) for rule in new if rule.kind == RULE for m in rules
    ]
    for likeness, lesson_id, memory_id in sorted(pairs, reverse=True):
        if likeness >= _ALIKE and lesson_id not in found and memory_id not in found.values():
            found[lesson_id] = memory_id
    return found


def _likeness(rule: Lesson, memory: Memory) -> float:
    if rule.type != memory.head.type:
        return 0
    if rule.title == memory.head.title:
        return 1
    if set(rule.places).isdisjoint(origin_of(memory)[1]):
        return 0
    # The titles count too, because a person may have rewritten the memory's text.
    texts = (
        text.removesuffix(f"Source: {rule.places[0]}")
        for text in (rule.content, memory.head.content)
    )
    return max(
        _ratio(*texts), _ratio(*(t.rpartition(": ")[2] for t in (rule.title, memory.head.title)))
    )


def _ratio(one: str, other: str) -> float:
    words = one.split()[:_WORDS_COMPARED], other.split()[:_WORDS_COMPARED]
    matcher = SequenceMatcher(None, *words, autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0
