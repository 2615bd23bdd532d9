"""Tie memories to the code of one checkout, and notice when that code changes."""

import posixpath
import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from memories import git
from memories.anchors import diffs, entries, fingerprints, staleness
from memories.anchors.diffs import Evidence, Originals
from memories.anchors.staleness import Assessment, Stale, Unchecked
from memories.anchors.survey import Asking, Survey
from memories.anchors.tracing import AnchorState, AnchorTracer, Trace
from memories.anchors.worktree import Worktree
from memories.types import Anchor

# Lost code can come back in any file, and watching them all would cost more than asking again.
_GONE_SECONDS = 60.0
# The cache has no size limit, which a large store would hit at every pass. Unused entries expire.
_UNUSED_SECONDS = 3600.0
# A survey holds the files that it reads, so this bounds its memory.
_SURVEY_ANCHORS = 2000

Stamp = Callable[[str | None], Hashable]  # Of a path, or of git's state for None.


@dataclass(slots=True)
class _Verdict:
    trace: Trace
    stamps: dict[str | None, Hashable]  # It holds while these stay the same.
    expires: float = float("inf")
    grades: dict[str, Stale | None] = field(default_factory=dict)  # By the memory's text.
    evidence: tuple[Hashable, Evidence] | None = None  # With git's stamp at the time.

    def ungraded(self, texts: Iterable[str]) -> set[str]:
        return set(texts) - self.grades.keys() if self.trace.state is AnchorState.CHANGED else set()


