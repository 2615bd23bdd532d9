"""Work out what became of anchored code in this checkout. Nothing here is cached."""

import enum
import re
from dataclasses import dataclass
from typing import Final

from memories.anchors import fingerprints
from memories.anchors.history import History
from memories.anchors.symbols import definitions, names_in
from memories.anchors.tokens import suffix
from memories.anchors.worktree import Worktree
from memories.types import Anchor

_MAX_RENAMES: Final = 10
_MAX_CANDIDATES: Final = 200
_IDENTIFIER: Final = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")


class AnchorState(enum.Enum):
    SAME = enum.auto()
    CHANGED = enum.auto()
    RENAMED = enum.auto()  # The symbol has another name, so the memory's words are out of date.
    GONE = enum.auto()
    UNSEEN = enum.auto()  # The code is not here to look at.


@dataclass(frozen=True, slots=True)
class Trace:
    """The fate of the code, and where it is now (or was last)."""

    state: AnchorState
    path: str
    symbol: str
    searched: bool = False  # Git was asked, so more than this one file decides the outcome.


class Tracer:
    def __init__(self, worktree: Worktree, history: History) -> None:
        self._worktree = worktree
        self._history = history

    def trace(self, anchor: Anchor) -> Trace:
        """Follow a valid anchor with a known fingerprint."""
        if self._worktree.exists(anchor.path):
            return self._compare(anchor, anchor.path)
        path, last_seen = self._follow(anchor.path)
        if self._worktree.exists(path):
            found = self._compare(anchor, path)
            return Trace(found.state, found.path, found.symbol, searched=True)
        if self._history.is_left_out(path) or not (last_seen or self._never_committed(anchor)):
            return Trace(AnchorState.UNSEEN, anchor.path, anchor.symbol, searched=True)
        return self._moved(anchor, last_seen) or Trace(AnchorState.GONE, path, anchor.symbol, True)

    def _compare(self, anchor: Anchor, path: str) -> Trace:
        symbol, fingerprint = anchor.symbol, anchor.fingerprint
        if self._worktree.is_folder(path):
            return Trace(
                AnchorState.SAME if fingerprint == fingerprints.FOLDER else AnchorState.GONE,
                path,
                symbol,
            )
        source = self._worktree.read(path)
        if source is None:
            return Trace(AnchorState.UNSEEN, path, symbol)
        if fingerprints.matches(fingerprint, path, source, symbol):
            return Trace(AnchorState.SAME, path, symbol)
        if not fingerprints.is_of_symbol(fingerprint) or definitions(path, source, symbol):
            return Trace(AnchorState.CHANGED, path, symbol)
        return self._lost_symbol(anchor, path, source)

    def _follow(self, path: str) -> tuple[str, str]:
        """The path's latest name, and the last commit of this branch that has it, if any."""
        last_seen = ""
        for _ in range(_MAX_RENAMES):
            if self._history.holds("HEAD", path):
                return _new_name(path, self._history.changes("HEAD")) or path, "HEAD"
            if not (removal := self._history.removal(path)):
                break
            last_seen = f"{removal}^"
            if not (renamed := _new_name(path, self._history.changes(last_seen, removal))):
                break
            path = renamed
            if self._worktree.exists(path):
                break
        return path, last_seen

    def _never_committed(self, anchor: Anchor, word: str = "") -> bool:
        """Whether the code was written in this repository, yet is on none of its branches."""
        if self._history.last_mention(anchor.path, word, anywhere=True):
            return False
        return self._history.knows(anchor.commit) or not (anchor.commit or self._history.head())

    def _lost_symbol(self, anchor: Anchor, path: str, source: bytes) -> Trace:
        name = "".join(names_in(anchor.symbol)[-1:])
        last_seen = self._last_defined(anchor, path, name)
        elsewhere = self._history.last_mention(path, name, anywhere=True)
        if elsewhere and not self._history.last_mention(path, name):
            return Trace(AnchorState.UNSEEN, path, anchor.symbol, searched=True)
        return (
            self._renamed_symbol(anchor, path, source, last_seen)
            or self._moved(anchor, last_seen)
            or Trace(AnchorState.GONE, path, anchor.symbol, searched=True)
        )

    def _last_defined(self, anchor: Anchor, path: str, name: str) -> str:
        """A recent commit whose version of the file still defines the symbol."""
        commits = ["HEAD", f"{self._history.last_mention(path, name) or 'HEAD'}^"]
        if self._history.knows(anchor.commit):
            commits.append(anchor.commit)
        for commit in commits:
            if definitions(path, self._history.source(commit, path) or b"", anchor.symbol):
                return commit
        return ""

    def _renamed_symbol(self, anchor: Anchor, path: str, source: bytes, since: str) -> Trace | None:
        """The same body under a name that is new to the file."""
        before = self._history.source(since, path) if since else None
        if before is None:
            return None
        words = set(_IDENTIFIER.findall(source)) - set(_IDENTIFIER.findall(before))
        outer = names_in(anchor.symbol)[:-1]
        for word in sorted(words)[:_MAX_CANDIDATES]:
            symbol = ".".join((*outer, word.decode(errors="replace")))
            if fingerprints.matches(anchor.fingerprint, path, source, symbol):
                return Trace(AnchorState.RENAMED, path, symbol, searched=True)
        return None

    def _moved(self, anchor: Anchor, since: str) -> Trace | None:
        """The very same code in a file that did not have it: a move that git does not report."""
        if not since:
            since = anchor.commit if self._history.knows(anchor.commit) else "HEAD"
        changed = {path for path in self._history.changes(since).values() if path}
        paths = [*self._history.untracked(), *sorted(changed)]
        alike = [path for path in paths if suffix(path) == suffix(anchor.path)]
        for path in alike[:_MAX_CANDIDATES]:
            if self._has(anchor, path, self._worktree.read(path)) and not self._has(
                anchor, path, self._history.source(since, path)
            ):
                return Trace(AnchorState.SAME, path, anchor.symbol, searched=True)
        return None

    @staticmethod
    def _has(anchor: Anchor, path: str, source: bytes | None) -> bool:
        return bool(
            source and fingerprints.matches(anchor.fingerprint, path, source, anchor.symbol)
        )


def _new_name(path: str, changes: dict[str, str | None]) -> str | None:
    """A file's new name; or a folder's, if most of its files went to the same place."""
    if path in changes:
        return changes[path]
    inner = {old[len(path) :]: new for old, new in changes.items() if old.startswith(f"{path}/")}
    folders = [new.removesuffix(rest) for rest, new in inner.items() if new and new.endswith(rest)]
    return next((new for new in set(folders) if folders.count(new) * 2 > len(inner)), None)
