"""A memory has a version for each branch that changed it and has not merged. No I/O.

A branch is named by its short name, and the default branch by the empty string.
"""

from dataclasses import replace

from memories.types import Memory, Version

# People's verdicts are not among these: they hold wherever the version that they judge does.
_WRITING = ("create", "edit", "restore", "supersede")


def versions_of(memory: Memory) -> tuple[Version, ...]:
    own = Version(
        memory.branch, memory.head, memory.approved, memory.equivalent_heads, memory.commits
    )
    return (own, *memory.other_versions)


def branches_of(memory: Memory) -> set[str]:
    return {memory.branch, *(version.branch for version in memory.other_versions)}


def showing(memory: Memory, version: Version) -> Memory:
    """The memory with this version as its head, in place of any other of that branch."""
    return replace(
        memory,
        branch=version.branch,
        head=version.head,
        approved=version.approved,
        equivalent_heads=version.equivalent_heads,
        commits=version.commits,
        other_versions=tuple(v for v in versions_of(memory) if v.branch != version.branch),
    )


def seen_from(memory: Memory, branch: str | None) -> Memory:
    """That branch's version, else the default branch's, else another's. None takes any."""
    if branch is None or not memory.other_versions or memory.branch == branch:
        return memory
    found = {version.branch: version for version in versions_of(memory)}
    version = found.get(branch) or found.get("")
    return showing(memory, version) if version else memory


def own_or_newest(memory: Memory, branch: str) -> Memory:
    if not memory.other_versions:
        return memory
    best = max(versions_of(memory), key=lambda v: (v.branch == branch != "", v.head.time))
    return showing(memory, best)


def is_foreign(memory: Memory, branch: str | None) -> bool:
    """Whether it exists on other branches only."""
    return branch is not None and bool(memory.branch) and not branches_of(memory) & {"", branch}


def without(memory: Memory, branch: str) -> Memory:
    """The memory without one branch's version. It must have another."""
    first, *others = (version for version in versions_of(memory) if version.branch != branch)
    return replace(showing(memory, first), other_versions=tuple(others))


def moved(memory: Memory, branch: str, to: str) -> Memory:
    """One branch's version becomes that of another, which has none."""
    memory = seen_from(memory, branch)
    return replace(memory, branch=to, commits=memory.commits if to else ())


def written(before: Memory | None, after: Memory, branch: str, commits: tuple[str, ...]) -> Memory:
    """Give a new head to the branch that it was written on, and keep the version it forks from."""
    head = after.head
    if head.deleted and before and before.other_versions:  # A deletion holds on every branch.
        parents = (*head.parents, *(version.head.id for version in before.other_versions))
        whole = replace(after, head=replace(head, parents=parents), other_versions=())
        return moved(whole, whole.branch, "") if "" in branches_of(before) else whole
    if before and before.head.project != head.project:  # So does a move to another project.
        others = (
            replace(v, head=replace(v.head, project=head.project)) for v in after.other_versions
        )
        return replace(after, other_versions=tuple(others))
    if head.personal or head.learned or (before and head.action not in _WRITING):
        return after
    kept = tuple(v for v in versions_of(before) if v.branch != branch) if before else ()
    return replace(after, branch=branch, commits=commits if branch else (), other_versions=kept)


def imported(before: Memory | None, after: Memory, branch: str) -> Memory:
    """An import knows nothing of branches, so what it made of one version gets the rest back."""
    if before is None or after.head.erased:
        return after
    # Files of another branch that replace the head show that it belongs to no single one.
    shared = is_foreign(before, branch) and after.head.id != before.head.id
    return replace(
        after,
        branch="" if shared else before.branch,
        commits=() if shared else before.commits,
        other_versions=before.other_versions,
    )
