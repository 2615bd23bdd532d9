"""One thing that a repository knows, as its readers hand it to the store."""

import datetime as dt
import textwrap
from dataclasses import dataclass

from memories.import_export.notes import Source, digest
from memories.rules import names
from memories.types import FROM_FILE, FROM_HISTORY, PROPOSED, Anchor, Memory, Revision

RULE, RECORD, COMMIT = "rule", "adr", "commit"
_TITLE_CHARACTERS = 160


@dataclass(frozen=True, slots=True, kw_only=True)
class Lesson:
    """Its texts are redacted already."""

    kind: str
    id: str  # Every clone derives the same one.
    places: tuple[str, ...]  # The files that state it, or its commit.
    type: str
    title: str
    content: str
    status: str = PROPOSED
    date: dt.date | None = None
    time: dt.datetime | None = None
    files: tuple[Anchor, ...] = ()
    applies_to: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()

    @property
    def source(self) -> Source:
        return Source(f"{self.kind}:{'|'.join(self.places)}", _wording(self), self.status)

    @property
    def version(self) -> str:
        return digest(self.source.text, self.date)


def _wording(text: Lesson | Revision) -> str:
    return digest(text.title, text.content, sorted(text.applies_to))


def origin_of(memory: Memory) -> tuple[str, list[str]]:
    """The kind and the places of the lesson that a memory came from. Nothing, if from none."""
    kind, _, places = Source.of(memory.head).key.partition(":")
    return (kind, places.split("|")) if kind in (RULE, RECORD, COMMIT) else ("", [])


def learned_as(kind: str) -> str:
    return FROM_HISTORY if kind == COMMIT else FROM_FILE


def is_untouched(memory: Memory) -> bool:
    """Whether nobody has edited, reviewed, pinned or deleted it since it was learned."""
    return memory.derived and not (memory.approved or memory.pinned or memory.conflicting)


def is_edited(memory: Memory) -> bool:
    return not memory.derived and Source.of(memory.head).digest != _wording(memory.head)


def short_title(redacted: str, most: int = _TITLE_CHARACTERS) -> str:
    """Cut only after redaction, because half a secret is not recognised."""
    words = names.one_line(redacted)
    if len(words) <= most:
        return words
    short = textwrap.shorten(words, most, placeholder="…")
    return short if len(short) > 1 else words[:most]
