"""Search, with its fallbacks, and the lookups by likeness that share its index."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from memories import limits, runtime, upkeep
from memories.embedding.base import Embedder
from memories.index.catalog import Catalog, Group, GroupFilter
from memories.index.indexer import vectors_of
from memories.read.lookup import lookup, within
from memories.rules import validation
from memories.runtime import Runtime
from memories.store.rows import Row
from memories.types import DURABLE_TYPES, SERVED_STATUSES, SESSION_TYPES, Actor, Memory

if TYPE_CHECKING:
    from memories.index.match import Match

logger = logging.getLogger(__name__)

HYBRID = "hybrid"
TEXT = "text"
SUBSTRING = "substring"
_MOST_RELATED = 3
_BACKLOG = "Some memories are found by their words alone until their vectors are made."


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


def named_exactly(actor: Actor, query: str, project: str | None = None) -> Memory | None:
    """The memory whose handle or alias is the whole query, whatever its status."""
    name = validation.query(query).strip("`")
    with runtime.current().catalog() as catalog:
        return lookup(catalog, actor, name, validation.project(project) if project else "")


def search(
    actor: Actor,
    query: str,
    *,
    project: str | None = None,
    memory_type: str | None = None,
    statuses: Collection[str] = SERVED_STATUSES,
    limit: int = 5,
    offset: int = 0,
    use_model: bool = True,
) -> Results:
    validation.count(limit, "limit", 1, limits.SEARCH_HITS)
    validation.count(offset, "offset", 0)
    admits = within(actor, project=project, memory_type=memory_type, statuses=statuses)
    found = ranked(query, admits, offset + limit + 1, use_model=use_model)
    more = len(found.hits) > offset + limit
    return Results(found.hits[offset : offset + limit], more, found.mode, found.notice)


def ranked(query: str, admits: GroupFilter, limit: int, *, use_model: bool = True) -> Results:
    """The best hits among the admitted groups, however many are asked for."""
    query = validation.query(query)
    here = runtime.current()
    embedder = here.models.get() if use_model else None
    vector, why_not = _query_vector(here, query, embedder, use_model)
    results = _rank(here, query, vector, admits, limit)
    if (
        embedder
        and results.notice == _BACKLOG
        and upkeep.fill_vectors_before_search(here, embedder)
    ):
        results = _rank(here, query, vector, admits, limit)
    if results.mode == TEXT:
        return replace(results, notice=f"Text search only (BM25). {why_not}")
    return results


def _rank(here: Runtime, query: str, vector: Any, admits: GroupFilter, limit: int) -> Results:
    with here.search_index() as (catalog, indexer):
        if indexer is None:
            return _by_substring(catalog, query, admits, limit)

        def find(among: GroupFilter) -> list[Hit]:
            threshold = here.config.threshold
            found = indexer.index.search(
                query, vector, admits=among, threshold=threshold, limit=limit
            )
            return _hits(catalog, found)

        hits, backlog = find(admits), len(indexer.lacking_vectors)
        if sum(hit.memory.head.type in SESSION_TYPES for hit in hits) > 1:
            knowledge = find(lambda group: group.type in DURABLE_TYPES and admits(group))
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
    here: Runtime, query: str, embedder: Embedder | None, use_model: bool
) -> tuple[Any, str]:
    if embedder is None:
        return None, here.models.notice if use_model else "The model was not loaded for this."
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
    visible = within(actor, project=project)
    return lambda group: group.type in DURABLE_TYPES and visible(group)


def related(actor: Actor, memory: Memory, row: Row, *, besides: Collection[str]) -> list[Memory]:
    """A memory's namesakes, then those close to its index row. Never waits for the model."""
    head = memory.head
    admits = _durable(actor, head.project)
    with runtime.current().search_index() as (catalog, indexer):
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
    actor: Actor, *, project: str | None = None, limit: int = 50
) -> list[tuple[Memory, Memory, float]]:
    """Pairs of one project's served memories that say nearly the same, closest first."""
    here = runtime.current()
    here.models.get()
    pairs = []
    with here.search_index() as (catalog, indexer):
        if indexer is None:
            return []
        for name in {group.project for group in catalog.counts(_durable(actor, project))}:
            found = indexer.index.similar_pairs(admits=_durable(actor, name), limit=limit)
            for first_id, second_id, score in found:
                if (first := catalog.get(first_id)) and (second := catalog.get(second_id)):
                    pairs.append((first, second, score))
    return sorted(pairs, key=lambda pair: -pair[2])[:limit]
