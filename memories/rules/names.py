"""Makes ids, handles, and titles for memories that have none."""

import hashlib
import re
import unicodedata
import uuid

from memories.types import Memory

_SLUG_CHARACTERS = 60
_ID_CHARACTERS = 6
_PREVIEW_CHARACTERS = 60
HANDLE = re.compile(r"[a-z0-9][a-z0-9-]{0,99}\.md")
_OUR_ENDING = re.compile(r"-([0-9a-f]{6})(?:[0-9a-f]{26})?\.md\Z")


def new_id() -> str:
    return uuid.uuid4().hex


def fold(text: str) -> str:
    """Text without letter case or accents."""
    letters = unicodedata.normalize("NFKD", text.casefold())
    if letters.isascii():
        return letters
    return letters.translate(dict.fromkeys(map(ord, filter(unicodedata.combining, set(letters)))))


def one_line(text: str) -> str:
    """The words of a text, with a space for all that is between them or cannot be printed."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def preview(text: str) -> str:
    """A title from the start of a text. Redact the text first, or a secret may be cut in two."""
    words = one_line(text[:500])
    return words[:_PREVIEW_CHARACTERS].rstrip() + ("…" if len(words) > _PREVIEW_CHARACTERS else "")


def slug(title: str) -> str:
    words = re.sub(r"[^a-z0-9]+", "-", fold(title)).strip("-")
    return words[:_SLUG_CHARACTERS].rstrip("-") or "memory"


def file_name(title: str, memory_id: str) -> str:
    return f"{slug(title)}-{memory_id[:_ID_CHARACTERS]}.md"


def handle_of(path: str) -> str:
    """The handle of a file, by its path in MEMORY_PATH. One that we named may move and keep it."""
    name = path.rpartition("/")[2]
    if HANDLE.fullmatch(name) and (name == path or _OUR_ENDING.search(name)):
        return name
    # Many paths have one slug, so the digest tells them apart.
    stem = path.rpartition(".")[0]
    return f"{slug(stem)}-{_digest(unicodedata.normalize('NFC', path))[:_ID_CHARACTERS]}.md"


def id_of(handle: str, project: str) -> str:
    """The id that every clone gives to the memory in a file."""
    if ending := _OUR_ENDING.search(handle):
        return ending[1] + _digest(handle)[_ID_CHARACTERS:]
    return _digest(f"{project}/{handle}")


def ids_of_files(memory: Memory) -> set[str]:
    """The ids that a clone which has only met its file gives to a memory."""
    if memory.head.erased or not (memory.file or memory.curated):
        return set()
    handles = {memory.file_name, *(link.file_name for link in memory.links)}
    return {id_of(handle, memory.head.project) for handle in handles}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:32]


def erased_file_name(memory_id: str) -> str:
    return f"erased-{memory_id}.md"
