"""The structure of a Markdown body: its title, what stands under it, and its sections."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from memories.markdown.vocabulary import fold

PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# Pasted text may hold terminal colours and zero-width marks. They are ignored only in parsing.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\u200b\ufeff]")
# A record with no title may give these the first level.
_SECTIONS = {
    *("context", "contexto", "context and problem statement", "decision", "decisao"),
    *("status", "estado", "date", "fecha", "title", "titulo", "metadata"),
}


class _Heading(NamedTuple):
    level: int
    text: str
    start: int  # Lines, counted from 0; `end` is the first line after it.
    end: int


class Section(NamedTuple):
    heading: str
    name: str  # The heading's words, folded and without its number.
    text: str  # Without code and comments, so that an example states nothing.


class Outline:
    def __init__(self, body: str) -> None:
        self.body = body
        lines, (headings, prose) = body.split("\n"), _parsed(body)

        def text(start: int, end: int) -> str:
            return _COMMENT.sub("", "\n".join(prose[start:end])).strip()

        first = headings[0] if headings else _Heading(0, "", 0, 0)
        has_peer = any(other.level <= first.level for other in headings[1:])
        is_section = has_peer and _name(first.text) in _SECTIONS
        self.title = first.text if first.level == 1 and not is_section else ""
        # An opening heading of a lower level may serve, unless it is a usual section or a field.
        serves = not has_peer or re.match(r"(?i)\W*(?:adr\b|adr\d|\d{3})", first.text)
        is_usual = _name(first.text.partition(":")[0]) in _SECTIONS
        self.subtitle = first.text if serves and not is_usual else ""
        ends = [*(heading.start for heading in headings), len(lines)]
        self.sections = [
            Section(heading.text, _name(heading.text), text(heading.end, end))
            for heading, end in zip(headings, ends[1:], strict=True)
        ]
        titles = int(bool(self.title or self.subtitle))
        self.under_title = self.sections[titles:]
        self.preamble = text(0, ends[titles])  # All that is above the first of those.
        self.prose = text(0, len(lines))
        self.opening = lines[first.end if self.title else 0 :]
        # The title stays in the content if there is text above it.
        is_on_top = self.title and not text(0, first.start)
        self.content = "\n".join(lines[: first.start] + self.opening) if is_on_top else body


def _parsed(body: str) -> tuple[list[_Heading], list[str]]:
    """The headings, and the lines with those of code left blank."""
    body = _INVISIBLE.sub("", body).replace("\xa0", " ")
    headings, prose, tokens = [], body.split("\n"), PARSER.parse(body)
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and token.level == 0:
            text = tokens[index + 1].content.replace("\n", " ")
            headings.append(_Heading(int(token.tag[1]), text, start, end))
        elif token.type in ("fence", "code_block"):
            prose[start:end] = [""] * (end - start)
    return headings, prose


def _name(heading: str) -> str:
    return fold(heading).lstrip("0123456789 ")
