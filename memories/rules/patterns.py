"""The regular expressions of `forbid` and `forbid_command`."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from memories import limits
from memories.errors import InvalidInput
from memories.rules import validation

if TYPE_CHECKING:
    import regex

FIELDS = ("forbid", "forbid_command")
_MOST_COPIES = 10_000
_TRIAL_SECONDS = 0.5
_REPEAT = re.compile(r"(?<=(.))(?:\{([\d\s]+)|\+)")
# Flags, verbs, fuzzy matching, named classes and most escapes can change what a letter means.
_UNUSUAL = re.compile(r"\(\?(?![:=!]|<[=!])|\(\*|\\[^\WbBsSdDwW]|(?<!\\)\{(?![\d,]+\})|\\\\\{|\[:")
_ESCAPE_OR_SET = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")


@lru_cache(maxsize=2048)
def compiled(pattern: str, field: str) -> "regex.Pattern[str]":
    """Raises InvalidInput for a pattern that must not run. Give each search a `timeout`."""
    import regex

    if "[REDACTED]" in pattern:  # What is left would be another pattern.
        raise InvalidInput(
            f"Part of `{field}` looks like a secret, and is redacted. "
            "Match the secret's form, such as `key-\\w{32}`, and not its value.",
            field,
        )
    validation.line(pattern, field, limits.PATTERN_CHARACTERS)
    if _copies(pattern) > _MOST_COPIES:
        raise InvalidInput(f"`{field}` repeats too much. Use smaller counts, or `*`.", field)
    try:
        found = regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InvalidInput(
            f"`{field}` is not a valid regular expression: {error}. Correct it.", field
        ) from None
    if matches(found, "", field):
        raise InvalidInput(
            f"`{field}` matches an empty line, so it is too broad. Narrow it.", field
        )
    return found


@lru_cache(maxsize=2048)
def required_word(pattern: str) -> str:
    """One that every match holds, or nothing. It spares most lines the cost of a timed search."""
    rest, groups = _ESCAPE_OR_SET.sub(".", pattern), 1
    while groups:
        rest, groups = re.subn(r"\([^()]*\)", ".", rest)
    if "|" in rest or _UNUSUAL.search(pattern):
        return ""
    return max(re.findall(r"\w+", re.sub(r".(?:[?*]|\{[\d,]+\})", ".", rest)), key=len, default="")


def faults(holder: object) -> Iterator[InvalidInput]:
    """Why the patterns of a revision or a file cannot run."""
    for field in FIELDS:
        try:
            if pattern := getattr(holder, field):
                compiled(pattern, field)
        except InvalidInput as error:
            yield error


def matches(pattern: "regex.Pattern[str]", line: str, field: str) -> bool:
    try:
        return bool(pattern.search(line, timeout=_TRIAL_SECONDS))
    except (TimeoutError, MemoryError):
        raise InvalidInput(f"`{field}` takes too long on one line. Simplify it.", field) from None


def _copies(pattern: str) -> int:
    """Compiling has no time limit, and writes each repeat out. Those of groups may be nested."""
    single, of_groups = [1], [1]
    for before, count in _REPEAT.findall(pattern):
        copies = int("".join(count.split()) or 1) + 1
        (of_groups if before == ")" or before.isspace() else single).append(copies)
    return max(single) * math.prod(of_groups)
