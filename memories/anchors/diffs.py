"""Anchored code as it was when fingerprinted, how it has changed since, and in which commit."""

import difflib
import hashlib
import logging
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from memories.anchors import fingerprints
from memories.anchors.claims import Contradiction
from memories.anchors.entries import printable
from memories.anchors.survey import Asking, Commit, Survey
from memories.anchors.symbols import definitions, outermost
from memories.anchors.tokens import is_binary
from memories.anchors.tracing import Trace
from memories.git import GitError
from memories.redaction.redactor import redact
from memories.types import Anchor

logger = logging.getLogger(__name__)

MAX_BYTES = 512 * 1024
_MAX_VERSIONS = 20
_MAX_COMPARED_LINES = 3000  # difflib is quadratic at worst.
_MAX_SHOWN_LINES = 200
_MAX_LINE_CHARS = 300
_SHORT_LINES = 8
_SHORT_LINE_CHARS = 120


class Originals:
    """Git has most of them. A local copy serves for code that had not been committed.

    Copies are redacted, stay in their folder, and can be deleted at any time.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def keep(self, anchor: Anchor, source: bytes | None) -> None:
        if self._folder is None or source is None or len(source) > MAX_BYTES or is_binary(source):
            return
        try:
            if self._copy(anchor) is None and fingerprints.holds(anchor, source):
                self._folder.mkdir(exist_ok=True)
                (self._folder / _name(anchor)).write_bytes(zlib.compress(redacted(source)))
        except OSError as error:
            logger.warning("The code of %s was not kept for later diffs: %s", anchor.entry, error)

    def keep_only(self, anchors: Iterable[Anchor]) -> None:
        """Delete the copies that none of these anchors needs."""
        wanted = set(map(_name, anchors))
        for path in self._folder.glob("*") if self._folder else ():
            if path.name not in wanted:
                path.unlink(missing_ok=True)

    def find(self, git: Survey, anchor: Anchor) -> Asking[bytes | None]:
        """The anchor's file. It fails to match the fingerprint only where a secret was redacted."""
        copy = self._copy(anchor)
        # An ignored file such as `.env` is private to this machine, and a diff would show it.
        if copy is not None and (yield from git.is_ignored(anchor.path)):
            copy = None
        if copy is not None and fingerprints.holds(anchor, copy):
            return copy
        try:
            committed = yield from _committed(git, anchor)
        except GitError:
            if copy is None:
                raise
            return copy
        return copy if committed is None else committed

    def _copy(self, anchor: Anchor) -> bytes | None:
        if self._folder is None:
            return None
        try:
            return zlib.decompress((self._folder / _name(anchor)).read_bytes())
        except (OSError, zlib.error):  # The checksum exposes a copy that was only partly written.
            return None


def redacted(source: bytes) -> bytes:
    return redact(source.decode(errors="surrogateescape")).text.encode(errors="surrogateescape")


def _committed(git: Survey, anchor: Anchor) -> Asking[bytes | None]:
    holds, commit = partial(fingerprints.holds, anchor), ""
    if (yield from git.knows(anchor.commit)):
        commit = yield from git.find([anchor.commit], anchor.path, holds)
    if not commit:  # A memory is often saved before its code is committed.
        later = yield from git.commits_anywhere(anchor.path)
        commit = yield from git.find([each.id for each in later], anchor.path, holds)
    return ((yield from git.source(commit, anchor.path)) or b"") if commit else None


