"""What an assistant should know when a session starts."""

from dataclasses import dataclass, field
from itertools import islice

from memories import limits
from memories.index.catalog import Catalog, Group, GroupFilter
from memories.read import search
from memories.read.hits import Hit
from memories.read.recall import Eligible, approved_first
from memories.rules import summaries, validation
from memories.runtime.view import View
from memories.types import APPROVED, PROPOSED, SUMMARY, Actor, Memory, Revision

_KEY_TYPES = ("convention", "decision")
DEFAULT_LIMIT = 6
_WEAK_HITS = 2
_MOST_INDEXED = 1000  # Several briefings hold no more titles.
_SUMMARIES_COMPARED = 10


@dataclass(frozen=True)
class Briefing:
    summary: Memory | None
    goal: str
    next_steps: str
    files: str  # As the summary lists them.
    anchors: list[str]  # Those of the pinned and matching rules, unless the summary has them.
    decisions: list[Memory]  # The first few: pinned, on the query, then from the index.
    hits: list[Memory]  # What else the query found.
    found: dict[str, Hit]  # By memory id, for those that the query found.
    total: int
    notice: str
    pinned: list[Memory] = field(default_factory=list)
    index: list[Memory] = field(default_factory=list)  # The other conventions and decisions.
    unindexed: int = 0  # How many of those are not in `index`, in a large store.
    contradicted: dict[str, Hit] = field(default_factory=dict)  # Marked rules, by memory id.

    @property
    def weak(self) -> frozenset[str]:
        """The ids of those that are given only as weak hits, which count as no recall."""
        return frozenset(
            key for key, hit in self.found.items() if hit.weak and not hit.memory.pinned
        )


def bootstrap(
    view: View,
    actor: Actor,
    query: str | None = None,
    *,
    project: str | None = None,
    limit: int = DEFAULT_LIMIT,
    use_model: bool = True,
) -> Briefing:
    limit = validation.count(limit, "limit", 1, limits.SEARCH_HITS)
    eligible = Eligible(view, actor, project)
    found: dict[str, Hit] = {}
    summary, notice = None, ""
    if query and query.strip():
        asked = search.prepared(view, query, use_model=use_model)
        results = search.answer(view, actor, asked, eligible.group, 2 * limit)
        notice = results.notice
        found = {
            hit.memory.id: hit
            for place, hit in enumerate(results.hits)
            if place < _WEAK_HITS or not hit.weak
        }
        summary = _summary_named(view, asked, eligible.own)
    own_project, branch = view.default_project(actor), view.summary_branch(actor)
    with view.catalog() as catalog:
        summary = (
            summary
            or _latest_summary(
                catalog, lambda g: g.project == own_project and eligible.own(g), branch
            )
            or _latest_summary(catalog, eligible.own, branch)
        )
        pinned = sorted(filter(eligible.memory, catalog.pinned()), key=_place_of_pinned)
        index, unindexed = _index(catalog, eligible)
        total = catalog.counts(eligible.own).total()
    matching = [hit.memory for hit in found.values() if not hit.memory.pinned]
    on_the_query = [memory for memory in matching if memory.head.type in _KEY_TYPES][:limit]
    decisions = list({m.id: m for m in (*on_the_query, *pinned, *index[:limit])}.values())[:limit]
    sections = summaries.sections(summary.head.content) if summary else {}
    files = sections.get(summaries.RELEVANT_FILES, "")
    new = [Hit.whole(m) for m in (*pinned, *index) if m.head.status == PROPOSED and not m.derived]
    entries = dict.fromkeys(a.entry for m in (*on_the_query, *pinned) for a in m.head.files)
    return Briefing(
        summary=summary,
        goal=_goal(summary) if summary else "",
        next_steps=sections.get(summaries.NEXT_STEPS, ""),
        files=files,
        anchors=[entry for entry in entries if entry not in files],
        decisions=sorted(decisions, key=lambda memory: memory.head.status != APPROVED),
        hits=[memory for memory in matching if memory.head.type not in _KEY_TYPES][:limit],
        found=found,
        total=total,
        notice=notice,
        pinned=pinned,
        index=index,
        unindexed=unindexed,
        contradicted={h.memory.id: h for h in approved_first(eligible, new) if h.may_contradict},
    )


def _index(catalog: Catalog, eligible: Eligible) -> tuple[list[Memory], int]:
    """The first rules that are not pinned, and how many more there are."""
    counts = catalog.counts(
        lambda group: group.type in _KEY_TYPES and not group.from_history and eligible.group(group)
    )
    kinds = ({g for g in counts if _kind(g) == kind} for kind in sorted(set(map(_kind, counts))))
    rules = (m for groups in kinds for m in catalog.newest(groups.__contains__) if not m.pinned)
    first = list(islice(rules, _MOST_INDEXED))
    pinned = sum(Group.of(memory) in counts for memory in catalog.pinned())
    return sorted(first, key=_place), counts.total() - pinned - len(first)


def _kind(rule: Group | Revision) -> tuple[bool, bool, int]:
    """The team's own come first."""
    return bool(rule.learned), rule.status != APPROVED, _KEY_TYPES.index(rule.type)


def _place(memory: Memory) -> tuple[object, ...]:
    """A scoped rule comes late, since its files bring it up anyway.

    Learned rules keep the order of their files, whose authors put first what matters most.
    """
    head = memory.head
    in_file = head.time.timestamp() if head.learned and head.type == "convention" else 0
    return _kind(head), bool(head.applies_to), in_file


def _place_of_pinned(memory: Memory) -> tuple[object, ...]:
    return memory.head.status != APPROVED, memory.head.date, memory.head.time, memory.id


def _goal(summary: Memory) -> str:
    """An imported summary may have no sections at all."""
    content = summary.head.content
    return summaries.sections(content).get(summaries.GOAL, content)


def _latest_summary(catalog: Catalog, admits: GroupFilter, branch: str) -> Memory | None:
    """The newest summary of the current branch, else the newest."""
    newest = None
    for summary in catalog.newest(lambda group: group.type == SUMMARY and admits(group)):
        if not branch or summary.head.branch == branch:
            return summary
        newest = newest or summary
    return newest


def _summary_named(view: View, query: search.Query, admits: GroupFilter) -> Memory | None:
    """The newest summary of the task that the query names, if it names one."""
    hits = search.rank(
        view,
        query,
        lambda g: g.type == SUMMARY and admits(g),
        _SUMMARIES_COMPARED,
        threshold=0,
    )
    if not hits.hits or hits.mode == search.SUBSTRING:
        return None
    from memories.index import terms

    asked = set(terms.codes(query.text))
    shared = {
        hit.memory.id: asked & set(terms.codes(_goal(hit.memory)[:2000])) for hit in hits.hits
    }
    # One shared word names a task only in a query that has few others.
    enough = 1 if len(asked) <= 3 else 2
    named = [hit for hit in hits.hits if len(shared[hit.memory.id]) >= enough]
    by_meaning = [hit for hit in hits.hits if not hit.weak and len(asked) > 1]
    if not (named or by_meaning):
        return None
    best = max(named, key=lambda hit: len(shared[hit.memory.id])) if named else by_meaning[0]
    same_task = [
        hit.memory
        for hit in hits.hits
        if _goal(hit.memory) == _goal(best.memory)
        or (named and shared[hit.memory.id] >= shared[best.memory.id])
    ]
    return max(same_task, key=lambda memory: (memory.head.date, memory.head.time))
