"""Makes ids, handles, and titles for memories that have none."""

import re
import unicodedata
import uuid

_SLUG_CHARACTERS = 60
_ID_CHARACTERS = 6
_PREVIEW_CHARACTERS = 60


def new_id() -> str:
    return uuid.uuid4().hex


def fold(text: str) -> str:
    """Text without letter case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    if letters.isascii():
        return letters
    return letters.translate(dict.fromkeys(map(ord, filter(unicodedata.combining, set(letters)))))


def preview(text: str) -> str:
    """A title from the start of a text. Redact the text first, or a secret may be cut in two."""
    words = " ".join("".join(c if c.isprintable() else " " for c in text[:500]).split())
    return words[:_PREVIEW_CHARACTERS].rstrip() + ("…" if len(words) > _PREVIEW_CHARACTERS else "")


def slug(title: str) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", fold(title)).strip("-")
    return words[:_SLUG_CHARACTERS].rstrip("-") or "memory"


def file_name(title: str, memory_id: str) -> str:
    return f"{slug(title)}-{memory_id[:_ID_CHARACTERS]}.md"


def erased_file_name(memory_id: str) -> str:
    return f"erased-{memory_id}.md"
