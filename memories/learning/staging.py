"""Which memory each lesson is, and what it does to it. A person's edit or deletion stands."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from memories.import_export import moved_files
from memories.import_export.notes import Source, digest
from memories.import_export.runs import CREATE, DELETE, SKIP, UNCHANGED, UPDATE, Item
from memories.index.catalog import Records
from memories.learning.lesson import COMMIT, RECORD, RULE, Lesson, is_edited, learned_as, origin_of
from memories.rules import names, revisions
from memories.types import FROM_FILE, OTHER_BRANCH, SERVED_STATUSES, File, Link, Memory, Revision
from memories.write.batch import Batch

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
    pairs = [(_likeness(one, m), one.id, m.id) for one in new if one.kind == RULE for m in rules]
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
    texts = (text.content.removesuffix(f"Source: {rule.places[0]}") for text in (rule, memory.head))
    titles = (text.title.rpartition(": ")[2] for text in (rule, memory.head))
    return max(_ratio(*texts), _ratio(*titles))


def _ratio(one: str, other: str) -> float:
    words = one.split()[:_WORDS_COMPARED], other.split()[:_WORDS_COMPARED]
    matcher = SequenceMatcher(None, *words, autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _ALIKE else 0


def stage(lesson: Lesson, was: str, batch: Batch) -> Item:
    """`was` is the id of the memory that held this lesson before it was reworded or moved."""
    item = _stage(batch, lesson, was)._replace(source=lesson.places[0], kind=lesson.kind)
    return item if item.action == SKIP else item._replace(notices=lesson.notices)


def _stage(batch: Batch, lesson: Lesson, was: str) -> Item:
    project = batch.workspace.config.project
    memory = batch.catalog.follow(lesson.id) or batch.catalog.follow(was)
    if memory is None:
        titled = batch.catalog.titled(project, lesson.type, lesson.title)
        teams = (m for m in titled if m.exists and not m.derived)
        if same := next((m for m in teams if m.head.content == lesson.content), None):
            return Item(SKIP, same, UNCHANGED)
        return Item(CREATE, _create(batch, project, lesson))
    if memory.head.erased:
        return Item(SKIP, memory, UNCHANGED)
    if not batch.catalog.follow(lesson.id):
        link = Link(lesson.id, names.file_name(lesson.title, lesson.id))
        memory = batch.put(replace(memory, links=(*memory.links, link)))
    if _is_current(memory, lesson):
        if memory.derived and (file := _file(batch, lesson)) and not memory.file:
            batch.put(replace(memory, file=file))  # Format 2 did not tie it to its passage.
        return Item(CREATE, memory) if memory.absent else Item(SKIP, memory, UNCHANGED)
    with batch.workspace.store.catalog() as stored:
        known = stored.version(memory.id, lesson.version)
    # Another checkout, or this one earlier, has had this very text.
    if known and memory.is_passage and not memory.head.deleted:
        return Item(UPDATE if memory.exists else CREATE, known)
    if reason := _why_left(memory, lesson):
        return Item(SKIP, memory, reason)
    return Item(UPDATE if memory.exists else CREATE, _revise(batch, memory, lesson))


def lose(memory_id: str, batch: Batch) -> Item | None:
    """Its passage is not in this checkout. Another may have it, so the store is left as it is."""
    memory = batch.catalog.get(memory_id)
    if memory and memory.is_passage:
        return _deleted(memory)
    return remove(memory_id, lambda m: not (is_edited(m) or m.conflicting or m.file), batch)


def remove(memory_id: str, may: Callable[[Memory], bool], batch: Batch) -> Item | None:
    """The deletion stays on this machine, since another clone may be on another branch."""
    memory = batch.catalog.get(memory_id)  # Somebody may have changed it since it was chosen.
    if memory is None or memory.head.deleted or memory.merged_into or not may(memory):
        return None
    learned = memory.head.learned or FROM_FILE
    head = revisions.successor(memory, batch.actor, "delete", deleted=True, learned=learned)
    return _deleted(_advance(batch, head))


def _deleted(memory: Memory) -> Item:
    kind, places = origin_of(memory)
    return Item(DELETE, memory, source=places[0], kind=kind)


def _file(batch: Batch, lesson: Lesson) -> File | None:
    is_tied = lesson.kind != COMMIT and batch.workspace.config.memory_prefix
    return File(lesson.places[0], lesson.version, OTHER_BRANCH) if is_tied else None


def _is_current(memory: Memory, lesson: Lesson) -> bool:
    was_removed = memory.derived and memory.head.deleted
    same_date = lesson.date in (None, memory.head.date)
    return Source.of(memory.head) == lesson.source and same_date and not was_removed


def _why_left(memory: Memory, lesson: Lesson) -> str:
    if not origin_of(memory)[0]:
        return UNCHANGED  # `import_markdown` brought it, and looks after it.
    if memory.head.deleted and not memory.derived:
        return UNCHANGED
    if is_edited(memory) or memory.conflicting:
        return "Its source has changed, but a person has edited it, so it stays as it is."
    is_same_commit = lesson.kind == COMMIT and Source.of(memory.head).digest == lesson.source.digest
    return UNCHANGED if is_same_commit and not memory.derived else ""


def _fields(lesson: Lesson) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "title": lesson.title,
        "content": lesson.content,
        "applies_to": lesson.applies_to,
        "status": lesson.status,
        "reviewer": "",
        "source": lesson.source.text,
        "learned": learned_as(lesson.kind),
    }
    return fields | ({"date": lesson.date} if lesson.date else {})


def _create(batch: Batch, project: str, lesson: Lesson) -> Memory:
    fields = _fields(lesson) | ({"time": lesson.time} if lesson.time else {})
    fields |= {"project": project, "type": lesson.type, "files": lesson.files}
    head = revisions.first(batch.actor, memory_id=lesson.id, aliases=lesson.aliases, **fields)
    if batch.catalog.named(head.file_name):
        head = replace(head, file_name=f"{names.slug(lesson.title)}-{lesson.id}.md")
    return _advance(batch, head, _file(batch, lesson))


def _revise(batch: Batch, memory: Memory, lesson: Lesson) -> Memory:
    head, fields, last = memory.head, _fields(lesson), Source.of(memory.head)
    if last.status == lesson.status and not memory.is_passage:
        is_refused = head.status not in (*SERVED_STATUSES, lesson.status)
        if last.digest == lesson.source.digest or is_refused:  # A person's review still stands.
            fields |= {"status": head.status, "reviewer": head.reviewer}
    fields["aliases"] = tuple(dict.fromkeys((*head.aliases, *lesson.aliases)))
    action = "undelete" if head.deleted else "edit"
    head = revisions.rewrite(memory, batch.actor, action, **fields)
    return _advance(batch, head, _file(batch, lesson))


def _advance(batch: Batch, head: Revision, file: File | None = None) -> Memory:
    """Clones that learn the same text give it the same revision id."""
    revision_id = digest(head.memory_id, sorted(head.parents), head.source, head.action)
    memory = revisions.advance(batch.catalog.get(head.memory_id), replace(head, id=revision_id))
    return batch.put(replace(memory, file=file, approved=None if file else memory.approved))
