"""Replace credentials and private spans before a text is stored, embedded or logged."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, TypeVar

from memories.redaction.assignments import assigned_secrets
from memories.redaction.formats import carried_secrets, csv_secrets, table_secrets
from memories.redaction.private import private_spans
from memories.redaction.providers import private_keys, provider_tokens
from memories.redaction.spans import MARK, Span
from memories.rules import guidance
from memories.types import Revision

T = TypeVar("T")

# Replacing one secret can reveal another that touched it, so the text is searched again.
# The limit keeps the time linear.
_MAX_PASSES = 6

_COMMENT = r"(?:[ \t]{1,80}+(?:#|//)[^\r\n]{0,200}+)?"
_BETWEEN = (
    rf"""(?:\\?["'])?(?:,{_COMMENT}\s{{0,80}}+|{_COMMENT}\r?\n[ \t]{{0,80}}+- """
    r"""|\)\s{0,80}+\.arg\()(?:\\?["'])?+"""
)
_OPTION_AND_VALUE = re.compile(
    rf"""(?<=[\s\["'])--?[A-Za-z][\w-]{{0,60}}+(?={_BETWEEN}(?!-)"""
    r"""((?<=")[^"\\\n]{4,512}+|(?<=')[^'\n]{4,512}+|[^\s"',\[\]]{4,512}+))"""
)
_OPEN_LIST = re.compile(r"\[[^\[\]]*\Z|- \S+\Z")


class Redacted(NamedTuple):
    """A text without its secrets, and one readable kind for each replacement."""

    text: str
    kinds: tuple[str, ...] = ()


class Redactor:
    """Redacts text, and remembers what it took out so that the answer can say so."""

    def __init__(self, allowed: frozenset[str] = frozenset()) -> None:
        self._allowed = allowed
        self.kinds: list[str] = []
        self._clean = {""}

    def text(self, text: str) -> str:
        if text in self._clean:
            return text
        redacted = redact(text, self._allowed)
        self.kinds += redacted.kinds
        self._clean.add(redacted.text)
        return redacted.text

    def revision(self, revision: Revision) -> Revision:
        return self.fields(revision, ("title", "content", "topic_key", "note", *guidance.FIELDS))

    def fields(self, holder: T, names: Iterable[str]) -> T:
        """A dataclass with these texts, or tuples of texts, redacted."""
        changes = {}
        for name in names:
            value = getattr(holder, name)
            clean = self.text(value) if isinstance(value, str) else tuple(map(self.text, value))
            if clean != value:
                changes[name] = clean
        return replace(holder, **changes) if changes else holder  # type: ignore[type-var]


def redact(text: str, allowed: Collection[str] = ()) -> Redacted:
    """Replace every secret but those whose exact value is in `allowed`."""
    kinds: list[str] = []
    for _ in range(_MAX_PASSES):
        found = [*_written_out(text), *_listed(text)]
        secrets = [span for span in found if text[span.start : span.end] not in allowed]
        if not (spans := [*private_spans(text), *secrets]):
            break
        kept, position = [], 0
        for span in sorted(spans, key=lambda span: span.start):
            if span.start >= position:  # Spans that overlap become one mark.
                kept.append(text[position : span.start])
                kinds.append(span.kind)
            position = max(position, span.end)
        text = MARK.join([*kept, text[position:]])
    return Redacted(text, tuple(kinds))


def _written_out(text: str) -> list[Span]:
    # The most specific finder comes first: of two equal spans, the first names the kind.
    lowered = text.lower()
    return [
        *private_keys(text),
        *provider_tokens(text, lowered),
        *carried_secrets(text, lowered),
        *assigned_secrets(text, lowered),
        *table_secrets(text),
        *csv_secrets(text),
    ]


def _listed(text: str) -> Iterator[Span]:
    """Read a list of arguments (JSON, TOML, YAML, code) as the same command on one line."""
    for option in _OPTION_AND_VALUE.finditer(text):
        before, value = text[max(0, option.end() - 200) : option.end()], option[1]
        is_quoted_word = text[option.start(1) - 1] in "\"'" and " " not in value
        if not (is_quoted_word or _OPEN_LIST.search(before)):  # Prose, or an option's help.
            continue
        quote = '"' if " " in value else ""
        for lead in (f"{option[0]}={quote}", f"{re.sub(_BETWEEN, ' ', before)} {quote}"):
            shift = option.start(1) - len(lead)
            if spans := [s for s in _written_out(lead + value + quote) if s.start >= len(lead)]:
                yield from (Span(start + shift, end + shift, kind) for start, end, kind in spans)
                break
