"""What each lesson does to the store. What a person has written or deleted always stands."""

from dataclasses import replace
from typing import Any

from memories.import_export.incoming import Source, digest
from memories.import_export.staging import CREATE, DELETE, SKIP, UNCHANGED, UPDATE, Step
from memories.learning.lesson import COMMIT, Lesson, is_edited, origin_of
from memories.rules import names, revisions
from memories.types import (
    FROM_FILE,
    FROM_HISTORY,
    OTHER_BRANCH,
    SERVED_STATUSES,
    File,
    Link,
    Memory,
    Revision,
)
from memories.write.batch import Batch


def stage(batch: Batch, project: str, lesson: Lesson, was: str = "") -> Step:
    """`was` is the id of the memory that held this lesson before it was reworded or moved."""
    memory = batch.catalog.follow(lesson.id) or batch.catalog.follow(was)
    if memory is None:
        titled = batch.catalog.titled(project, lesson.type, lesson.title)
        teams = (m for m in titled if m.exists and not m.derived)
        if same := next((m for m in teams if m.head.content == lesson.content), None):
            return Step(SKIP, same, UNCHANGED)
        return Step(CREATE, _create(batch, project, lesson))
    if memory.head.erased:
        return Step(SKIP, memory, UNCHANGED)
    if not batch.catalog.follow(lesson.id):
        link = Link(lesson.id, names.file_name(lesson.title, lesson.id))
        memory = batch.put(replace(memory, links=(*memory.links, link)))
    if _is_current(memory, lesson):
        if memory.derived and (file := _file(batch, lesson)) and not memory.file:
            batch.put(replace(memory, file=file))  # Format 2 did not tie it to its passage.
        return Step(CREATE, memory) if memory.absent else Step(SKIP, memory, UNCHANGED)
    if known := _known_version(batch, memory, lesson):
        return Step(UPDATE if memory.exists else CREATE, known)
    if reason := _why_left(memory, lesson):
        return Step(SKIP, memory, reason)
    return Step(UPDATE if memory.exists else CREATE, _revise(batch, memory, lesson))


def remove(batch: Batch, memory: Memory) -> Step:
    """The deletion stays on this machine, since another clone may be on another branch."""
    learned = memory.head.learned or FROM_FILE
    head = revisions.successor(memory, batch.actor, "delete", deleted=True, learned=learned)
    return Step(DELETE, _advance(batch, head))


def _file(batch: Batch, lesson: Lesson) -> File | None:
    is_tied = lesson.kind != COMMIT and batch.workspace.config.memory_prefix
    return File(lesson.places[0], lesson.version, OTHER_BRANCH) if is_tied else None


def _known_version(batch: Batch, memory: Memory, lesson: Lesson) -> Memory | None:
    """Another checkout, or this one earlier, has had this very text."""
    with batch.workspace.store.catalog() as stored:
        known = stored.version(memory.id, lesson.version)
    return known if memory.is_passage and not memory.head.deleted else None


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
    if lesson.kind == COMMIT and Source.of(memory.head).digest == lesson.source.digest:
        return "" if memory.derived else UNCHANGED
    return ""


def _fields(lesson: Lesson) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "title": lesson.title,
        "content": lesson.content,
        "applies_to": lesson.applies_to,
        "status": lesson.status,
        "reviewer": "",
        "source": lesson.source.text,
        "learned": FROM_HISTORY if lesson.kind == COMMIT else FROM_FILE,
    }
    return fields | ({"date": lesson.date} if lesson.date else {})


def _create(batch: Batch, project: str, lesson: Lesson) -> Memory:
    fields = _fields(lesson) | ({"time": lesson.time} if lesson.time else {})
    head = revisions.first(
        batch.actor,
        memory_id=lesson.id,
        project=project,
        type=lesson.type,
        files=lesson.files,
        aliases=lesson.aliases,
        **fields,
    )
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
    return _advance(
        batch, revisions.rewrite(memory, batch.actor, action, **fields), _file(batch, lesson)
    )


def _advance(batch: Batch, head: Revision, file: File | None = None) -> Memory:
    """Clones that learn the same text give it the same revision id."""
    revision_id = digest(head.memory_id, sorted(head.parents), head.source, head.action)
    memory = revisions.advance(batch.catalog.get(head.memory_id), replace(head, id=revision_id))
    return batch.put(replace(memory, file=file, approved=None if file else memory.approved))
