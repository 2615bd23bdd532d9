"""Which memories are stale, or touched by a branch. Works from the exports alone, too."""

from dataclasses import dataclass

from memories.anchors.branch import BranchDiff
from memories.anchors.checkout import Stale
from memories.anchors.history import History
from memories.read import lookup
from memories.runtime.workspace import Workspace
from memories.types import APPROVED, Actor, Anchor, Memory, Revision
from sync.files import inspection
from sync.merge.local_state import ids_of
from sync.merge.records import Record
from sync.operations import redacting


@dataclass(frozen=True)
class Finding:
    head: Revision
    stale: tuple[Stale, ...]
    touched: tuple[tuple[Anchor, str], ...]  # Each with what the branch does to it.


@dataclass(frozen=True)
class Check:
    checked: int  # Memories with anchors.
    findings: list[Finding]
    warnings: list[str]


def check(workspace: Workspace, actor: Actor, project: str, ref: str | None = None) -> Check:
    """Stale memories; or, given a ref, those whose code the branch has touched since."""
    branch = (
        None if ref is None else BranchDiff(workspace.config.workspace, ref, workspace.checkout)
    )
    memories = _current(workspace, actor, project)
    # The report may be posted on a pull request, where nothing personal belongs.
    heads = [m.head for m in memories if m.served and m.head.files and not m.head.personal]
    findings = []
    for head in heads:
        effects = ((anchor, branch.effect(anchor)) for anchor in head.files) if branch else ()
        touched = tuple((anchor, effect) for anchor, effect in effects if effect)
        stale = workspace.checkout.staleness(head.files) if touched or not branch else ()
        if touched or stale:
            findings.append(Finding(head, stale, touched))
    findings.sort(key=lambda f: (not f.stale, f.head.status != APPROVED, f.head.file_name))
    return Check(len(heads), findings, _warnings(workspace, project, known=bool(memories)))


def _current(workspace: Workspace, actor: Actor, project: str) -> list[Memory]:
    """What this machine holds, unless the exports have a later revision of it."""
    held = [
        memory for memory in lookup.records(workspace, actor, project) if not memory.merged_into
    ]
    by_id = {memory_id: memory for memory in held for memory_id in ids_of(memory)}
    current = {memory.id: memory for memory in held}
    redactor = workspace.redactor()
    for shared in inspection.shared_memories(workspace.config, project):
        ours = next((by_id[i] for i in sorted(ids_of(shared)) if i in by_id), None)
        replaced = (*shared.head.parents, *shared.head.ancestors)
        if ours is None or (ours.head.id in replaced and not ours.head.erased):
            head = shared.head
            if head.files:  # Only these are shown, and they have not passed the write path.
                head = redacting.redacted(Record(head), redactor).revision
            current[ours.id if ours else shared.id] = Memory(head=head)
    return list(current.values())


def _warnings(workspace: Workspace, project: str, *, known: bool) -> list[str]:
    """Why a check that finds nothing may not have been able to."""
    history = History(workspace.config.workspace)
    warnings = []
    if not known:
        others = [name for name in inspection.projects(workspace.config) if name != project]
        hint = f" The exports hold: {', '.join(others)}. Use --project." if others else ""
        warnings.append(f"There are no memories of project {project}, stored or exported.{hint}")
    if not history.exists():
        warnings.append("This is not a git checkout, so nothing is called stale.")
    elif history.is_shallow():
        warnings.append(
            "This clone is shallow, so deleted and renamed code may go unnoticed. "
            "Fetch it whole (`fetch-depth: 0` in GitHub Actions)."
        )
    return warnings
