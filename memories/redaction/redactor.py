"""Redaction over the several texts of one request."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from memories.redaction.redact import redact
from memories.rules import guidance
from memories.types import Revision

T = TypeVar("T")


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
