"""The globs of `applies_to`, which say to which files a rule applies. No I/O."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

from memories import limits
from memories.errors import InvalidInput
from memories.rules import validation

_OUTSIDE = re.compile(r"/|[A-Za-z]:|~(?:/|\Z)|(?:.*/)?\.\.(?:/|\Z)")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]*\})")
_MOST_ALTERNATIVES = 64
_MOST_GLOBSTARS = 4  # Each one multiplies the time that a match can take.


def checked(entries: Sequence[str], field: str = "applies_to") -> tuple[str, ...]:
    """The globs as stored. An entry may list several, with commas, as editors' rule files do."""
    lines = (validation.line(entry, field, limits.GLOB_CHARACTERS) for entry in entries)
    given = (part.strip() for line in lines for part in _COMMA_OUTSIDE_BRACES.split(line))
    found = tuple(dict.fromkeys(_checked(glob, field) for glob in given if glob))
    if len(found) > limits.GLOBS:
        raise InvalidInput(
            f"`{field}` has {len(found)} globs; the limit is {limits.GLOBS}. Use wider ones.", field
        )
    return found


def _checked(entry: str, field: str) -> str:
    glob = entry.replace("\\", "/")
    if _OUTSIDE.match(glob) or not glob.strip("./"):
        raise InvalidInput(
            f"Write each glob of `{field}` from the repository's root, such as `src/api/**/*.py`.",
            field,
        )
    if glob.startswith("!") or "::" in glob:
        raise InvalidInput(
            f"`{field}` takes no `!` and no `::symbol`. List the files that the rule applies to, "
            "such as `src/api/**/*.py`.",
            field,
        )
    globstars = (re.findall(r"\*\*(?!\*|/\*\*)", one) for one in _alternatives(glob, field))
    if any(len(found) > _MOST_GLOBSTARS for found in globstars):
        raise InvalidInput(f"A glob of `{field}` takes at most {_MOST_GLOBSTARS} `**`.", field)
    return glob


def is_valid(glob: str) -> bool:
    """Whether a glob from elsewhere is one that `checked` could have made."""
    try:
        return checked([glob]) == (glob,)
    except InvalidInput:
        return False


def _alternatives(glob: str, field: str = "") -> list[str]:
    import bracex

    text = re.sub(r" ?, ?", ",", glob).replace("..", r"\.\.")  # `{1..9}` is no range in editors.
    try:
        return bracex.expand(text, limit=_MOST_ALTERNATIVES)
    except (bracex.ExpansionLimitException, RecursionError) as error:
        raise InvalidInput(
            f"A glob of `{field}` has over {_MOST_ALTERNATIVES} alternatives. Use a wider one.",
            field,
        ) from error


def folded(path: str) -> str:
    """One spelling for a path, as Windows and macOS ignore letter case."""
    return unicodedata.normalize("NFC", path).casefold()


def matches(glob: str, path: str) -> bool:
    """Whether the glob covers a path from the root. One with no `/` applies in every folder."""
    return bool(_matcher(glob)(f"{folded(path)}/"))


@lru_cache(maxsize=4096)
def _matcher(glob: str) -> Callable[[str], object]:
    import regex
    from wcmatch.glob import DOTGLOB, FORCEUNIX, GLOBSTAR, translate

    paths = list(map(_from_root, _alternatives(folded(glob))))
    patterns = translate(paths, flags=GLOBSTAR | DOTGLOB | FORCEUNIX)[0]
    # `re` would take exponential time over a glob with many `**`.
    return regex.compile("|".join(patterns)).match


def _from_root(glob: str) -> str:
    names = [name for name in glob.split("/") if name not in ("", ".")]
    if "/" not in glob.rstrip("/"):
        names.insert(0, "**")
    # A name with wildcards at the end means files. A plain one may be a folder.
    if not set(glob.rpartition("/")[2]) & set("*?"):
        names.append("**")
    # Web frameworks have folders such as `[id]`, so brackets are plain characters.
    return "/".join(names).replace("[", "[[]")
