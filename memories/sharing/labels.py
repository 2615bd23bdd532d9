"""How far a file's word is taken, by where the file is."""

from dataclasses import replace

from memories.rules import revisions
from memories.sharing.commits import Committed
from memories.types import APPROVED, OTHER_BRANCH, PROPOSED, Memory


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


def away_from_files(memory: Memory) -> Memory:
    """Git cannot be asked, so it goes by where its text was first met."""
    return as_unreviewed(memory) if memory.file and memory.file.origin == OTHER_BRANCH else memory