class Checkout:
    """One working folder. Long-lived, and safe to share between threads."""

    def __init__(
        self, root: Path, originals: Path | None = None, *, may_fetch: bool = False
    ) -> None:
        """`originals` is the folder for local copies of anchored code. None keeps no copies."""
        self.worktree = Worktree(root)
        self._root, self._may_fetch = self.worktree.root, may_fetch
        self.originals = Originals(originals)
        self._verdicts: dict[Anchor, _Verdict] = {}
        self._older_verdicts: dict[Anchor, _Verdict] = {}
        self._next_sweep = time.monotonic() + _UNUSED_SECONDS
        self._lock = threading.Lock()

    def survey(self) -> Survey:
        return Survey(self._root, may_fetch=self._may_fetch)

    def capture(self, files: Sequence[str]) -> tuple[Anchor, ...]:
        """Anchors for the entries of `files`. Code that is not there gets no fingerprint."""
        places = dict.fromkeys(map(self._place, files))
        return tuple(self._fingerprinted(place.path, place.symbol) for place in places)

    def refresh_each(self, anchors: Iterable[Anchor]) -> dict[Anchor, Anchor]:
        """What each anchor becomes, in order. One whose symbol has left its file stays stale."""
        traces = self.traces(anchors)
        return {anchor: self._refreshed(anchor, trace) for anchor, trace in traces.items()}

    def keep_originals(self, anchors: Iterable[Anchor]) -> None:
        """Copy the code of anchors that were just taken, since git may never get that version."""
        head = git.head(self._root)
        for anchor in anchors:
            is_new = anchor.commit == head and fingerprints.is_known(anchor.fingerprint)
            if is_new and self._can_look_at(anchor):
                self.originals.keep(anchor, self.worktree.read(anchor.path))

    def assess(self, memories: Sequence[tuple[Sequence[Anchor], str]]) -> list[Assessment]:
        """How each memory stands, given its anchors and its text. Git is asked for all at once."""
        texts: dict[Anchor, set[str]] = {}
        for anchors, text in memories:
            for anchor in anchors:
                texts.setdefault(anchor, set()).add(text)
        verdicts = self._judge(texts)
        return [_assessment(anchors, text, verdicts) for anchors, text in memories]

    def traces(self, anchors: Iterable[Anchor]) -> dict[Anchor, Trace]:
        """What became of each anchor's code, and where it is now."""
        verdicts = self._judge(dict.fromkeys(anchors, ()))
        return {anchor: verdict.trace for anchor, verdict in verdicts.items()}

    def evidence(self, anchors: Sequence[Anchor]) -> dict[Anchor, Evidence]:
        """The diff and the commit of each anchor's change."""
        verdicts = self._judge(dict.fromkeys(anchors, ()))
        survey, stamp = self.survey(), git.index_stamp(self._root)
        found = survey.each({a: self._evidence(survey, a, v, stamp) for a, v in verdicts.items()})
        return {a: Evidence() if isinstance(e, git.GitError) else e for a, e in found.items()}

    def _evidence(
        self, survey: Survey, anchor: Anchor, verdict: _Verdict, stamp: Hashable
    ) -> Asking[Evidence]:
        trace = verdict.trace
        if trace.state not in (AnchorState.CHANGED, AnchorState.RENAMED, AnchorState.GONE):
            return Evidence()
        if verdict.evidence and verdict.evidence[0] == stamp:
            return verdict.evidence[1]
        after = self.worktree.read(trace.path) or b""
        found = yield from diffs.evidence(survey, self.originals, anchor, trace, after)
        if not found.partial:
            verdict.evidence = stamp, found
        return found

    def _judge(self, texts: Mapping[Anchor, Collection[str]]) -> dict[Anchor, _Verdict]:
        """A verdict on each anchor, in order, graded for each text that is given with it."""
        stamp: Stamp = cache(self._stamp)
        verdicts: dict[Anchor, _Verdict] = {}
        for anchor, its_texts in texts.items():
            if (verdict := self._cached(anchor, stamp)) and not verdict.ungraded(its_texts):
                verdicts[anchor] = verdict
        # Sorting brings the anchors of one file together, so that it is parsed once.
        queue = sorted(texts.keys() - verdicts.keys(), key=lambda anchor: anchor.path)
        for start in range(0, len(queue), _SURVEY_ANCHORS):
            with self._lock:
                tracer = AnchorTracer(self.worktree, self.survey())
                some = queue[start : start + _SURVEY_ANCHORS]
                tasks = {a: self._settle(tracer, a, texts[a], stamp) for a in some}
                for anchor, found in tracer.git.each(tasks).items():
                    if isinstance(found, git.GitError):
                        trace = Trace(AnchorState.FAILED, anchor.path, anchor.symbol, found.reason)
                        verdicts[anchor] = _Verdict(trace, {})
                    else:
                        verdicts[anchor] = found
        return {anchor: verdicts[anchor] for anchor in texts}

    def _stamp(self, path: str | None) -> Hashable:
        return git.index_stamp(self._root) if path is None else self.worktree.stamp(path)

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
        self, tracer: AnchorTracer, anchor: Anchor, texts: Collection[str], stamp: Stamp
    ) -> Asking[_Verdict]:
        # Another thread may have traced it while this one waited for the lock.
        verdict = self._cached(anchor, stamp) or (yield from self._traced(tracer, anchor, stamp))
        trace, texts = verdict.trace, verdict.ungraded(texts)
        if not texts:
            return verdict
        try:
            before = yield from self.originals.find(tracer.git, anchor)
        except git.GitError as error:  # The grade is not cached, so the next look asks git again.
            stale = Stale(anchor, trace, ungraded=f"git could not answer: {error.reason}")
            return _Verdict(trace, {}, grades={**dict.fromkeys(texts, stale), **verdict.grades})
        if before is None:  # A fetch may bring the earlier code.
            verdict.expires = min(verdict.expires, time.monotonic() + _GONE_SECONDS)
        after = self.worktree.read(trace.path) or b""
        for text in texts:
            verdict.grades[text] = staleness.of_edit(anchor, trace, text, before, after)
        return verdict

    def _traced(self, tracer: AnchorTracer, anchor: Anchor, stamp: Stamp) -> Asking[_Verdict]:
        if not (fingerprints.is_known(anchor.fingerprint) and self._can_look_at(anchor)):
            return _Verdict(Trace(AnchorState.UNSEEN, anchor.path, anchor.symbol), {})
        # Stamps are taken first, so that an edit during the look is noticed by the next one.
        stamps: dict[str | None, Hashable] = {anchor.path: stamp(anchor.path)}
        git_stamp = stamp(None)
        trace = yield from tracer.trace(anchor)
        verdict = _Verdict(trace, stamps)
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
        is_inside = entries.is_valid(anchor) and self.worktree.inside(anchor.path)
        return bool(is_inside) and git.is_checkout(self._root)

    def _place(self, entry: str) -> Anchor:
        path, symbol = entries.split_entry(entry)
        # A path on another drive is not resolved: for a network share, Windows would send the
        # user's login to that machine.
        if not Path(path).is_absolute() or Path(path).drive.lower() != self._root.drive.lower():
            path = entries.parse_entry(entry).path
        inside = self.worktree.inside(path)
        if inside is None or entries.printable(inside) != inside:
            raise entries.outside_workspace()
        return entries.parse_entry(Anchor(inside, symbol).entry)

    def _fingerprinted(self, path: str, symbol: str, stored_as: str = "") -> Anchor:
        source = self.worktree.read(path)
        if source is None and not self.worktree.is_folder(path):
            return Anchor(stored_as or path, symbol)
        taken = fingerprints.FOLDER if source is None else fingerprints.take(path, source, symbol)
        return Anchor(stored_as or path, symbol, taken, git.head(self._root))

    def _refreshed(self, anchor: Anchor, trace: Trace) -> Anchor:
        if not anchor.fingerprint and self._can_look_at(anchor):
            return self._fingerprinted(anchor.path, anchor.symbol)
        if trace.state in (AnchorState.UNSEEN, AnchorState.FAILED) or trace.file_remains:
            return anchor
        # A name that is not UTF-8 cannot be stored, so such a file is followed from its old name.
        path = trace.path if entries.is_valid(Anchor(trace.path)) else anchor.path
        if trace.state is AnchorState.SAME and path == anchor.path:
            return anchor
        return self._fingerprinted(trace.path, trace.symbol, stored_as=path)


def _assessment(anchors: Sequence[Anchor], text: str, found: dict[Anchor, _Verdict]) -> Assessment:
    stale: list[Stale] = []
    unchecked: list[Unchecked] = []
    for anchor in anchors:
        trace = found[anchor].trace
        if trace.state is AnchorState.GONE:
            stale.append(Stale(anchor, trace))
        elif trace.state is AnchorState.RENAMED:
            stale.append(staleness.of_rename(anchor, trace, text))
        elif trace.state is AnchorState.CHANGED:
            stale += filter(None, [found[anchor].grades[text]])
        elif trace.state in (AnchorState.FAILED, AnchorState.UNPARSED):
            unchecked.append(Unchecked(anchor, trace))
    stale.sort(key=lambda item: not item.likely_wrong)
    return Assessment(tuple(stale), tuple(unchecked))
