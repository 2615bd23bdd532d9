"""Which checks a branch breaks, and which it changes. It needs no store."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memories.anchors.branch import fork_point
from memories.checks import changes, engine
from memories.checks.check import Check, has_check, in_force
from memories.checks.engine import Finding
from memories.config import Config
from memories.errors import Notice
from memories.redaction.redactor import Redactor
from memories.runtime.workspace import Workspace
from memories.serving import stores
from memories.sharing import arrivals, default_branch
from memories.sharing.commits import Committed
from memories.sharing.served import Served
from memories.types import USER, Actor, Memory

_SECONDS = 240
_MOST_BYTES = 50_000_000


class Changed(NamedTuple):
    was: Check
    path: str  # Of its memory's file.
    now: Check | None  # None if it is removed.


@dataclass(frozen=True)
class Report:
    checked: int = 0
    findings: list[Finding] = field(default_factory=list)
    unchecked: dict[Check, str] = field(default_factory=dict)
    changed: list[Changed] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)
    failed: bool = False  # An approved check may be broken without our knowing.


def check(
    workspace: Workspace, actor: Actor, memories: list[Memory], served: Served, ref: str | None
) -> Report:
    """Since the branch left `ref`, or in what is staged if there is none."""
    config, root = workspace.config, workspace.config.workspace
    base = changes.head(root) if ref is None else fork_point(root, ref)
    changed = changes.since(root, base, _MOST_BYTES, staged=ref is None)
    # The report may be posted on a pull request, where nothing personal belongs.
    shared = [memory for memory in memories if not memory.head.personal]
    included, warnings = _included(workspace, actor)
    own = dict.fromkeys(in_force([*shared, *included]))
    # A branch cannot let itself off: what the default branch has approved holds until the merge.
    tips = default_branch.find(root).tips
    as_merged = {m.file.path for m in shared if m.file and m.served and not m.unmerged}
    held = _committed(config, tips, lambda path: path not in as_merged).values()
    checks = dict.fromkeys([*own, *(check for check in held if check.approved)])
    ordered = sorted(checks, key=lambda check: not check.approved)
    verdict = engine.on_changes(ordered, changed, config.memory_prefix, _SECONDS)
    before = _committed(config, [base], changed.__contains__)
    # The branch that replaces a faulty pattern must be able to pass.
    failed = any(check.approved and check in own for check in verdict.unchecked)
    failed |= bool(served.doubt and verdict.findings)
    count, altered = len({check.memory_id for check in checks}), list(_changed(before, shared))
    return Report(count, verdict.findings, verdict.unchecked, altered, warnings, failed)


def _committed(
    config: Config, tips: Sequence[str], wanted: Callable[[str], bool]
) -> dict[str, Check]:
    """By path, the check that holds in each of these memory files of a commit."""
    commit = Committed(config, tips if config.memory_prefix else ())
    prefix, redactor = config.memory_prefix, Redactor(config.allowed_secrets)
    is_shared = config.auto_sync or any(settings.sync.auto for settings in commit.settings)
    commit.blobs = {p: b for p, b in commit.blobs.items() if is_shared and wanted(prefix + p)}
    return {
        prefix + memory.file.path: check
        for memory in arrivals.committed_memories(config, commit)
        for check in in_force([replace(memory, head=redactor.revision(memory.head))])[:1]
        if memory.file
    }


def _included(workspace: Workspace, actor: Actor) -> tuple[list[Memory], list[Notice]]:
    if not workspace.config.includes:
        return [], []
    view, left_out = stores.with_others(workspace, actor)
    with view.catalog() as catalog:
        return [m for m in catalog.records() if m.found_in not in ("", USER)], left_out


def _changed(before: dict[str, Check], memories: list[Memory]) -> Iterator[Changed]:
    by_name = {memory.file_name: memory for memory in memories}
    for path, was in before.items():
        memory = by_name.get(was.file_name)
        now = Check.of(memory.head) if memory and memory.served and has_check(memory.head) else None
        still_approved = any(check.approved for check in in_force([memory] if memory else []))
        if not now or now.demands != was.demands or (was.approved and not still_approved):
            yield Changed(was, path, now)
