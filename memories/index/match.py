"""What every kind of search returns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Match:
    """A document, and the span of its content that matched best."""

    key: str
    score: float
    start: int
    end: int
    weak: bool = False  # A weak match may only be on the same topic, and not an answer.
