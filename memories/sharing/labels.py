"""How far a file's word is taken, by where the file is."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from memories.rules import revisions
from memories.sharing.commits import Committed
from memories.types import APPROVED, DEPRECATED, OTHER_BRANCH, PROPOSED, Memory


def as_merged(memory: Memory, default: Committed) -> Memory:
    """On the default branch. For some teams, the pull request was the review."""
    if default.approves_on_merge and memory.head.status == PROPOSED:
        memory = replace(memory, head=replace(memory.head, status=APPROVED))
    return as_stated(memory)


def as_stated(memory: Memory) -> Memory:
    return memory if memory.head.status == PROPOSED else replace(memory, approved=None)


def as_unreviewed(memory: Memory) -> Memory:
    """Neither a stranger's pull request nor an edit of the file can approve or pin."""
    if memory.head.status == APPROVED:
        memory = replace(memory, head=replace(memory.head, status=PROPOSED, reviewer=""))
    return revisions.with_pin(as_stated(memory), False)


def superseded(ids: Iterable[str], get: Callable[[str], Memory | None]) -> dict[str, Memory]:
    """What these memories supersede and is still served: a merge approves, and writes nothing."""
    found = {}
    for new in filter(None, map(get, ids)):
        approved = new.head if new.head.status == APPROVED else new.approved
        old = get(approved.supersedes) if approved and new.served and new.file else None
        if old and old.served and old.file and not old.is_passage and old.head.supersedes != new.id:
            found[old.id] = old
    return found


def as_retired(memory: Memory) -> Memory:
    return as_stated(replace(memory, head=replace(memory.head, status=DEPRECATED, reviewer="")))


def away_from_files(memory: Memory) -> Memory:
    """Git cannot be asked, so it goes by where its text was first met."""
    return as_unreviewed(memory) if memory.file and memory.file.origin == OTHER_BRANCH else memory
