"""Joins the rows of two copies of a store, so that nothing is lost and nothing erased returns."""

import json
from collections.abc import Sequence

from memories.store import rows
from memories.store.rows import Row


def merged(first: Sequence[Row], second: Sequence[Row]) -> list[Row]:
    """The first's rows, then the second's of memories that it knows in a later state.

    Both come oldest first. Each row's `seq` is its position in the result.
    """
    erased_first, erased_second = _erased_in(first), _erased_in(second)
    gone = erased_second - erased_first
    first = [row for row in first if row.memory_id not in gone]
    known, present = _latest_numbers(first), {row._replace(seq=0) for row in first}
    later = {key for key, number in _latest_numbers(second).items() if number > known.get(key, 0)}
    added = [
        row
        for row in second
        if row.memory_id in later
        and row.memory_id not in erased_first
        and row._replace(seq=0) not in present
        and (row.kind != rows.MEMORY or _number(row) > known.get(row.memory_id, 0))
    ]
    erased = erased_first | erased_second
    clean = (row if row.memory_id in erased else rows.without(row, erased) for row in first + added)
    return [row._replace(seq=seq) for seq, row in enumerate(filter(None, clean))]


def with_text(found: Sequence[Row]) -> set[str]:
    return {row.memory_id for row in found if row.title or row.content}


def _erased_in(found: Sequence[Row]) -> set[str]:
    """The memories of which only a marker is left, and those that were merged into them."""
    whole = with_text(found)
    textless = (row for row in found if row.kind == rows.MEMORY and row.memory_id not in whole)
    markers = [memory for memory in map(rows.to_memory, textless) if memory.head.erased]
    links = {link.id for marker in markers for link in marker.links}
    return ({marker.id for marker in markers} | links) - whole


def _number(row: Row) -> int:
    return int(json.loads(row.details)["number"])


def _latest_numbers(found: Sequence[Row]) -> dict[str, int]:
    return {row.memory_id: _number(row) for row in found if row.kind == rows.MEMORY}
