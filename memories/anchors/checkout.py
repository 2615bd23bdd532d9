"""Tie memories to the code of one checkout, and notice when that code changes."""

import posixpath
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from memories.anchors import diffs, fingerprints, staleness
from memories.anchors.diffs import Evidence
from memories.anchors.entries import (
    is_valid,
    outside_workspace,
    parse_entry,
    printable,
    split_entry,
)
from memories.anchors.history import History
from memories.anchors.originals import Originals
from memories.anchors.staleness import Assessment, Stale, Unchecked
from memories.anchors.survey import Asking, Survey
from memories.anchors.tracing import AnchorState, AnchorTracer, Trace
from memories.anchors.worktree import Worktree
from memories.git import GitError
from memories.types import Anchor

# Lost code can come back in any file, and watching them all would cost more than asking again.
_GONE_SECONDS = 60.0
# The cache has no size limit, which a large store would hit at every pass. Unused entries expire.
_UNUSED_SECONDS = 3600.0
# A survey holds the files that it reads, so this bounds its memory.
_SURVEY_ANCHORS = 2000
_NEVER = float("inf")
_FRESH = Assessment()

Stamp = Callable[[str | None], Hashable]  # Of a path, or of git's state for None.


@dataclass(slots=True)
class _Verdict:
    trace: Trace
    stamps: dict[str | None, Hashable]  # It holds while these stay the same.
    expires: float = _NEVER
    grades: dict[str, Stale | None] = field(default_factory=dict)  # By the memory's text.
    evidence: tuple[Hashable, Evidence] | None = None  # With git's stamp at the time.


