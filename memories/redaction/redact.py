"""Replace credentials and private spans before a text is stored, embedded or logged."""

from collections.abc import Collection
from dataclasses import dataclass

from memories.redaction.arguments import listed_secrets
from memories.redaction.assignments import assigned_secrets
from memories.redaction.formats import carried_secrets
from memories.redaction.keys import private_keys
from memories.redaction.private import private_spans
from memories.redaction.providers import provider_tokens
from memories.redaction.spans import MARK, Span
from memories.redaction.tables import tabled_secrets

# Replacing one secret can reveal another that touched it, so the text is searched again.
# The limit keeps the time linear.
_MAX_PASSES = 6


@dataclass(frozen=True, slots=True)
class Redacted:
    """A text without its secrets, and one readable kind for each replacement."""

    text: str
    kinds: tuple[str, ...] = ()


def redact(text: str, allowed: Collection[str] = ()) -> Redacted:
    """Replace every secret but those whose exact value is in `allowed`."""
    kinds: list[str] = []
    for _ in range(_MAX_PASSES):
        spans = _merged([*private_spans(text), *_secrets(text, allowed)])
        if not spans:
            break
        kinds += [span.kind for span in spans]
        text = _replaced(text, spans)
    return Redacted(text, tuple(kinds))


def _secrets(text: str, allowed: Collection[str]) -> list[Span]:
    found = [*_written_out(text), *listed_secrets(text, _written_out)]
    return [span for span in found if text[span.start : span.end] not in allowed]


def _written_out(text: str) -> list[Span]:
    # The most specific finder comes first: of two equal spans, the first names the kind.
    lowered = text.lower()
    return [
        *private_keys(text),
        *provider_tokens(text, lowered),
        *carried_secrets(text, lowered),
        *assigned_secrets(text, lowered),
        *tabled_secrets(text),
    ]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if merged and span.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        else:
            merged.append(span)
    return merged


def _replaced(text: str, spans: list[Span]) -> str:
    kept, position = [], 0
    for span in spans:
        kept.append(text[position : span.start])
        position = span.end
    return MARK.join([*kept, text[position:]])
