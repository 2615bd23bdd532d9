"""Work out what became of anchored code in this checkout."""

import enum
import re
from dataclasses import dataclass, replace
from functools import cache

from memories.anchors import fingerprints
from memories.anchors.survey import MAX_VERSIONS, Asking, Survey
from memories.anchors.symbols import definitions, language_of, last_name, names_in
from memories.anchors.tokens import suffix
from memories.anchors.worktree import Worktree
from memories.git import GitError
from memories.types import Anchor

_MAX_RENAMES = 10
_MAX_CANDIDATES = 200
_IDENTIFIER = re.compile(rb"[A-Za-z_$\x80-\xff][\w$\x80-\xff]*")
_WORD = re.compile(rb"[\w\x80-\xff]+")


class AnchorState(enum.Enum):
    SAME = enum.auto()
    CHANGED = enum.auto()
    RENAMED = enum.auto()  # The symbol has another name, so the memory's words are out of date.
    GONE = enum.auto()
    UNSEEN = enum.auto()  # The code is not here to look at.
    UNPARSED = enum.auto()  # The symbol's file was renamed to a type that has no grammar.
    FAILED = enum.auto()  # Git could not answer.


@dataclass(frozen=True, slots=True)
class Trace:
    """What became of the code, and where it is now (or was last)."""

    state: AnchorState
    path: str
    symbol: str
    failure: str = ""  # Git's reason, when the state is FAILED.
    searched: bool = False  # Git was asked, so more than this one file decides the outcome.
    file_remains: bool = False  # The symbol is gone from a file that is still there.


