"""The structure of a Markdown body: its title, and the fields that decision records state."""

import re
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt

from memories.import_export.vocabulary import fold

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
# Pasted text may hold terminal colours and zero-width marks. They are ignored only in parsing.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\u200b\ufeff]")
_FIELD_NAMES = {
    "date": "date",
    "fecha": "date",
    "decision date": "date",
    "status": "status",
    "estado": "status",
    "estatus": "status",
    "superseded by": "successor",
    "superceded by": "successor",
    "replaced by": "successor",
    "reemplazado por": "successor",
    "reemplazada por": "successor",
    "sustituido por": "successor",
    "sustituida por": "successor",
}
# `Date: x`, `* Status: x`, `**Status**: x` and `| Status | x |`.
_FIELD = re.compile(r"\s*\|([^|]{1,60})\|([^|]*)|([^:|]{1,60}):(.*)")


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
        tokens = _parser().parse(body)
        for index, token in enumerate(tokens):
            start, end = token.map or (0, 0)
            if token.type == "heading_open" and token.level == 0:
                text = " ".join(tokens[index + 1].content.split("\n"))
                self.headings.append(Heading(int(token.tag[1]), text, start, end))
            elif token.type in ("fence", "code_block"):
                self._prose[start:end] = [""] * (end - start)
        self._title = next((h for h in self.headings[:1] if h.level == 1 and h.text), None)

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

    def fields(self) -> dict[str, str]:
        """`date`, `status` and `successor`: from the lines under the title, or their sections."""
        found: dict[str, str] = {}
        sections = [heading for heading in self.headings if heading is not self._title]
        ends = [*(heading.start for heading in sections), len(self._lines)]
        _add_fields(self._text(0, ends[0]), found)
        for heading, end in zip(sections, ends[1:], strict=True):
            name = _section_name(heading)
            if name in _FIELD_NAMES:
                found.setdefault(_FIELD_NAMES[name], self._text(heading.end, end))
            elif name in ("metadata", "metadatos"):
                _add_fields(self._text(heading.end, end), found)
            else:
                _add_fields(heading.text, found)  # "## Status: accepted"
        return found

    def _text(self, start: int, end: int) -> str:
        return _COMMENT.sub("", "\n".join(self._prose[start:end])).strip()


def _section_name(heading: Heading) -> str:
    return fold(heading.text).lstrip("0123456789 ")


def _add_fields(text: str, found: dict[str, str]) -> None:
    for line in text.split("\n"):
        if match := _FIELD.match(line):
            name, value = match.group(1, 2) if match[1] else match.group(3, 4)
            if field := _FIELD_NAMES.get(fold(name)):
                found.setdefault(field, value.strip(" \t*_`"))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("inline")
