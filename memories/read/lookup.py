"""The read path: one memory, its history, and lists. A read is limited to what its actor sees."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from memories.errors import InvalidInput, NotFound
from memories.index.catalog import Group, GroupFilter, Records
from memories.rules import branches, validation
from memories.runtime.workspace import Workspace
from memories.store import rows
from memories.types import SERVED_STATUSES, STATUSES, Actor, Memory, Revision

_MOST_CANDIDATES_NAMED = 20


def within(
    actor: Actor,
    *,
    project: str | None = None,
    memory_type: str | None = None,
    statuses: Collection[str] = SERVED_STATUSES,
) -> GroupFilter:
    """A filter over groups. A missing project or type means all."""
    project = validation.project(project) if project else None
    memory_type = validation.memory_type(memory_type) if memory_type else None

    def admits(group: Group) -> bool:
        return (
            # What is found in another store holds for every project.
            (project in (None, group.project) or bool(group.found_in))
            and memory_type in (None, group.type)
            and group.status in statuses
            and actor.may_see(group.project, group.personal, group.owner)
        )

    return admits


def version(memory: Memory, branch: str | None, admits: GroupFilter) -> Memory | None:
    """An admitted memory as a branch has it, unless the filter leaves out that version's status."""
    if not memory.other_versions:
        return memory
    seen = branches.seen_from(memory, branch)
    return (
        seen if seen.exists and admits(Group.of(seen)._replace(status=seen.head.status)) else None
    )


def versions(
    memories: Iterable[Memory], branch: str | None, admits: GroupFilter
) -> Iterator[Memory]:
    return filter(None, (version(memory, branch, admits) for memory in memories))


def named(catalog: Records, actor: Actor, name: str, project: str = "") -> list[Memory]:
    """The memories with this handle or alias, deleted or not. `project` only breaks a tie."""
    candidates = [memory for memory in catalog.named(name) if actor.sees(memory)]
    candidates = [memory for memory in candidates if memory.file_name == name] or candidates
    return [memory for memory in candidates if memory.head.project == project] or candidates


def lookup(catalog: Records, actor: Actor, name: str, project: str = "") -> Memory | None:
    candidates = named(catalog, actor, name, project)
    if len(candidates) > 1:
        listed = ", ".join(
            f"`{memory.file_name}` ({memory.head.project})"
            for memory in candidates[:_MOST_CANDIDATES_NAMED]
        )
        rest = len(candidates) - _MOST_CANDIDATES_NAMED
        raise InvalidInput(
            f"That name is ambiguous. Use one of these instead: {listed}"
            + (f", and {rest} more." if rest > 0 else "."),
            "fileName",
        )
    return candidates[0] if candidates else None


def resolve(catalog: Records, actor: Actor, file_name: str, field: str = "fileName") -> Memory:
    memory = lookup(catalog, actor, validation.file_name(file_name, field))
    if memory is None:
        raise NotFound(
            f"No memory has that `{field}`. Search or list the memories, and copy the name shown.",
            field,
        )
    return memory


def get(workspace: Workspace, actor: Actor, file_name: str) -> Memory:
    with workspace.store.catalog() as catalog:
        memory = resolve(catalog, actor, file_name)
    return branches.seen_from(memory, workspace.branch_for(actor))


def by_ids(workspace: Workspace, actor: Actor, memory_ids: Collection[str]) -> dict[str, Memory]:
    """The visible memories among these ids, following merges."""
    with workspace.store.catalog() as catalog:
        found = {memory_id: catalog.follow(memory_id) for memory_id in memory_ids}
    return {key: memory for key, memory in found.items() if memory and actor.sees(memory)}


def records(workspace: Workspace, actor: Actor, project: str | None = None) -> list[Memory]:
    """Every visible record, whatever its state."""
    name = validation.project(project) if project else None
    with workspace.store.catalog() as catalog:
        every = catalog.records()
    return [m for m in every if name in (None, m.head.project) and actor.sees(m)]


