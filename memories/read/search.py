"""Search, with its fallbacks, and the lookups by likeness that share its index."""

import copy
import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from memories import limits
from memories.embedding.base import Embedder
from memories.errors import Notice
from memories.index.catalog import Catalog, Group, GroupFilter
from memories.index.indexer import vectors_of
from memories.read import lookup
from memories.rules import validation
from memories.runtime import vectors
from memories.runtime.workspace import Workspace
from memories.store.rows import Row
from memories.types import DURABLE_TYPES, SERVED_STATUSES, SESSION_TYPES, Actor, Memory

if TYPE_CHECKING:
    from memories.index.match import Match

logger = logging.getLogger(__name__)

HYBRID = "hybrid"
TEXT = "text"
SUBSTRING = "substring"
NAME = "name"
_MOST_RELATED = 3
_BACKLOG = Notice(
    "Some memories are found by their words alone until their vectors are made.", code="backlog"
)


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float
    section: str
    weak: bool = False


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    more: bool  # Whether a greater offset finds any.
    mode: str
    notice: str = ""  # One line on a fallback.
    exact: Memory | None = None  # Set when the query is the name of this one memory.


def search(
    workspace: Workspace,
    actor: Actor,
    query: str,
    *,
    project: str | None = None,
    memory_type: str | None = None,
    statuses: Collection[str] = SERVED_STATUSES,
    limit: int = 5,
    offset: int = 0,
    use_model: bool = True,
    deleted: bool = False,
) -> Results:
    """One page of hits. `deleted` lets a name find a deleted memory too."""
    validation.count(limit, "limit", 1, limits.SEARCH_HITS)
    validation.count(offset, "offset", 0)
    admits = lookup.within(actor, project=project, memory_type=memory_type, statuses=statuses)
    options = {"use_model": use_model, "deleted": deleted}
    found = find(workspace, actor, query, admits, offset + limit + 1, project, **options)
    if found.exact:
        return found
    more = len(found.hits) > offset + limit
    return replace(found, hits=found.hits[offset : offset + limit], more=more)


def find(
    workspace: Workspace,
    actor: Actor,
    query: str,
    admits: GroupFilter,
    limit: int,
    project: str | None = None,
    *,
    use_model: bool = True,
    deleted: bool = False,
) -> Results:
    """The one memory that the query names. Otherwise those that it names, then the best hits.

    A name finds a memory whatever the filter says, and `project` only chooses among several.
    """
    name, project = validation.query(query).strip("`"), project and validation.project(project)
    with workspace.store.catalog() as catalog:
        named = [
            m for m in lookup.named(catalog, actor, name, project or "") if deleted or m.exists
        ]
    hits = [Hit(memory, 1.0, memory.head.content) for memory in named]
    if len(named) == 1:
        return Results(hits, False, NAME, exact=named[0])
    found = ranked(workspace, query, admits, limit, use_model=use_model)
    hits += [hit for hit in found.hits if hit.memory not in named]
    return replace(found, hits=hits[:limit])


def ranked(
    workspace: Workspace, query: str, admits: GroupFilter, limit: int, *, use_model: bool = True
) -> Results:
    """The best hits among the admitted groups, however many are asked for."""
    query = validation.query(query)
    embedder = workspace.models.get() if use_model else None
    vector, why_not = _query_vector(workspace, query, embedder, use_model)
    results = _rank(workspace, query, vector, admits, limit)
    if (
        embedder
        and results.notice is _BACKLOG
        and vectors.fill_vectors_before_search(workspace, embedder)
    ):
        results = _rank(workspace, query, vector, admits, limit)
    if results.mode == TEXT:
        return replace(results, notice=f"Text search only (BM25). {why_not}")
    return results


