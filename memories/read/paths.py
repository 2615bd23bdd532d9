"""The files that a text names, and the memories that are anchored or scoped to them."""

import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from memories import limits
from memories.anchors.entries import split_entry
from memories.errors import InvalidInput
from memories.index import terms
from memories.rules import globs
from memories.runtime.workspace import View
from memories.types import APPROVED, Actor, Anchor, Memory

_WORD = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|(\S+)")
_AROUND = "`'\"()[]<>,;:?¿!¡*"
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,9}\Z")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:")
# Folders that hold a project's code or its packages, and are no package themselves.
_NO_PACKAGE = re.compile(
    r"(?i)src|source|libs?|apps?|packages|services|modules|crates|pkg|internal"
)
_FILE_URI = re.compile(r"file://(?:/(?=[A-Za-z]:))?")


class File(NamedTuple):
    """A file or folder that somebody asks about."""

    written: str
    paths: tuple[str, ...]  # What it may be, from the root. None if it lies outside.
    symbol: str = ""
    certain: bool = True  # False for a word that only looks like a file's name, as `Node.js` does.


def given(view: View, actor: Actor, entries: Sequence[str]) -> list[File]:
    """The entries of a `files` argument. They may be absolute."""
    if len(entries) > limits.ANCHORS:
        problem = f"`files` takes at most {limits.ANCHORS} entries. Ask in parts."
        raise InvalidInput(problem, "files")
    return [_file(view, actor, entry) for entry in entries if entry.strip()]


def named_in(view: View, actor: Actor, text: str) -> list[File]:
    """The words of a text that are paths, or may be."""
    found = []
    for word in _words(view, text)[: limits.ANCHORS]:
        try:
            file = _file(view, actor, word)
        except InvalidInput:
            continue
        path = split_entry(word)[0]
        on_disk = (os.path.lexists(view.config.workspace / each) for each in file.paths)
        is_here = not actor.remote and any(on_disk)
        has_extension = bool(_EXTENSION.search(path))
        if is_here or has_extension or "/" in path:
            certain = is_here or (has_extension and "/" in path)
            found.append(file._replace(written=word.removeprefix("./"), certain=certain))
    return found


def _words(view: View, text: str) -> list[str]:
    # The root may hold spaces, which would cut an absolute path in two.
    root = r"[/\\]".join(map(re.escape, view.config.workspace.as_posix().split("/")))
    text = re.sub(rf"(?<![\w./\\-]){root}[/\\]", "./", text, flags=re.IGNORECASE)
    words = []
    for spans in _WORD.findall(text):
        span = "".join(spans)
        words += [
            word.lstrip(f"{_AROUND}@").rstrip(f"{_AROUND}.") for word in (span, *span.split())
        ]
    return [w for w in dict.fromkeys(words) if set(w) & set("./\\") and "://" not in w]


def _file(view: View, actor: Actor, entry: str) -> File:
    path, symbol = split_entry(entry)
    if uri := _FILE_URI.match(path):
        path = unquote(path[uri.end() :])
    path = posixpath.normpath(path)
    if not _ABSOLUTE.match(path):
        inside = path != "." and path.partition("/")[0] != ".."
        return File(entry, (path,) if inside else (), symbol)
    if actor.remote:  # The caller's root is unknown, so it may end at any folder.
        names = path.split("/")
        return File(entry, tuple("/".join(names[n:]) for n in range(1, len(names))), symbol)
    return File(entry, _from_root(view, path), symbol)


def _from_root(view: View, path: str) -> tuple[str, ...]:
    root = view.config.workspace
    pairs = [(root.as_posix(), path)]
    if not path.startswith("//"):  # Resolving another machine's share would send it a login.
        pairs.append((os.path.realpath(root), os.path.realpath(path)))
    for pair in pairs:
        folder, file = (each.replace("\\", "/").rstrip("/").split("/") for each in pair)
        start = file[: len(folder)]
        if len(file) > len(folder) and [*map(globs.folded, start)] == [*map(globs.folded, folder)]:
            return ("/".join(file[len(folder) :]),)
    return ()


def tied(memories: Iterable[Memory], files: Sequence[File]) -> list[Memory]:
    """Those anchored to the files, then those scoped to them: the closest, approved ones first."""
    wanted = [(globs.folded(path), file) for file in files for path in file.paths]
    certain = [path for path, file in wanted if file.certain]
    covers: dict[str, bool] = {}  # Many rules share a glob.
    ranked = []
    for memory in memories if wanted else ():
        head = memory.head
        anchors = () if memory.found_in else head.files  # Those are of another repository's files.
        ties = [tie for a in anchors for w in wanted if (tie := _anchor_tie(a, *w))]
        for glob in head.applies_to:
            if glob not in covers:
                covers[glob] = any(globs.matches(glob, path) for path in certain)
            if covers[glob]:
                ties.append((1, glob.partition("*")[0].count("/")))
        if ties:
            ranked.append(((max(ties), head.status == APPROVED, head.time, memory.id), memory))
    return [memory for _, memory in sorted(ranked, key=lambda pair: pair[0], reverse=True)]


def is_in_play(memory: Memory, files: Sequence[File], text: str) -> bool:
    """False for a rule of a package that neither the text nor one of the files belongs to."""
    words = set(terms.codes(text))
    for glob in memory.head.applies_to:
        folder = re.split(r"[*?{\[]", glob)[0].rpartition("/")[0]
        names = [name for name in folder.split("/") if name and not _NO_PACKAGE.fullmatch(name)]
        inside = f"{globs.folded(folder)}/"
        if (
            not names
            or any(words >= set(terms.codes(name)) for name in names)
            or any(f"{globs.folded(p)}/".startswith(inside) for file in files for p in file.paths)
        ):
            return True
    return not memory.head.applies_to


def _anchor_tie(anchor: Anchor, path: str, file: File) -> tuple[int, int] | None:
    """How close the tie is, and then how deep in the tree. A folder counts as a glob does."""
    own = globs.folded(anchor.path)
    if own == path:
        return 3, bool(file.symbol) and anchor.symbol.endswith(file.symbol)
    if path.startswith(f"{own}/") and file.certain:
        return 1, own.count("/") + 1
    if own.startswith(f"{path}/"):
        return 0, 0
    return (2, 0) if not file.certain and own.endswith(f"/{path}") else None
