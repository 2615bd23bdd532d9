"""Show how anchored code has changed, and in which commit."""

import difflib
from dataclasses import dataclass, replace

from memories.anchors import fingerprints, originals
from memories.anchors.claims import Contradiction
from memories.anchors.entries import printable
from memories.anchors.originals import Originals
from memories.anchors.survey import Asking, Commit, Survey
from memories.anchors.symbols import definitions, outermost
from memories.anchors.tokens import is_binary
from memories.anchors.tracing import Trace
from memories.git import GitError
from memories.redaction.redact import redact
from memories.types import Anchor

_MAX_VERSIONS = 20
_MAX_COMPARED_LINES = 3000  # difflib is quadratic at worst.
_MAX_SHOWN_LINES = 200
_MAX_LINE_CHARS = 300
_SHORT_LINES = 8
_SHORT_LINE_CHARS = 120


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
            found = Evidence(unified_diff(anchor, before, now, after))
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


def unified_diff(then: Anchor, before: bytes, now: Anchor, after: bytes) -> str:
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
    return originals.redacted(source).decode(errors="replace").splitlines()


def shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(old), len(new)))


def cut(line: str, length: int) -> str:
    return line if len(line) <= length else f"{line[:length]}…"