def _rank(
    workspace: Workspace, query: str, vector: Any, admits: GroupFilter, limit: int
) -> Results:
    with workspace.index() as (catalog, indexer):
        if indexer is None:
            return _by_substring(catalog, query, admits, limit)

        def among(groups: GroupFilter) -> list[Hit]:
            threshold = workspace.config.threshold
            found = indexer.index.search(
                query, vector, admits=groups, threshold=threshold, limit=limit
            )
            return _hits(catalog, found)

        hits, backlog = among(admits), len(indexer.lacking_vectors)
        if sum(hit.memory.head.type in SESSION_TYPES for hit in hits) > 1:
            knowledge = among(lambda group: group.type in DURABLE_TYPES and admits(group))
            hits = _knowledge_first(hits, knowledge)[:limit]
    if vector is None:
        return Results(hits, False, TEXT)
    return Results(hits, False, HYBRID, _BACKLOG if backlog else "")


def _knowledge_first(hits: list[Hit], knowledge: list[Hit]) -> list[Hit]:
    """Prompts are worded like queries and pile up, so one at most may outrank good knowledge."""
    best, *others = (hit for hit in hits if hit.memory.head.type in SESSION_TYPES)
    ahead = [best, *(hit for hit in knowledge if not hit.weak)]
    behind = [*others, *(hit for hit in knowledge if hit.weak)]
    return [hit for part in (ahead, behind) for hit in sorted(part, key=lambda hit: -hit.score)]


def _query_vector(
    workspace: Workspace, query: str, embedder: Embedder | None, use_model: bool
) -> tuple[Any, str]:
    if embedder is None:
        return None, workspace.models.notice if use_model else "The model was not loaded for this."
    try:
        return embedder.embed_query(query), ""
    except Exception as error:  # Such as a GPU out of memory.
        logger.warning("The model failed on a query: %r", error)
        return None, "The embedding model failed; run `aimemory doctor`."


def _by_substring(catalog: Catalog, query: str, admits: GroupFilter, limit: int) -> Results:
    from memories.index import substring

    documents = ((m.id, m.head.title, m.head.content) for m in catalog.newest(admits))
    hits = _hits(catalog, substring.search(query, documents, limit))
    notice = "Substring matching only: the text index is unusable. Run `aimemory doctor`."
    return Results(hits, False, SUBSTRING, notice)


def _hits(catalog: Catalog, matches: "list[Match]") -> list[Hit]:
    return [
        Hit(memory, match.score, memory.head.content[match.start : match.end].strip(), match.weak)
        for match in matches
        if (memory := catalog.get(match.key))
    ]


def _durable(actor: Actor, project: str | None) -> GroupFilter:
    visible = lookup.within(actor, project=project)
    return lambda group: group.type in DURABLE_TYPES and visible(group)


def related(
    workspace: Workspace, actor: Actor, memory: Memory, row: Row, *, besides: Collection[str]
) -> list[Memory]:
    """Memories with the same title, then those close to its index row. It needs no model."""
    head = memory.head
    admits = _durable(actor, head.project)
    with workspace.index() as (catalog, indexer):
        if indexer is None:
            return []
        matches = indexer.index.related(
            row.terms,
            vectors_of(row, indexer.model),
            admits=admits,
            limit=_MOST_RELATED + len(besides),
        )
        titled = catalog.titled(head.project, head.type, head.title)
        found = [m for m in titled if m.exists and admits(Group.of(m))]
        found += [hit.memory for hit in _hits(catalog, matches)]
    return list({m.id: m for m in found if m.id not in besides}.values())[:_MOST_RELATED]


def likely_duplicates(
    workspace: Workspace, actor: Actor, *, project: str | None = None, limit: int = 50
) -> list[tuple[Memory, Memory, float]]:
    """Pairs of one project's served memories that say nearly the same, closest first."""
    workspace.models.get()
    with workspace.index() as (catalog, indexer):
        if indexer is None:
            return []
        # Comparing all pairs is slow, so it works on copies and lets reads and saves go on.
        index, memories = copy.deepcopy(indexer.index), catalog.copy()
        projects = {group.project for group in catalog.counts(_durable(actor, project))}
    pairs = [
        (first, second, score)
        for name in projects
        for one, other, score in index.similar_pairs(admits=_durable(actor, name), limit=limit)
        if (first := memories.get(one)) and (second := memories.get(other))
    ]
    return sorted(pairs, key=lambda pair: -pair[2])[:limit]
