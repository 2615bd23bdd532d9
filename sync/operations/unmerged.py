"""What becomes of a branch's versions of memories when it merges, is renamed or is deleted."""

import json
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from memories.branches.merges import Merges
from memories.branches.refs import LOCAL
from memories.errors import NotFound
from memories.read import left_behind
from memories.rules import branches, revisions
from memories.runtime.workspace import Workspace
from memories.sql import audit
from memories.types import REJECTED, Actor, Memory, Version
from memories.write import review
from memories.write.batch import Batch
from memories.write.transaction import transaction
from sync.merge.export_plan import Shared
from sync.merge.import_plan import Planner
from sync.merge.local_state import ids_of
from sync.merge.records import Published, Record, grouped
from sync.operations.loading import local_state

_Step = Callable[[Batch, Memory, Version], None]


def _unmerged(workspace: Workspace) -> list[tuple[Memory, Version]]:
    with workspace.store.catalog() as catalog:
        memories = catalog.on_branches()
    return [(m, v) for m in memories for v in branches.versions_of(m) if v.branch]


def _apply(
    workspace: Workspace, actor: Actor, chosen: Sequence[tuple[Memory, Version]], step: _Step
) -> None:
    """A version that has changed since it was chosen is left for the next look."""
    if chosen:
        with transaction(workspace, actor, branch="") as batch:
            for memory, version in chosen:
                now = batch.catalog.get(memory.id)
                if now and version in branches.versions_of(now):
                    step(batch, now, version)


def _merge(batch: Batch, memory: Memory, version: Version) -> None:
    """As an import would: if the default branch has changed the memory too, that is a conflict."""
    if "" not in branches.branches_of(memory):
        batch.put(branches.moved(memory, version.branch, ""))
        return
    local = local_state(batch.workspace.store, batch.catalog)
    record = local.record(branches.showing(memory, version))
    Planner(local, Published.of([]), revisions.now()).plan(grouped([record], local.same_as))
    for change in local.changes:
        before = batch.catalog.get(change.memory.id)
        batch.put(branches.imported(before, change.memory, ""), history=change.history)
    batch.put(branches.without(batch.catalog.get(memory.id) or memory, version.branch))


def follow_files(workspace: Workspace, records: Sequence[Record]) -> None:
    """The versions that the default branch's files hold have merged, however they got there."""
    if not (unmerged := _unmerged(workspace)):
        return
    shared = Shared(records)

    def step(batch: Batch, memory: Memory, version: Version) -> None:
        if shared.holds(version.head):
            _merge(batch, memory, version)
        elif "" not in branches.branches_of(memory):  # The branch went on after it was merged.
            known = shared.heads([memory.id])[0]
            if known.revision.content and known.revision.memory_id == memory.id:
                earlier = Version("", batch.redactor.revision(known.revision))
                batch.put(replace(memory, other_versions=(*memory.other_versions, earlier)))

    chosen = [
        (memory, version)
        for memory, version in unmerged
        if shared.holds(version.head)
        or ("" not in branches.branches_of(memory) and shared.groups([memory.id]))
    ]
    _apply(workspace, workspace.local_actor("sync"), chosen, step)


def follow_git(workspace: Workspace) -> None:
    """This covers what no file tells: memories that were never exported."""
    refs = workspace.refs.now()
    # What was rejected after its branch was deleted stays for good, and is not worth a question.
    unmerged = [
        (memory, version)
        for memory, version in _unmerged(workspace)
        if refs.exists(version.branch) or version.head.status != REJECTED
    ]
    if not (unmerged and refs.default):
        return
    merges = Merges(workspace.config.workspace, refs)
    tips = _last_tips(workspace, {version.branch for _, version in unmerged})
    names = {branch: merges.new_name(branch) or branch for branch in tips}
    merged = {
        (branch, commits)
        for branch, commits in {(version.branch, version.commits) for _, version in unmerged}
        if names[branch] == refs.default or merges.is_merged(names[branch], commits, tips[branch])
    }

    # A new branch with a deleted one's name must not share what that one left.
    left_over = {
        (memory.id, version.branch)
        for memory, version in unmerged
        if not version.head.source  # An imported text has the time of its file.
        and merges.was_cut_after(version.branch, version.head.time)
    }

    def step(batch: Batch, memory: Memory, version: Version) -> None:
        if (memory.id, version.branch) in left_over:
            batch.put(branches.moved(memory, version.branch, _deleted_name(memory, version)))
        elif (version.branch, version.commits) in merged:
            _merge(batch, memory, version)
        elif names[version.branch] not in branches.branches_of(memory):
            batch.put(branches.moved(memory, version.branch, names[version.branch]))

    chosen = [
        (m, v)
        for m, v in unmerged
        if (v.branch, v.commits) in merged
        or names[v.branch] != v.branch
        or (m.id, v.branch) in left_over
    ]
    _apply(workspace, workspace.local_actor("sync"), chosen, step)


def _deleted_name(memory: Memory, version: Version) -> str:
    """Git allows no space in a branch's name, so no later branch can take this one."""
    name = f"{version.branch} (deleted)"
    while name in branches.branches_of(memory):
        name += " (again)"
    return name


def _last_tips(workspace: Workspace, names: Collection[str]) -> dict[str, str]:
    """Where each branch was last seen. Git forgets that when its worktree is removed."""
    path, commits = workspace.config.local_folder / "branch-tips.json", workspace.refs.now().commits
    before: dict[str, str] = {}
    with suppress(OSError, ValueError, TypeError):
        before = dict(json.loads(path.read_bytes()))
    tips = {name: commits.get(LOCAL + name) or str(before.get(name, "")) for name in names}
    if tips != before:
        with suppress(OSError):
            path.write_text(json.dumps(tips), encoding="utf-8")
    return tips


def _reject(batch: Batch, memory: Memory, version: Version) -> None:
    if memory.other_versions:
        batch.put(branches.without(memory, version.branch))
    else:
        note = "Its branch was deleted without merging."
        review.stage_review(batch, replace(memory, approved=None), REJECTED, note)


def decide(
    workspace: Workspace, actor: Actor, branch: str, ids: Collection[str] = (), *, adopt: bool
) -> int:
    """Adopt or reject what a deleted branch left: these memories, or all. Returns how many.

    A rejected version stays in its memory's history.
    """
    left = left_behind.by_branch(workspace, actor).get(branch, [])
    named = [memory for memory in left if not ids or memory.id in ids]
    if not named:
        raise NotFound("That branch has left nothing to decide, or it is not deleted.", "branch")
    # What a memory superseded on the branch shares its fate.
    retired = {memory.head.supersedes for memory in named}
    chosen = [
        (memory, version)
        for memory, version in _unmerged(workspace)
        if version.branch == branch
        and actor.sees(memory)
        and (
            any(memory.id == other.id for other in named)
            or (version.head.action == "supersede" and retired & ids_of(memory))
        )
    ]
    _apply(workspace, actor, chosen, _merge if adopt else _reject)
    for memory in (m for m in named if adopt or m.other_versions):  # A review records itself.
        audit.record(workspace.database, actor, "adopt" if adopt else "discard", memory=memory)
    return len(named)