def _name(anchor: Anchor) -> str:
    return hashlib.sha256(f"{anchor.entry}\n{anchor.fingerprint}".encode()).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class Evidence:
    """What a reader needs in order to judge a stale memory. It holds no secrets."""

    diff: str = ""  # Unified. Empty if the earlier code is not at hand.
    commit: str = ""  # The last commit that changed the code, if git can tell.
    subject: str = ""
    uncommitted: bool = False  # The code differs from HEAD's.
    partial: bool = False  # Git failed, so asking again may give more.

    @property
    def origin(self) -> str:
        """Where the change comes from, in a few words. Empty if git cannot tell."""
        if self.commit:
            return f"commit {self.commit[:10]} {self.subject}".strip()
        return "not committed yet" if self.uncommitted else ""

    def short_diff(self, about: Contradiction | None = None) -> str:
        """Only changed lines, starting with the contradiction if they do not all fit."""
        hunks = [hunk.split("\n")[1:] for hunk in self.diff.split("\n@@")[1:]]
        hunks = [[line for line in hunk if line.startswith(("+", "-"))] for hunk in hunks]
        if about and sum(map(len, hunks)) > _SHORT_LINES:
            sought = (about.now or about.said).strip('"…')
            hunks.sort(key=lambda hunk: not any(sought in line for line in hunk))
        lines = [line for hunk in hunks for line in hunk if line[1:].strip()]
        shown = [cut(f"{line[0]} {line[1:].strip()}", _SHORT_LINE_CHARS) for line in lines]
        if len(shown) > _SHORT_LINES:
            shown[_SHORT_LINES:] = [f"… and {len(shown) - _SHORT_LINES} more"]
        return "\n".join(shown)


def evidence(
    git: Survey, kept: Originals, anchor: Anchor, trace: Trace, after: bytes
) -> Asking[Evidence]:
    now = replace(anchor, path=trace.path, symbol=trace.symbol)
    found = Evidence()
    try:
        if (before := (yield from kept.find(git, anchor))) is not None:
            found = Evidence(_unified_diff(anchor, before, now, after))
        commit, uncommitted = yield from _last_change(git, now, after)
    except GitError:  # The stale mark already says when git could not give the earlier code.
        return replace(found, partial=True)
    if commit is None:
        return replace(found, uncommitted=uncommitted)
    subject = cut(redact(printable(commit.subject)).text, _SHORT_LINE_CHARS)
    return replace(found, commit=commit.id, subject=subject)


def _last_change(git: Survey, now: Anchor, after: bytes) -> Asking[tuple[Commit | None, bool]]:
    """The commit that made the code what it is, or whether no commit has done so yet."""
    current = fingerprints.of_version(now, now.path, after or None)

    def differs(source: bytes | None) -> bool:
        return fingerprints.of_version(now, now.path, source or None) != current

    if not git.head or differs((yield from git.source(git.head, now.path))):
        return None, True
    commits = [c for c in (yield from git.commits(now.path))[:_MAX_VERSIONS] if c.parent]
    parent = yield from git.find([commit.parent for commit in commits], now.path, differs)
    return next((commit for commit in commits if commit.parent == parent), None), False


def _unified_diff(then: Anchor, before: bytes, now: Anchor, after: bytes) -> str:
    """Of the symbol alone, where one was fingerprinted. Bounded, and without secrets."""
    if is_binary(before) or is_binary(after):
        return ""
    old, new = _lines(then, before), _lines(now, after)
    skipped = max(0, shared_start(old, new) - 3) if len(old) > _MAX_COMPARED_LINES else 0
    window = slice(skipped, skipped + _MAX_COMPARED_LINES)
    names = then.entry, printable(now.entry)
    diff = list(difflib.unified_diff(old[window], new[window], *names, lineterm=""))
    shown = [cut(line, _MAX_LINE_CHARS) for line in diff[:_MAX_SHOWN_LINES]]
    if len(diff) > len(shown) or max(len(old), len(new)) > _MAX_COMPARED_LINES:
        shown.append("… only a part is shown: `git diff` has the rest.")
    return "\n".join(shown)


def _lines(anchor: Anchor, source: bytes) -> list[str]:
    if fingerprints.is_of_symbol(anchor.fingerprint):
        found = outermost(definitions(anchor.path, source, anchor.symbol))
        source = b"\n".join(definition.source for definition in found)
    return redacted(source).decode(errors="replace").splitlines()


def shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(old), len(new)))


def cut(line: str, length: int) -> str:
    return line if len(line) <= length else f"{line[:length]}…"
