"""What an assistant should know when a session starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

from memories import limits
from memories.index.catalog import Catalog, Group, GroupFilter
from memories.read import lookup, search
from memories.read.search import Hit
from memories.rules import summaries, validation
from memories.runtime.workspace import Workspace
from memories.types import APPROVED, DURABLE_TYPES, PROMPT, SUMMARY, Actor, Memory

_KEY_TYPES = ("decision", "convention")
DEFAULT_LIMIT = 6


@dataclass(frozen=True)
class Briefing:
    summary: Memory | None
    goal: str
    next_steps: str
    files: str  # As the summary lists them.
    anchors: list[str]  # Those of the decisions, unless the summary has them.
    decisions: list[Memory]
    hits: list[Memory]  # What the query found, then what is recent.
    found: dict[str, Hit]  # By memory id, for those that the query found.
    total: int
    notice: str


def bootstrap(
    workspace: Workspace,
    actor: Actor,
    query: str | None = None,
    *,
    project: str | None = None,
    limit: int = DEFAULT_LIMIT,
    use_model: bool = True,
) -> Briefing:
    limit = validation.count(limit, "limit", 1, limits.SEARCH_HITS)
    visible = lookup.within(actor, project=project)

    # A superuser may read everyone's sessions, but resumes only their own.
    def admits(group: Group) -> bool:
        return visible(group) and (not group.personal or actor.owns(group.owner))

    results = None
    if query and query.strip():
        results = search.ranked(
            workspace,
            query,
            lambda g: g.type != PROMPT and admits(g),
            2 * limit + 1,
            use_model=use_model,
        )
    found = {hit.memory.id: hit for hit in results.hits} if results else {}
    matching = [hit.memory for hit in found.values()]
    own_project, branch = workspace.default_project(actor), workspace.branch_of(actor, SUMMARY)
    with workspace.store.catalog() as catalog:
        summary = _summary_to_resume(
            catalog, lambda group: group.project == own_project and admits(group), branch
        ) or _summary_to_resume(catalog, admits, branch)
        decisions = _key_decisions(catalog, admits, matching, limit)
        recent = catalog.newest(lambda group: group.type in DURABLE_TYPES and admits(group))
        shown = {memory.id for memory in (*decisions, *filter(None, [summary]))}
        hits = _first_distinct(chain(matching, recent), limit, shown)
        total = catalog.counts(admits).total()
    hits.sort(key=lambda m: (m.id not in found, m.head.type not in (SUMMARY, *_KEY_TYPES)))
    sections = summaries.sections(summary.head.content) if summary else {}
    files = sections.get(summaries.RELEVANT_FILES, "")
    entries = dict.fromkeys(anchor.entry for m in decisions for anchor in m.head.files)
    return Briefing(
        summary=summary,
        # An imported summary may have no sections at all.
        goal=sections.get(summaries.GOAL, summary.head.content if summary else ""),
        next_steps=sections.get(summaries.NEXT_STEPS, ""),
        files=files,
        anchors=[entry for entry in entries if entry not in files],
        decisions=decisions,
        hits=hits,
        found=found,
        total=total,
        notice=results.notice if results else "",
    )


def _summary_to_resume(catalog: Catalog, admits: GroupFilter, branch: str) -> Memory | None:
    """The newest summary of the current branch, else the newest."""
    newest = None
    for summary in catalog.newest(lambda group: group.type == SUMMARY and admits(group)):
        if not branch or summary.head.branch == branch:
            return summary
        newest = newest or summary
    return newest


def _key_decisions(
    catalog: Catalog, admits: GroupFilter, matching: list[Memory], limit: int
) -> list[Memory]:
    def newest(*, approved: bool) -> Iterable[Memory]:
        return catalog.newest(
            lambda g: g.type in _KEY_TYPES and (g.status == APPROVED) == approved and admits(g)
        )

    on_the_query = (memory for memory in matching if memory.head.type in _KEY_TYPES)
    candidates = chain(on_the_query, newest(approved=True), newest(approved=False))
    chosen = _first_distinct(candidates, limit, set())
    return sorted(chosen, key=lambda memory: memory.head.status != APPROVED)


def _first_distinct(memories: Iterable[Memory], limit: int, besides: set[str]) -> list[Memory]:
    chosen: dict[str, Memory] = {}
    for memory in memories:
        if len(chosen) == limit:
            break
        if memory.id not in besides:
            chosen.setdefault(memory.id, memory)
    return list(chosen.values())
