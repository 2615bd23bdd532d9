"""What every finder of secrets returns."""

from typing import NamedTuple

MARK = "[REDACTED]"


class Span(NamedTuple):
    """A stretch of text to replace, and what to call it in the answer."""

    start: int
    end: int
    kind: str
