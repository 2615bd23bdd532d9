"""The structure of a Markdown body: its title, and the fields that decision records state."""

import re
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt

from memories.import_export.fields import FIELD_NAMES, add_fields
from memories.markdown.vocabulary import fold

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# Pasted text may hold terminal colours and zero-width marks. They are ignored only in parsing.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\u200b\ufeff]")
_METADATA = {"metadata", "metadatos", "metadados", "header", "info", "details"}
_LINKS = {"links", "related", "related decisions", "related adrs", "more information", "enlaces"}
_SUCCESSOR_LINK = re.compile(
    r"(?im)^[-* ]*(?:super[sc]eded by|(?:reemplazad|sustituid)[oa] por)\b.*"
)
_CHANGELOG = {"changelog", "change log", "history", "revision history", "historial"}
_FENCED_OR_INDENTED = re.compile(
    r"\s*?(?:```\w*\n(.*?)```|((?:^(?: {4}|\t)[^\n]*\n)+))", re.MULTILINE | re.DOTALL
)
# A record with no title may give these the first level.
_SECTIONS = {
    *("context", "contexto", "context and problem statement", "decision", "decisao"),
    *("status", "estado", "date", "fecha", "title", "titulo", "metadata"),
}


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    start: int  # Lines, counted from 0; `end` is the first line after it.
    end: int


class Outline:
    def __init__(self, body: str) -> None:
        self._lines = body.split("\n")
        body = _INVISIBLE.sub("", body).replace("\xa0", " ")
        self._prose = body.split("\n")  # Code is blanked below, so examples set no field.
        self.headings: list[Heading] = []
        tokens = parser().parse(body)
        for index, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open" and token.level == 0:
                text = " ".join(tokens[index + 1].content.split("\n"))
                self.headings.append(Heading(int(token.tag[1]), text, start, end))
            elif token.type in ("fence", "code_block"):
                self._prose[start:end] = [""] * (end - start)
        first = next(iter(self.headings), None)
        is_section = first and _section_name(first) in _SECTIONS and _has_peer(first, self.headings)
        self._title = (
            first if first and first.level == 1 and first.text and not is_section else None
        )

    @property
    def title(self) -> str:
        return self._title.text if self._title else ""

    @property
    def sections(self) -> set[str]:
        return {_section_name(heading) for heading in self.headings}

    def text_under_title(self) -> str:
        """The body without its title. The title stays if there is text above it."""
        if self._title and not self._text(0, self._title.start):
            kept = self._lines[: self._title.start] + self._lines[self._title.end :]
            return "\n".join(kept)
        return "\n".join(self._lines)

    @property
    def subtitle(self) -> str:
        """An opening heading of a lower level, unless it is a usual section or a field."""
        first = self.headings[0].text if self.headings else ""
        is_title = re.match(r"(?i)\W*(?:adr\b|adr\d|\d{3})", first) or not (
            self.headings and _has_peer(self.headings[0], self.headings)
        )
        name = fold(first.partition(":")[0]).lstrip("0123456789 ")
        return first if is_title and name not in _SECTIONS else ""

    @property
    def preamble(self) -> str:
        """The text above the first section."""
        sections = self._sections()
        return self._text(0, sections[0].start if sections else len(self._lines))

    def fields(self) -> dict[str, str]:
        """The fields in the lines under the title, and in the sections that are named for one."""
        found: dict[str, str] = {}
        sections = self._sections()
        ends = [*(heading.start for heading in sections), len(self._lines)]
        add_fields(re.sub(r"(?m)^#+ .*", "", self.preamble), found)
        for heading, end in zip(sections, ends[1:], strict=True):
            name, text = _section_name(heading), self._text(heading.end, end)
            if name in FIELD_NAMES and name != "data":
                found.setdefault(FIELD_NAMES[name], text)
            if name in _METADATA or FIELD_NAMES.get(name) == "status":
                add_fields(text, found)
            elif name in _LINKS:
                add_fields("\n".join(_SUCCESSOR_LINK.findall(text)), found)
            elif ":" in heading.text.rstrip(":"):
                add_fields(heading.text, found)  # "## Status: accepted"
        return found

    def outlying_fields(self) -> dict[str, str]:
        """Those in a code block right under the title, or in a closing paragraph of fields.

        Only a decision record's count: in another note, such lines are examples.
        """
        found: dict[str, str] = {}
        under_title = "\n".join(self._lines[self._title.end if self._title else 0 :][:40])
        if block := _FENCED_OR_INDENTED.match(under_title):
            _add_if_only_fields(block[1] or block[2] or "", found)
        last = self._text(0, len(self._lines)).rpartition("\n\n")[2].lstrip("-\n")
        _add_if_only_fields(last, found)
        return found

    @property
    def changelog(self) -> str:
        ends = [*(heading.start for heading in self.headings[1:]), len(self._lines)]
        sections = zip(self.headings, ends, strict=False)
        logs = (self._text(h.end, end) for h, end in sections if _section_name(h) in _CHANGELOG)
        return next(logs, "")

    def _sections(self) -> list[Heading]:
        return self.headings[bool(self._title or self.subtitle) :]

    def _text(self, start: int, end: int) -> str:
        return _COMMENT.sub("", "\n".join(self._prose[start:end])).strip()


def _add_if_only_fields(text: str, found: dict[str, str]) -> None:
    if all(":" in line and "|" not in line for line in text.strip().split("\n")):
        add_fields(text, found)


def _section_name(heading: Heading) -> str:
    return fold(heading.text).lstrip("0123456789 ")


def _has_peer(heading: Heading, headings: list[Heading]) -> bool:
    return any(other.level <= heading.level for other in headings if other is not heading)


@cache
def parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("inline")
