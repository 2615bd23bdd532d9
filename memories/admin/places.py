"""Pages of the queue. They start at a place, because reviewing shifts every numbered page."""

import datetime as dt
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Final

from memories.types import DURABLE_TYPES, Memory

PAGE_SIZE: Final = 25
_MOST_RECALLS: Final = 10**9 - 1
_YEAR_ONE: Final = dt.datetime.min.replace(tzinfo=dt.UTC)
_MICROSECOND: Final = dt.timedelta.resolution


def place(memory: Memory, *, wrong: bool, recalls: int = 0) -> str:
    """Text that sorts as the queue does, so an address can hold it."""
    head = memory.head
    kind = f"{int(not wrong)}{DURABLE_TYPES.index(head.type)}"
    time = (head.time - _YEAR_ONE) // _MICROSECOND  # `strftime` would double a long queue's time.
    return f"{_MOST_RECALLS - recalls:09}{kind}{time:018}-{memory.id}"


@dataclass(frozen=True)
class Page:
    places: list[str]
    memories: list[Memory]
    start: int
    total: int
    resumed: str  # The place of the card that the reviewer left for an edit, or of the next.

    @property
    def first(self) -> int:
        return self.start + 1

    @property
    def last(self) -> int:
        return self.start + len(self.places)


def page(by_place: Mapping[str, Memory], asked: Mapping[str, Any]) -> Page:
    """`after` or `before` a place, or a numbered `page`. `at` is where an edited memory was."""
    at = asked.get("at", "")
    edited = at.partition("-")[2]
    by_place = {at if memory.id == edited else key: memory for key, memory in by_place.items()}
    every = sorted(by_place)
    if "after" in asked:
        start = bisect_right(every, asked["after"])
    elif "before" in asked:
        start = max(0, bisect_left(every, asked["before"]) - PAGE_SIZE)
    else:
        number = asked.get("page", "")[:9]
        start = max(0, int(number) - 1) * PAGE_SIZE if number.isdecimal() else 0
    start = start if start < len(every) else 0
    shown = every[start : start + PAGE_SIZE]
    resumed = shown[min(bisect_left(shown, at), len(shown) - 1)] if at and shown else ""
    return Page(shown, [by_place[key] for key in shown], start, len(every), resumed)
