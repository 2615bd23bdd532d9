"""Find secrets by the syntax that carries them: URLs, headers, commands and well-known files."""

import re
from collections.abc import Iterator
from functools import cache

from memories.redaction.formats import FORMATS
from memories.redaction.spans import Span
from memories.redaction.values import is_placeholder


def carried_secrets(text: str, lowered: str) -> Iterator[Span]:
    """Only the secret is replaced: the host, the user and the command stay readable."""
    for kind, hints, pattern, is_secret in FORMATS:
        if not any(hint in lowered for hint in hints):
            continue
        for match in _compiled(pattern).finditer(text):
            group = match.lastindex or 0
            if is_secret(match[group]) and not is_placeholder(match[group]):
                yield Span(*match.span(group), kind)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)
