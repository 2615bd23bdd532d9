"""What branches that were deleted without merging have left, for a person to adopt or reject."""

from memories.rules import branches, revisions
from memories.runtime.workspace import Workspace
from memories.types import Actor, Memory


def by_branch(workspace: Workspace, actor: Actor) -> dict[str, list[Memory]]:
    """Each memory as that branch had it."""
    with workspace.store.catalog() as catalog:
        memories = [memory for memory in catalog.on_branches() if actor.sees(memory)]
    refs = workspace.refs.now()
    found: dict[str, list[Memory]] = {}
    for memory in sorted(memories, key=lambda memory: memory.head.time):
        for branch in sorted(branches.branches_of(memory) - {""}):
            left = branches.seen_from(memory, branch)
            if not refs.exists(branch) and left.served and not _was_undone(left):
                found.setdefault(branch, []).append(left)
    return found


def _was_undone(memory: Memory) -> bool:
    """Whether it says what the default branch does, as after a rejection of its edit."""
    default = (version.head for version in memory.other_versions if not version.branch)
    return any(revisions.same_text(head, memory.head) for head in default)