class Checkout:
    """One working folder. Long-lived, and safe to share between threads."""

    def __init__(
        self, root: Path, originals: Path | None = None, *, may_fetch: bool = False
    ) -> None:
        """`originals` is the folder for local copies of anchored code. None keeps no copies."""
        self._worktree = Worktree(root)
        self._history = History(self._worktree.root, may_fetch=may_fetch)
        self.originals = Originals(originals)
        self._verdicts: dict[Anchor, _Verdict] = {}
        self._older_verdicts: dict[Anchor, _Verdict] = {}
        self._next_sweep = time.monotonic() + _UNUSED_SECONDS
        self._lock = threading.Lock()

    def capture(self, entries: Sequence[str]) -> tuple[Anchor, ...]:
        """Anchors for the entries of `files`. Code that is not there gets no fingerprint."""
        places = dict.fromkeys(self._place(entry) for entry in entries)
        return tuple(self._fingerprinted(place.path, place.symbol) for place in places)

    def refresh_each(self, anchors: Iterable[Anchor]) -> dict[Anchor, Anchor]:
        """What each anchor becomes, in order. One whose symbol has left its file stays stale."""
        traces = self.traces(anchors)
        return {anchor: self._refreshed(anchor, trace) for anchor, trace in traces.items()}

    def keep_originals(self, anchors: Iterable[Anchor]) -> None:
        """Copy the code of anchors that were just taken, since git may never get that version."""
        head = self._history.head()
        for anchor in anchors:
            if anchor.commit == head and fingerprints.is_known(anchor.fingerprint):
                source = self._worktree.read(anchor.path) if self._can_look_at(anchor) else None
                if source is not None:
                    self.originals.keep(anchor, source)

    def assess(self, memories: Sequence[tuple[Sequence[Anchor], str]]) -> list[Assessment]:
        """How each memory stands, given its anchors and its text. Git is asked for all at once."""
        verdicts = self._judge([(anchor, text) for anchors, text in memories for anchor in anchors])
        return [_assessment(anchors, text, verdicts) for anchors, text in memories]

    def trace(self, anchor: Anchor) -> Trace:
        """What became of the anchored code, and where it is now."""
        return self.traces([anchor])[anchor]

    def traces(self, anchors: Iterable[Anchor]) -> dict[Anchor, Trace]:
        wanted = [(anchor, None) for anchor in anchors]
        verdicts = self._judge(wanted)
        return {anchor: verdicts[anchor].trace for anchor, _ in wanted}

    def evidence(self, anchors: Sequence[Anchor]) -> dict[Anchor, Evidence]:
        """The diff and the commit of each anchor's change."""
        verdicts = self._judge([(anchor, None) for anchor in anchors])
        git, stamp = Survey(self._history), self._history.stamp()
        found = git.each({a: self._evidence(git, a, v, stamp) for a, v in verdicts.items()})
        return {a: Evidence() if isinstance(e, GitError) else e for a, e in found.items()}

    def _evidence(
        self, git: Survey, anchor: Anchor, verdict: _Verdict, stamp: Hashable
    ) -> Asking[Evidence]:
        trace = verdict.trace
        if trace.state not in (AnchorState.CHANGED, AnchorState.RENAMED, AnchorState.GONE):
            return Evidence()
        if verdict.evidence and verdict.evidence[0] == stamp:
            return verdict.evidence[1]
        after = self._worktree.read(trace.path) or b""
        found = yield from diffs.evidence(git, self.originals, anchor, trace, after)
        if not found.partial:
            verdict.evidence = stamp, found
        return found

    def _judge(self, wanted: Sequence[tuple[Anchor, str | None]]) -> dict[Anchor, _Verdict]:
        """A verdict on each anchor, graded for each text that is given with it."""
        stamp: Stamp = cache(self._stamp)
        verdicts: dict[Anchor, _Verdict] = {}
        texts: dict[Anchor, list[str]] = {}
        for anchor, text in wanted:
            texts.setdefault(anchor, []).extend(() if text is None else (text,))
        unsettled = []
        for anchor, its_texts in texts.items():
            verdict = self._cached(anchor, stamp)
            if verdict and not any(_needs_grade(verdict, text) for text in its_texts):
                verdicts[anchor] = verdict
            else:
                unsettled.append(anchor)
        # Sorting brings the anchors of one file together, so that it is parsed once.
        queue = sorted(unsettled, key=lambda anchor: anchor.path)
        for start in range(0, len(queue), _SURVEY_ANCHORS):
            with self._lock:
                git = Survey(self._history)
                tracer = AnchorTracer(self._worktree, git)
                tasks = {
                    anchor: self._settle(git, tracer, anchor, texts[anchor], stamp)
                    for anchor in queue[start : start + _SURVEY_ANCHORS]
                }
                for anchor, result in git.each(tasks).items():
                    verdicts[anchor] = (
                        _failure(anchor, result) if isinstance(result, GitError) else result
                    )
        return verdicts

    def _stamp(self, path: str | None) -> Hashable:
        return self._history.stamp() if path is None else self._worktree.stamp(path)

    def _cached(self, anchor: Anchor, stamp: Stamp) -> _Verdict | None:
        now = time.monotonic()
        if now > self._next_sweep:
            self._next_sweep = now + _UNUSED_SECONDS
            self._older_verdicts, self._verdicts = self._verdicts, {}
        verdict = self._verdicts.get(anchor)
        if verdict is None and (verdict := self._older_verdicts.pop(anchor, None)):
            self._verdicts[anchor] = verdict
        if verdict is None or now > verdict.expires:
            return None
        return verdict if all(stamp(path) == was for path, was in verdict.stamps.items()) else None

    def _settle(
        self, git: Survey, tracer: AnchorTracer, anchor: Anchor, texts: list[str], stamp: Stamp
    ) -> Asking[_Verdict]:
        # Another thread may have traced it while this one waited for the lock.
        verdict = self._cached(anchor, stamp) or (yield from self._traced(tracer, anchor, stamp))
        texts = [text for text in set(texts) if _needs_grade(verdict, text)]
        trace = verdict.trace
        if not texts:
            return verdict
        try:
            before = yield from self.originals.find(git, anchor)
        except GitError as error:  # The grade is not cached, so the next look asks git again.
            stale = Stale(anchor, trace, ungraded=f"git could not answer: {error.reason}")
            return _Verdict(trace, {}, grades={**dict.fromkeys(texts, stale), **verdict.grades})
        if before is None:  # A fetch may bring the earlier code.
            verdict.expires = min(verdict.expires, time.monotonic() + _GONE_SECONDS)
        after = self._worktree.read(trace.path) or b""
        for text in texts:
            verdict.grades[text] = staleness.of_edit(anchor, trace, text, before, after)
        return verdict

    def _traced(self, tracer: AnchorTracer, anchor: Anchor, stamp: Stamp) -> Asking[_Verdict]:
        if not (fingerprints.is_known(anchor.fingerprint) and self._can_look_at(anchor)):
            return _Verdict(Trace(AnchorState.UNSEEN, anchor.path, anchor.symbol), {})
        # Stamps are taken first, so that an edit during the look is noticed by the next one.
        stamps: dict[str | None, Hashable] = {anchor.path: stamp(anchor.path)}
        git_stamp = stamp(None)
        verdict = _Verdict((yield from tracer.trace(anchor)), stamps)
        trace = verdict.trace
        if trace.searched:
            stamps |= {None: git_stamp, trace.path: stamp(trace.path)}
            if trace.state is AnchorState.GONE:
                folder = posixpath.dirname(trace.path)
                stamps[folder] = stamp(folder)
            if trace.state in (AnchorState.GONE, AnchorState.UNSEEN):
                verdict.expires = time.monotonic() + _GONE_SECONDS
        self._verdicts[anchor] = verdict
        return verdict

    def _can_look_at(self, anchor: Anchor) -> bool:
        return (
            self._history.exists() and is_valid(anchor) and bool(self._worktree.inside(anchor.path))
        )

    def _place(self, entry: str) -> Anchor:
        path, symbol = split_entry(entry)
        # A path on another drive is not resolved: for a network share, Windows would send the
        # user's login to that machine.
        if (
            not Path(path).is_absolute()
            or Path(path).drive.lower() != self._worktree.root.drive.lower()
        ):
            path = parse_entry(entry).path
        inside = self._worktree.inside(path)
        if inside is None or printable(inside) != inside:
            raise outside_workspace()
        return parse_entry(Anchor(inside, symbol).entry)

    def _fingerprinted(self, path: str, symbol: str, stored_as: str = "") -> Anchor:
        source = self._worktree.read(path)
        if source is None:
            if self._worktree.is_folder(path):
                return Anchor(stored_as or path, symbol, fingerprints.FOLDER, self._history.head())
            return Anchor(stored_as or path, symbol)
        fingerprint = fingerprints.take(path, source, symbol)
        return Anchor(stored_as or path, symbol, fingerprint, self._history.head())

    def _refreshed(self, anchor: Anchor, trace: Trace) -> Anchor:
        if not anchor.fingerprint and self._can_look_at(anchor):
            return self._fingerprinted(anchor.path, anchor.symbol)
        if trace.state in (AnchorState.UNSEEN, AnchorState.FAILED) or trace.file_remains:
            return anchor
        # A name that is not UTF-8 cannot be stored, so such a file is followed from its old name.
        path = trace.path if is_valid(Anchor(trace.path)) else anchor.path
        if trace.state is AnchorState.SAME and path == anchor.path:
            return anchor
        return self._fingerprinted(trace.path, trace.symbol, stored_as=path)


def _needs_grade(verdict: _Verdict, text: str) -> bool:
    return verdict.trace.state is AnchorState.CHANGED and text not in verdict.grades


def _failure(anchor: Anchor, error: GitError) -> _Verdict:
    return _Verdict(Trace(AnchorState.FAILED, anchor.path, anchor.symbol, failure=error.reason), {})


def _assessment(
    anchors: Sequence[Anchor], text: str, verdicts: dict[Anchor, _Verdict]
) -> Assessment:
    stale: list[Stale] = []
    unchecked: list[Unchecked] = []
    for anchor in anchors:
        trace = verdicts[anchor].trace
        if trace.state is AnchorState.GONE:
            stale.append(Stale(anchor, trace))
        elif trace.state is AnchorState.RENAMED:
            stale.append(staleness.of_rename(anchor, trace, text))
        elif trace.state is AnchorState.CHANGED:
            stale += filter(None, [verdicts[anchor].grades[text]])
        elif trace.state in (AnchorState.FAILED, AnchorState.UNPARSED):
            unchecked.append(Unchecked(anchor, trace))
    if not (stale or unchecked):
        return _FRESH
    stale.sort(key=lambda item: not item.likely_wrong)
    return Assessment(tuple(stale), tuple(unchecked))
