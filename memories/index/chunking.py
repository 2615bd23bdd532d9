"""Cut a memory's text at `##` headings, and long sections into overlapping windows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Final

WINDOW: Final = 1200
OVERLAP: Final = 150
_MOST_SECTIONS: Final = 256
_LONGEST_HEADING: Final = 200
_LANDMARK: Final = re.compile(
    r"^(?:[ \t]*(?P<fence>`{3,}|~{3,})| {0,3}##(?=[ \t]))(?P<rest>.*)", re.MULTILINE
)
_BREAKS: Final = ("\n\n", "\n", ". ", " ")


@dataclass(frozen=True, slots=True)
class Chunk:
    """A span of the content. `heading` is its section's, when the span does not begin with it."""

    start: int
    end: int
    heading: str = ""


def chunks(content: str) -> list[Chunk]:
    """One or more chunks, which together hold all of the content except white space."""
    found = [
        Chunk(left, right, heading if number else "")
        for start, end, heading in _sections(content)
        for number, (left, right) in enumerate(_windows(content, start, end))
    ]
    return found or [Chunk(0, 0)]


def _sections(content: str) -> Iterator[tuple[int, int, str]]:
    # Each chunk costs a vector, so the tiny sections of a very long text are joined.
    shortest = min(len(content) // _MOST_SECTIONS, WINDOW // 2)
    start, heading = 0, ""
    for position, text in _headings(content):
        if position - start > shortest:
            yield start, position, heading
            start = position
        heading = text
    yield start, len(content), heading


def _headings(content: str) -> Iterator[tuple[int, str]]:
    open_fence = ""
    for line in _LANDMARK.finditer(content):
        fence, rest = line["fence"], line["rest"].strip()
        if open_fence:
            if fence and fence.startswith(open_fence) and not rest:
                open_fence = ""
        elif not fence:
            yield line.start(), rest[:_LONGEST_HEADING]
        elif fence[0] == "~" or "`" not in rest:  # ```this``` is inline code.
            open_fence = fence


def _windows(content: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = end
        if end - start > WINDOW:
            # The windows are of equal size, so that the last one is not tiny.
            count = -(-(end - start - OVERLAP) // (WINDOW - OVERLAP))
            size = min(WINDOW, (end - start - OVERLAP) // count + 2 * OVERLAP)
            stop = _break_within(content, start + size - 2 * OVERLAP, start + size)
        text = content[start:stop]
        if stripped := text.strip():
            left = start + len(text) - len(text.lstrip())
            yield left, left + len(stripped)
        if stop == end:
            return
        start = _break_within(content, stop - OVERLAP, stop - OVERLAP // 3, otherwise=stop)


def _break_within(content: str, low: int, high: int, otherwise: int | None = None) -> int:
    """The most natural place to cut between two positions."""
    for separator in _BREAKS:
        if (position := content.rfind(separator, low, high)) >= 0:
            return position + len(separator)
    return high if otherwise is None else otherwise
