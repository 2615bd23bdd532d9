"""What branches that were deleted without merging have left, for a person to adopt or reject."""

from memories.rules import branches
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
            if not refs.exists(branch) and (left := branches.seen_from(memory, branch)).served:
                found.setdefault(branch, []).append(left)
    return found
