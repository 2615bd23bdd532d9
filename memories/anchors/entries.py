"""Read the entries of `files`: `path` or `path::symbol`. No I/O."""

import posixpath
import re

from memories.errors import InvalidInput
from memories.types import Anchor

MAX_ENTRY_CHARS = 1000

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:|~(?:/|\Z)")
_LINE_NUMBERS = re.compile(r"(?::\d+(?:[-:]\d+)?|#L\d+(?:-L?\d+)?)\Z")
# Windows ignores a name's trailing dots and spaces, and knows `.git` as `git~1` too.
_FORBIDDEN_PART = re.compile(r"(?:\.git|git~1|\.\.)[. ]*\Z", re.IGNORECASE)


def parse_entry(entry: str) -> Anchor:
    """An anchor with no fingerprint. The path must be relative and stay inside the workspace."""
    path, symbol = split_entry(entry)
    if _ABSOLUTE.match(path):
        raise outside_workspace()
    if ":" in path:
        raise InvalidInput(
            "An entry of `files` has a `:` in its path. Write `path` or `path::symbol`, "
            "such as `src/auth.py::login`.",
            field="files",
        )
    path = posixpath.normpath(path)
    if path == ".":
        raise InvalidInput(
            "An entry of `files` names no file. Write `path` or `path::symbol`.", field="files"
        )
    if any(_FORBIDDEN_PART.match(part) for part in path.split("/")):
        raise outside_workspace()
    return Anchor(path, symbol)


def split_entry(entry: str) -> tuple[str, str]:
    """Path (with forward slashes) and symbol. Line numbers are dropped, since code moves."""
    entry = entry.strip()
    if len(entry) > MAX_ENTRY_CHARS or _UNPRINTABLE.search(entry):
        raise InvalidInput(
            f"Each entry of `files` must be one line of at most {MAX_ENTRY_CHARS:,} characters: "
            "`path` or `path::symbol`.",
            field="files",
        )
    path, _, symbol = entry.partition("::")
    return _LINE_NUMBERS.sub("", path.strip()).replace("\\", "/"), symbol.strip()


def is_valid(anchor: Anchor) -> bool:
    """Whether an anchor from elsewhere is one that `parse_entry` could have made."""
    try:
        return parse_entry(anchor.entry) == Anchor(anchor.path, anchor.symbol)
    except InvalidInput:
        return False


def printable(path: str) -> str:
    """A file's name with a replacement mark for each byte that is not UTF-8."""
    return re.sub("[\ud800-\udfff]", "\ufffd", path)


def outside_workspace() -> InvalidInput:
    # The entry is not repeated: it has not been through redaction.
    return InvalidInput(
        "An entry of `files` leads outside the workspace (or into `.git`). Write each path from "
        "the repository's root, such as `src/auth.py` or `src/auth.py::login`.",
        field="files",
    )
