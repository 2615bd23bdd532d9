"""Tie memories to the code of one checkout, and notice when that code changes."""

import posixpath
import threading
import time
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final

from memories.anchors import diffs, fingerprints
from memories.anchors.entries import is_valid, outside_workspace, parse_entry, split_entry
from memories.anchors.history import History
from memories.anchors.tracing import AnchorState, Trace, Tracer
from memories.anchors.worktree import Worktree
from memories.types import Anchor

_MAX_CACHED: Final = 20_000
# Lost code can come back in any file, and watching them all would cost more than asking again.
_GONE_SECONDS: Final = 60.0


@dataclass(frozen=True, slots=True)
class Stale:
    """An anchor whose code is no longer what the memory describes."""

    anchor: Anchor
    reason: str


@dataclass(frozen=True, slots=True)
class _Verdict:
    trace: Trace
    stamps: tuple[tuple[str, Hashable], ...] = ()
    git_stamp: Hashable = None
    expires: float = float("inf")


class Checkout:
    """One working folder. Long-lived, and safe to share between threads."""

    def __init__(self, root: Path) -> None:
        self._worktree = Worktree(root)
        self._history = History(self._worktree.root)
        self._tracer = Tracer(self._worktree, self._history)
        self._verdicts: dict[Anchor, _Verdict] = {}
        self._lock = threading.Lock()

    def capture(self, entries: Sequence[str]) -> tuple[Anchor, ...]:
        """Anchors for the entries of `files`. Code that is not there gets no fingerprint."""
        places = dict.fromkeys(self._place(entry) for entry in entries)
        with self._lock:
            return tuple(self._fingerprinted(place.path, place.symbol) for place in places)

    def refresh(self, anchors: Iterable[Anchor]) -> tuple[Anchor, ...]:
        """The anchors as of now, so that none is stale. One that is still right is not touched."""
        refreshed = (self._refreshed(anchor) for anchor in anchors)
        return tuple({anchor.entry: anchor for anchor in refreshed}.values())

    def staleness(self, anchors: Iterable[Anchor]) -> tuple[Stale, ...]:
        """The anchors whose code has changed or gone in this checkout."""
        reasons = ((anchor, describe(anchor, self.trace(anchor))) for anchor in anchors)
        return tuple(Stale(anchor, reason) for anchor, reason in reasons if reason)

    def changes(self, anchor: Anchor) -> str:
        """A unified diff of the anchored code since then. Empty if git cannot tell."""
        trace = self.trace(anchor)
        if trace.state in (AnchorState.SAME, AnchorState.UNSEEN):
            return ""
        with self._lock:
            before = diffs.anchored_source(self._history, anchor)
            if before is None:
                return ""
            now = replace(anchor, path=trace.path, symbol=trace.symbol)
            return diffs.unified_diff(anchor, before, now, self._worktree.read(trace.path) or b"")

    def trace(self, anchor: Anchor) -> Trace:
        """What became of the anchored code, and where it is now."""
        verdict = self._verdicts.get(anchor)
        if verdict and self._still_holds(verdict):
            return verdict.trace
        if not (fingerprints.is_known(anchor.fingerprint) and self._can_look_at(anchor)):
            return Trace(AnchorState.UNSEEN, anchor.path, anchor.symbol)
        with self._lock:
            if len(self._verdicts) >= _MAX_CACHED:
                self._verdicts.clear()
            verdict = self._verdicts[anchor] = self._judge(anchor)
        return verdict.trace

    def _can_look_at(self, anchor: Anchor) -> bool:
        return (
            self._history.exists() and is_valid(anchor) and bool(self._worktree.inside(anchor.path))
        )

    def _judge(self, anchor: Anchor) -> _Verdict:
        # Stamps are taken first, so that an edit during the look is noticed by the next one.
        stamps = {anchor.path: self._worktree.stamp(anchor.path)}
        git_stamp = self._history.stamp()
        trace = self._tracer.trace(anchor)
        if not trace.searched:
            return _Verdict(trace, tuple(stamps.items()))
        lost = trace.state is AnchorState.GONE
        for path in (trace.path, posixpath.dirname(trace.path)) if lost else (trace.path,):
            stamps.setdefault(path, self._worktree.stamp(path))
        expires = time.monotonic() + _GONE_SECONDS if lost else float("inf")
        return _Verdict(trace, tuple(stamps.items()), git_stamp, expires)

    def _still_holds(self, verdict: _Verdict) -> bool:
        if verdict.trace.searched and (
            verdict.git_stamp != self._history.stamp() or time.monotonic() > verdict.expires
        ):
            return False
        return all(self._worktree.stamp(path) == stamp for path, stamp in verdict.stamps)

    def _place(self, entry: str) -> Anchor:
        path, symbol = split_entry(entry)
        # Merely resolving another machine's share would send it this user's Windows login.
        if (
            not Path(path).is_absolute()
            or Path(path).drive.lower() != self._worktree.root.drive.lower()
        ):
            path = parse_entry(entry).path
        inside = self._worktree.inside(path)
        if inside is None:
            raise outside_workspace()
        return parse_entry(Anchor(inside, symbol).entry)

    def _fingerprinted(self, path: str, symbol: str) -> Anchor:
        source = self._worktree.read(path)
        if source is not None:
            fingerprint = fingerprints.take(path, source, symbol)
        elif self._worktree.is_folder(path):
            fingerprint = fingerprints.FOLDER
        else:
            return Anchor(path, symbol)
        return Anchor(path, symbol, fingerprint, self._history.head())

    def _refreshed(self, anchor: Anchor) -> Anchor:
        if not anchor.fingerprint and self._can_look_at(anchor):
            trace = Trace(AnchorState.CHANGED, anchor.path, anchor.symbol)
        else:
            trace = self.trace(anchor)
        if trace.state is AnchorState.UNSEEN or (
            trace.state is AnchorState.SAME and trace.path == anchor.path
        ):
            return anchor
        with self._lock:
            return self._fingerprinted(trace.path, trace.symbol)


def describe(anchor: Anchor, trace: Trace) -> str:
    """Why the anchor is stale, or nothing if it is not."""
    if trace.state is AnchorState.CHANGED:
        subject = anchor.entry if fingerprints.is_of_symbol(anchor.fingerprint) else anchor.path
        moved = f" (now in {trace.path})" if trace.path != anchor.path else ""
        return f"{subject} has changed{moved}"
    if trace.state is AnchorState.RENAMED:
        return f"{anchor.entry} was renamed to {trace.symbol}"
    return f"{anchor.entry} is gone" if trace.state is AnchorState.GONE else ""
