"""Work out what became of anchored code in this checkout."""

import enum
import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice

from memories.anchors import fingerprints, grammars
from memories.anchors.survey import Asking, Survey
from memories.anchors.symbols import definitions, names_in
from memories.anchors.tokens import suffix
from memories.anchors.worktree import Worktree
from memories.git import GitError
from memories.types import Anchor

_MAX_RENAMES = 10
_MAX_CANDIDATES = 200
# A file's versions are read in growing pages, since the one that is wanted is usually recent.
_PAGES = (slice(0, 2), slice(2, 20), slice(20, 200))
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
    searched: bool = False  # Git was asked, so more than this one file decides the outcome.
    file_remains: bool = False  # The symbol is gone from a file that is still there.
    failure: str = ""  # Git's reason, when the state is FAILED.


class AnchorTracer:
    """Follows the anchors of one survey. Files that may hold moved code are read only once."""

    def __init__(self, worktree: Worktree, survey: Survey) -> None:
        self._worktree = worktree
        self._git = survey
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
        left_out = yield from self._git.is_left_out(self._worktree.inside(path) or path)
        if left_out or not (last_seen or (yield from self._never_committed(anchor))):
            return Trace(AnchorState.UNSEEN, anchor.path, anchor.symbol, searched=True)
        moved = yield from self._moved(anchor, last_seen)
        if doubt and not moved:
            raise doubt
        return moved or Trace(AnchorState.GONE, path, anchor.symbol, searched=True)

    def _compare(self, anchor: Anchor, path: str) -> Asking[Trace]:
        symbol, fingerprint = anchor.symbol, anchor.fingerprint
        if self._worktree.is_folder(path):
            same = fingerprint == fingerprints.FOLDER
            return Trace(AnchorState.SAME if same else AnchorState.GONE, path, symbol)
        source = self._worktree.read(path)
        if source is None:
            return Trace(AnchorState.UNSEEN, path, symbol)
        if fingerprints.matches(fingerprint, path, source, symbol):
            return Trace(AnchorState.SAME, path, symbol)
        if not fingerprints.is_of_symbol(fingerprint):
            # A file is hashed by the rules of its suffix, which a rename may have changed.
            same = path != anchor.path and fingerprints.matches(
                fingerprint, anchor.path, source, ""
            )
            return Trace(AnchorState.SAME if same else AnchorState.CHANGED, path, symbol)
        if not grammars.language_of(path):
            return Trace(AnchorState.UNPARSED, path, symbol)
        if definitions(path, source, symbol):
            return Trace(AnchorState.CHANGED, path, symbol)
        return (yield from self._lost_symbol(anchor, path, source))

    def _follow(self, path: str) -> Asking[tuple[str, str, GitError | None]]:
        """The path's latest name, the last commit that has it, and why a rename may be missed."""
        last_seen = ""
        for _ in range(_MAX_RENAMES):
            if path in (yield from self._git.tree()):
                changes = yield from self._git.uncommitted()
                return _new_name(path, changes.names) or path, self._git.head, changes.doubt
            commits = yield from self._git.commits(path)
            if not (removal := next((commit for commit in commits if commit.deletes), None)):
                break
            last_seen = removal.parent
            changes = yield from self._git.changes_in(removal)
            if not (renamed := _new_name(path, changes.names)):
                return path, last_seen, changes.doubt
            path = renamed
            if self._worktree.exists(path):
                break
        return path, last_seen, None

    def _never_committed(self, anchor: Anchor) -> Asking[bool]:
        """Whether the file was written in this repository, yet is on none of its branches."""
        if (yield from self._git.commits(anchor.path, anywhere=True)):
            return False
        return (yield from self._git.knows(anchor.commit)) or not (anchor.commit or self._git.head)

    def _lost_symbol(self, anchor: Anchor, path: str, source: bytes) -> Asking[Trace]:
        last_seen, mentioned = yield from self._last_defined(anchor, path)
        if not mentioned and (yield from self._on_another_branch(anchor, path)):
            return Trace(AnchorState.UNSEEN, path, anchor.symbol, searched=True)
        before = (yield from self._git.source(last_seen, path)) if last_seen else None
        return (
            (_renamed_symbol(anchor, path, before, source) if before else None)
            or (yield from self._moved(anchor, last_seen))
            or Trace(AnchorState.GONE, path, anchor.symbol, searched=True, file_remains=True)
        )

    def _last_defined(self, anchor: Anchor, path: str) -> Asking[tuple[str, bool]]:
        """The last commit that defines the symbol, and whether this branch ever had its name."""
        name, head = _last_name(anchor), self._git.head
        source = (yield from self._git.source(head, path)) if head else None
        if source and definitions(path, source, anchor.symbol):
            return head, True
        mentioned = name in (source or b"")
        parents = [
            commit.parent for commit in (yield from self._git.commits(path)) if commit.parent
        ]
        for page in _PAGES:
            sources = yield from self._git.sources(parents[page], path)
            for commit, source in zip(parents[page], sources, strict=True):
                if source and definitions(path, source, anchor.symbol):
                    return commit, True
                mentioned = mentioned or name in (source or b"")
        # A file with more versions than were read may have had the name in an older one.
        return "", mentioned or len(parents) > _PAGES[-1].stop

    def _on_another_branch(self, anchor: Anchor, path: str) -> Asking[bool]:
        ours = set((yield from self._git.commits(path)))
        everywhere = yield from self._git.commits(path, anywhere=True)
        others = [commit.id for commit in everywhere if commit not in ours][:_MAX_CANDIDATES]
        sources = yield from self._git.sources(others, path)
        return any(source and _last_name(anchor) in source for source in sources)

    def _moved(self, anchor: Anchor, since: str) -> Asking[Trace | None]:
        """The very same code in a file that did not have it: a move that git does not report."""
        if not since:
            since = anchor.commit if (yield from self._git.knows(anchor.commit)) else self._git.head
        paths = yield from self._written_since(since, suffix(anchor.path))
        for path in self._holding(anchor, paths):
            before = (yield from self._git.source(since, path)) if since else None
            if not (before and _has(anchor, path, before)):
                return Trace(AnchorState.SAME, path, anchor.symbol, searched=True)
        return None

    def _written_since(self, since: str, kind: str) -> Asking[list[str]]:
        """The files with a suffix that are new or edited, committed or not."""
        untracked = yield from self._git.untracked()
        edited = (yield from self._git.uncommitted()).names.values()
        committed = (yield from self._git.written_since(since)) if since and self._git.head else []
        if (since, kind) not in self._candidates:
            paths = dict.fromkeys(chain(untracked, filter(None, edited), committed))
            alike = (path for path in paths if suffix(path) == kind)
            self._candidates[since, kind] = list(islice(alike, _MAX_CANDIDATES))
        return self._candidates[since, kind]

    def _holding(self, anchor: Anchor, paths: list[str]) -> list[str]:
        if not fingerprints.is_of_symbol(anchor.fingerprint):
            return [
                p for p in paths if self._fingerprint(p) == anchor.fingerprint and self._read(p)
            ]
        words = set(_WORD.findall(_last_name(anchor)))
        return [p for p in paths if words <= self._words(p) and _has(anchor, p, self._read(p))]


