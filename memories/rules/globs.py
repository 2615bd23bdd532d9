"""The globs of `applies_to`, which say to which files a rule applies. No I/O."""

import fnmatch
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from memories import limits
from memories.errors import InvalidInput
from memories.rules import validation

FIELD = "applies_to"
_OUTSIDE = re.compile(r"/|[A-Za-z]:|~(?:/|\Z)|(?:.*/)?\.\.(?:/|\Z)")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")
_MOST_ALTERNATIVES = 64
_Parts = tuple[re.Pattern[str] | None, ...]  # None stands for `**`.


def checked(entries: Sequence[str]) -> tuple[str, ...]:
    """The globs as stored. An entry may list several, with commas, as editors' rule files do."""
    lines = (validation.line(entry, FIELD, limits.GLOB_CHARACTERS) for entry in entries)
    given = (part.strip() for line in lines for part in _COMMA_OUTSIDE_BRACES.split(line))
    found = tuple(dict.fromkeys(map(_checked, filter(None, given))))
    if len(found) > limits.GLOBS:
        raise InvalidInput(
            f"`{FIELD}` has {len(found)} globs; the limit is {limits.GLOBS}. Use wider ones.", FIELD
        )
    return found


def _checked(entry: str) -> str:
    glob = entry.replace("\\", "/")
    if _OUTSIDE.match(glob) or not glob.strip("./"):
        raise InvalidInput(
            f"Write each glob of `{FIELD}` from the repository's root, such as `src/api/**/*.py`.",
            FIELD,
        )
    if glob.startswith("!") or "::" in glob:
        raise InvalidInput(
            f"`{FIELD}` takes no `!` and no `::symbol`. List the files that the rule applies to, "
            "such as `src/api/**/*.py`.",
            FIELD,
        )
    _alternatives(glob)
    return glob


def is_valid(glob: str) -> bool:
    """Whether a glob from elsewhere is one that `checked` could have made."""
    try:
        return checked([glob]) == (glob,)
    except InvalidInput:
        return False


def _alternatives(glob: str) -> list[str]:
    found, pending = [], [glob]
    while pending:
        text = pending.pop()
        if braces := _BRACES.search(text):
            start, end = text[: braces.start()], text[braces.end() :]
            pending += [start + option.strip() + end for option in braces[1].split(",")]
        else:
            found.append(text)
        if len(found) + len(pending) > _MOST_ALTERNATIVES:
            raise InvalidInput(
                f"A glob of `{FIELD}` has over {_MOST_ALTERNATIVES} alternatives. Use a wider one.",
                FIELD,
            )
    return found


def folded(path: str) -> str:
    """One spelling for a path, as Windows and macOS ignore letter case."""
    return unicodedata.normalize("NFC", path).casefold()


@lru_cache(maxsize=4096)
def _compiled(glob: str) -> list[_Parts]:
    found = []
    for text in _alternatives(folded(glob)):
        anywhere = [] if "/" in text.rstrip("/") else ["**"]
        names = [name for name in (*anywhere, *text.split("/")) if name not in ("", ".")]
        # A name with wildcards at the end means files. A plain one may be a folder.
        inside = (
            ["**"] if text.endswith("/") or not set(text.rpartition("/")[2]) & set("*?") else []
        )
        found.append(tuple(map(_part, (*names, *inside))))
    return found


def _part(name: str) -> re.Pattern[str] | None:
    if name == "**":
        return None
    # Web frameworks have folders such as `[id]`, so brackets are plain characters.
    return re.compile(fnmatch.translate(name.replace("[", "[[]")))


def matches(glob: str, path: str) -> bool:
    """Whether the glob covers a path from the root. One with no `/` applies in every folder."""
    names = folded(path).split("/")
    return any(_covers(parts, names) for parts in _compiled(glob))


def _covers(parts: _Parts, names: list[str]) -> bool:
    reached = [0]  # How many of the names the parts so far can stand for.
    for part in parts:
        if part is None:
            reached = list(range(reached[0], len(names) + 1))
        else:
            reached = [n + 1 for n in reached if n < len(names) and part.match(names[n])]
        if not reached:
            return False
    return reached[-1] == len(names)