class AnchorTracer:
    """Follows the anchors of one survey. Files that may hold moved code are read only once."""

    def __init__(self, worktree: Worktree, survey: Survey) -> None:
        self._worktree, self.git = worktree, survey
        self._candidates: dict[tuple[str, str], list[str]] = {}
        self._read = cache(lambda path: worktree.read(path) or b"")
        self._words = cache(lambda path: frozenset(_WORD.findall(self._read(path))))
        self._fingerprint = cache(lambda path: fingerprints.take(path, self._read(path)))

    def trace(self, anchor: Anchor) -> Asking[Trace]:
        """Follow a valid anchor with a known fingerprint."""
        if self._worktree.exists(anchor.path):
            return (yield from self._compare(anchor, anchor.path))
        path, last_seen, doubt = yield from self._follow(anchor.path)
        if self._worktree.exists(path):
            return replace((yield from self._compare(anchor, path)), searched=True)
        # Git refuses to say whether a path behind a link is ignored.
        left_out = yield from self.git.is_left_out(self._worktree.inside(path) or path)
        if left_out or not (last_seen or (yield from self._never_committed(anchor))):
            return Trace(AnchorState.UNSEEN, anchor.path, anchor.symbol, searched=True)
        moved = yield from self._moved(anchor, last_seen)
        if doubt and not moved:
            raise doubt
        return moved or Trace(AnchorState.GONE, path, anchor.symbol, searched=True)

    def _compare(self, anchor: Anchor, path: str) -> Asking[Trace]:
        source, state = self._worktree.read(path), AnchorState.CHANGED
        if self._worktree.is_folder(path):
            was_folder = anchor.fingerprint == fingerprints.FOLDER
            state = AnchorState.SAME if was_folder else AnchorState.GONE
        elif source is None:
            state = AnchorState.UNSEEN
        elif fingerprints.holds(anchor, source, path):
            state = AnchorState.SAME
        elif not fingerprints.is_of_symbol(anchor.fingerprint):
            # A file is hashed by the rules of its suffix, which a rename may have changed.
            state = AnchorState.SAME if fingerprints.holds(anchor, source) else state
        elif not language_of(path):
            state = AnchorState.UNPARSED
        elif not definitions(path, source, anchor.symbol):
            return (yield from self._lost_symbol(anchor, path, source))
        return Trace(state, path, anchor.symbol)

    def _follow(self, path: str) -> Asking[tuple[str, str, GitError | None]]:
        """The path's latest name, the last commit that has it, and why a rename may be missed."""
        last_seen = ""
        for _ in range(_MAX_RENAMES):
            if path in self.git.tree:
                changes = self.git.uncommitted
                return _new_name(path, changes.names) or path, self.git.head, changes.doubt
            commits = yield from self.git.commits(path)
            if not (removal := next((commit for commit in commits if commit.deletes), None)):
                break
            last_seen = removal.parent
            changes = yield from self.git.changes_in(removal)
            if not (renamed := _new_name(path, changes.names)):
                return path, last_seen, changes.doubt
            path = renamed
            if self._worktree.exists(path):
                break
        return path, last_seen, None

    def _never_committed(self, anchor: Anchor) -> Asking[bool]:
        """Whether the file was written in this repository, yet is on none of its branches."""
        if (yield from self.git.commits_anywhere(anchor.path)):
            return False
        return (yield from self.git.knows(anchor.commit)) or not (anchor.commit or self.git.head)

    def _lost_symbol(self, anchor: Anchor, path: str, source: bytes) -> Asking[Trace]:
        def defines(version: bytes) -> bool:
            return bool(definitions(path, version, anchor.symbol))

        last_seen = yield from self.git.find([self.git.head], path, defines)
        if not last_seen:
            parents = [commit.parent for commit in (yield from self.git.commits(path))]
            last_seen = yield from self.git.find(parents, path, defines)
        if not last_seen and (yield from self._only_on_another_branch(anchor, path)):
            return Trace(AnchorState.UNSEEN, path, anchor.symbol, searched=True)
        before = yield from self.git.source(last_seen, path)
        return (
            (_renamed_symbol(anchor, path, before, source) if before else None)
            or (yield from self._moved(anchor, last_seen))
            or Trace(AnchorState.GONE, path, anchor.symbol, searched=True, file_remains=True)
        )

    def _only_on_another_branch(self, anchor: Anchor, path: str) -> Asking[bool]:
        def mentions(version: bytes) -> bool:
            return last_name(anchor.symbol).encode() in version

        ours = yield from self.git.commits(path)
        versions = [self.git.head, *(commit.parent for commit in ours)]
        # A file with more versions than are read may have had the name in an older one.
        if len(ours) > MAX_VERSIONS or (yield from self.git.find(versions, path, mentions)):
            return False
        others = [c.id for c in (yield from self.git.commits_anywhere(path)) if c not in ours]
        return bool((yield from self.git.find(others, path, mentions)))

    def _moved(self, anchor: Anchor, since: str) -> Asking[Trace | None]:
        """The very same code in a file that did not have it: a move that git does not report."""
        if not since:
            since = anchor.commit if (yield from self.git.knows(anchor.commit)) else self.git.head
        git, kind = self.git, suffix(anchor.path)
        if (since, kind) not in self._candidates:
            committed = (yield from git.written_since(since)) if since and git.head else []
            written = dict.fromkeys((*git.untracked, *git.uncommitted.names.values(), *committed))
            self._candidates[since, kind] = [p for p in written if p and suffix(p) == kind]
        for path in self._holding(anchor, self._candidates[since, kind][:_MAX_CANDIDATES]):
            before = yield from git.source(since, path)
            if not (before and fingerprints.holds(anchor, before, path)):
                return Trace(AnchorState.SAME, path, anchor.symbol, searched=True)
        return None

    def _holding(self, anchor: Anchor, paths: list[str]) -> list[str]:
        if not fingerprints.is_of_symbol(anchor.fingerprint):
            alike = (path for path in paths if self._fingerprint(path) == anchor.fingerprint)
            return list(filter(self._read, alike))
        words = set(_WORD.findall(last_name(anchor.symbol).encode()))
        alike = (path for path in paths if words <= self._words(path))
        return [path for path in alike if fingerprints.holds(anchor, self._read(path), path)]


def _renamed_symbol(anchor: Anchor, path: str, before: bytes, after: bytes) -> Trace | None:
    """The same body under a name that is new to the file."""
    words = set(_IDENTIFIER.findall(after)) - set(_IDENTIFIER.findall(before))
    outer = names_in(anchor.symbol)[:-1]
    for word in sorted(words)[:_MAX_CANDIDATES]:
        symbol = ".".join((*outer, word.decode(errors="replace")))
        if fingerprints.holds(replace(anchor, symbol=symbol), after, path):
            return Trace(AnchorState.RENAMED, path, symbol, searched=True)
    return None


def _new_name(path: str, changes: dict[str, str | None]) -> str | None:
    """A file's new name; or a folder's, if most of its files went to the same place."""
    if path in changes:
        return changes[path]
    inner = {old[len(path) :]: new for old, new in changes.items() if old.startswith(f"{path}/")}
    folders = [new.removesuffix(rest) for rest, new in inner.items() if new and new.endswith(rest)]
    return next((new for new in set(folders) if folders.count(new) * 2 > len(inner)), None)