def _has(anchor: Anchor, path: str, source: bytes) -> bool:
    return fingerprints.matches(anchor.fingerprint, path, source, anchor.symbol)


def _last_name(anchor: Anchor) -> bytes:
    return "".join(names_in(anchor.symbol)[-1:]).encode()


def _renamed_symbol(anchor: Anchor, path: str, before: bytes, after: bytes) -> Trace | None:
    """The same body under a name that is new to the file."""
    words = set(_IDENTIFIER.findall(after)) - set(_IDENTIFIER.findall(before))
    outer = names_in(anchor.symbol)[:-1]
    for word in sorted(words)[:_MAX_CANDIDATES]:
        symbol = ".".join((*outer, word.decode(errors="replace")))
        if fingerprints.matches(anchor.fingerprint, path, after, symbol):
            return Trace(AnchorState.RENAMED, path, symbol, searched=True)
    return None


def _new_name(path: str, changes: dict[str, str | None]) -> str | None:
    """A file's new name; or a folder's, if most of its files went to the same place."""
    if path in changes:
        return changes[path]
    inner = {old[len(path) :]: new for old, new in changes.items() if old.startswith(f"{path}/")}
    folders = [new.removesuffix(rest) for rest, new in inner.items() if new and new.endswith(rest)]
    return next((new for new in set(folders) if folders.count(new) * 2 > len(inner)), None)
