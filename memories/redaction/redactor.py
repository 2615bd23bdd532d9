"""Redaction over the several texts of one request."""

from dataclasses import replace

from memories.redaction.redact import redact
from memories.types import Revision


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
        texts = {
            name: self.text(getattr(revision, name))
            for name in ("title", "content", "topic_key", "note")
        }
        unchanged = all(text == getattr(revision, name) for name, text in texts.items())
        return revision if unchanged else replace(revision, **texts)  # type: ignore[arg-type]