def successors(catalog: Records, memory: Memory) -> list[Memory]:
    """The served memories that supersede this one."""
    ids = {memory.id, *(link.id for link in memory.links)}
    return [other for other in catalog.records() if other.head.supersedes in ids and other.served]


class Succession(NamedTuple):
    predecessor: Memory | None
    successors: list[Memory]


def succession(workspace: Workspace, actor: Actor, memory: Memory) -> Succession:
    """What a memory supersedes, and what supersedes it."""
    with workspace.store.catalog() as catalog:
        before = catalog.follow(memory.head.supersedes)
        after = [other for other in successors(catalog, memory) if actor.sees(other)]
    return Succession(before if before and actor.sees(before) else None, after)


def projects(workspace: Workspace, actor: Actor) -> Counter[str]:
    """How many served memories each visible project has."""
    counts: Counter[str] = Counter()
    with workspace.store.catalog() as catalog:
        for group, count in catalog.counts(within(actor)).items():
            counts[group.project] += count
    return counts


@dataclass(frozen=True)
class Past:
    """A revision in a history. It has no number if it was never this memory's current one."""

    number: int | None
    revision: Revision


def histories(workspace: Workspace, memories: Sequence[Memory]) -> dict[str, list[Past]]:
    """Each memory's revisions, oldest first, with those of the memories merged into it."""
    owner = {link.id: memory.id for memory in memories for link in memory.links}
    owner |= {memory.id: memory.id for memory in memories}
    found: dict[str, dict[tuple[str, int | None], Past]] = {memory.id: {} for memory in memories}
    for row in workspace.store.read(lambda table: table.history_rows(owner)):
        history = found[owner[row.memory_id]]
        if row.kind == rows.MEMORY and row.memory_id == owner[row.memory_id]:
            state = rows.to_memory(row)
            past = Past(state.number, state.head)
        else:
            past = Past(None, rows.to_revision(row))
        history.setdefault((past.revision.id, past.number), past)
    return {memory_id: _without_repeats(list(h.values())) for memory_id, h in found.items()}


def _without_repeats(history: list[Past]) -> list[Past]:
    numbered = {past.revision.id for past in history if past.number}
    return [past for past in history if past.number or past.revision.id not in numbered]


def history(workspace: Workspace, memory: Memory) -> list[Past]:
    return histories(workspace, [memory])[memory.id]


@dataclass(frozen=True)
class Page:
    memories: list[Memory]
    counts: Counter[str]  # By type, over the whole filter.

    @property
    def total(self) -> int:
        return self.counts.total()


def newest(
    workspace: Workspace,
    actor: Actor,
    *,
    project: str | None = None,
    memory_type: str | None = None,
    statuses: Collection[str] = STATUSES,
    limit: int,
    offset: int = 0,
    history: bool = True,
    other_branches: bool = True,
) -> Page:
    """Existing memories by date, then by time of change. `history` admits those from commits."""
    visible = within(actor, project=project, memory_type=memory_type, statuses=statuses)
    branch = workspace.branch_for(actor)

    def admits(group: Group) -> bool:
        here = other_branches or group.is_on(branch)
        return visible(group) and here and (history or not group.from_history)

    start = validation.count(offset, "offset", 0)
    stop = start + validation.count(limit, "limit", 1)
    counts: Counter[str] = Counter()
    with workspace.store.catalog() as catalog:
        for group, count in catalog.counts(admits).items():
            counts[group.type] += count
        found = versions(catalog.newest(admits), branch, admits)
        return Page(list(islice(found, start, stop)), counts)


def context(
    workspace: Workspace,
    actor: Actor,
    *,
    project: str | None = None,
    memory_type: str | None = None,
    limit: int = 10,
) -> Page:
    """The newest memories that recall may serve."""
    return newest(
        workspace,
        actor,
        project=project,
        memory_type=memory_type,
        statuses=SERVED_STATUSES,
        history=False,
        other_branches=False,
        limit=limit,
    )
