"""Checks input before it is stored. No message quotes the input, which may hold a secret."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from memories import limits
from memories.errors import InvalidInput
from memories.types import STATUSES, TYPES

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_BREAKS_A_LINE = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029]")
_NOT_IN_PROJECT = re.compile(r"[/\\`\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_MOST_ITEMS = 100  # Twice the longest list that anything takes, which then gives its exact limit.


def text(value: str, field: str) -> str:
    """Text with Unix line ends and no outer white space."""
    if _UNSTORABLE.search(value):
        raise InvalidInput(
            f"`{field}` holds a NUL character or a lone surrogate. Remove it and try again.", field
        )
    return value.replace("\r\n", "\n").replace("\r", "\n").strip()


def _required(value: str, field: str) -> str:
    if not value:
        raise InvalidInput(f"`{field}` is empty. Give it some text.", field)
    return value


def _at_most(value: str, field: str, most: int) -> str:
    if len(value) > most:
        raise InvalidInput(
            f"`{field}` has {len(value):,} characters; the limit is {most:,}. Shorten it.", field
        )
    return value


def line(value: str, field: str, most: int) -> str:
    value = _at_most(text(value, field), field, most)
    if _BREAKS_A_LINE.search(value):
        raise InvalidInput(
            f"`{field}` must be one line. Remove its line breaks and control characters.", field
        )
    return value


def title(value: str) -> str:
    return _required(line(value, "title", limits.TITLE_CHARACTERS), "title")


def content(value: str, field: str = "content") -> str:
    value = _required(text(value, field), field)
    size = len(value.encode("utf-8"))
    if size > limits.CONTENT_BYTES:
        raise InvalidInput(
            f"`{field}` is {size:,} bytes; the limit is 1 MiB ({limits.CONTENT_BYTES:,} bytes). "
            "Split it into several memories.",
            field,
        )
    return value


def query(value: str) -> str:
    return _required(_at_most(text(value, "query"), "query", limits.QUERY_CHARACTERS), "query")


def note(value: str) -> str:
    return _at_most(text(value, "note"), "note", limits.NOTE_CHARACTERS)


def topic_key(value: str) -> str:
    return line(value, "topic_key", limits.TOPIC_KEY_CHARACTERS)


def project(value: str) -> str:
    """A project's name as stored: in lower case, and without outer spaces."""
    name = _required(line(value, "project", limits.PROJECT_CHARACTERS), "project")
    if _NOT_IN_PROJECT.search(name) or not name.strip("."):
        raise InvalidInput(
            "`project` is a name, not a path. Use one such as `billing-api`, "
            "with no slashes or backticks.",
            "project",
        )
    return unicodedata.normalize("NFC", name.lower())


def project_from_folder(name: str) -> str:
    """A valid project name from a folder's. It never fails, as the user did not type the name."""
    usable = _NOT_IN_PROJECT.sub("-", name)[: limits.PROJECT_CHARACTERS]
    return project(usable if usable.strip(". ") else "default")


def file_name(value: str, field: str = "fileName") -> str:
    name = _required(line(value, field, limits.FILE_NAME_CHARACTERS), field)
    if "/" in name or "\\" in name:
        raise InvalidInput(
            f"`{field}` is a memory's handle, not a path. Use one that a search or a list shows, "
            "such as `usar-jwt-en-la-api-3f9a1c.md`.",
            field,
        )
    return name


def one_of(value: str, field: str, choices: Sequence[str]) -> str:
    choice = value.strip().lower()
    if choice not in choices:
        raise InvalidInput(f"`{field}` must be one of: {', '.join(choices)}.", field)
    return choice


def memory_type(value: str) -> str:
    return one_of(value, "type", TYPES)


def status(value: str) -> str:
    return one_of(value, "status", STATUSES)


def count(value: int, field: str, least: int, most: int = 10**9) -> int:
    if value < least:
        raise InvalidInput(f"`{field}` must be at least {least}.", field)
    if value > most:
        raise InvalidInput(f"`{field}` must be at most {most:,}.", field)
    return value


def refuse_huge(fields: dict[str, Any], known: set[str]) -> None:
    """Call it before a request is validated, since each bad item would become an error."""
    if len(fields) > _MOST_ITEMS:
        raise InvalidInput(f"It has {len(fields):,} fields. Use only: {', '.join(sorted(known))}.")
    for name in known:
        if isinstance(value := fields.get(name), list) and len(value) > _MOST_ITEMS:
            raise InvalidInput(
                f"`{name}` has {len(value):,} entries, far past its limit. Send fewer.", name
            )
