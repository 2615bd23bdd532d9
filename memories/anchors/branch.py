"""Which anchors a branch touches: its commits since it left a ref, and uncommitted work."""

from pathlib import Path

from memories.anchors import fingerprints
from memories.anchors.checkout import Checkout
from memories.anchors.entries import is_valid, printable
from memories.anchors.history import History
from memories.anchors.survey import Survey
from memories.anchors.symbols import definitions
from memories.anchors.worktree import Worktree
from memories.errors import InvalidInput, Unavailable
from memories.git import GitError
from memories.types import Anchor


class BranchDiff:
    def __init__(self, root: Path, ref: str, checkout: Checkout) -> None:
        self._checkout = checkout
        self._worktree = Worktree(root)
        self._history = History(self._worktree.root, may_fetch=True)
        self._base = fork_point(self._history, ref)
        self._git = git = Survey(self._history)
        try:
            changes = git.one(git.uncommitted(self._base))
            if changes.doubt:
                raise changes.doubt
        except GitError as error:
            raise Unavailable(f"Git could not compare with {ref!r}: {error.reason}") from None
        self._changes: dict[str, str | None] = {path: path for path in git.one(git.untracked())}
        self._changes |= changes.names
        self._old_names = {new: old for old, new in self._changes.items() if new}

    def effect(self, anchor: Anchor) -> str:
        """What the branch does to the anchored code, in a few words. Empty if nothing."""
        if not is_valid(anchor):
            return ""
        # The code may have been renamed before the branch began, or anchored after a rename in it.
        for path in dict.fromkeys((anchor.path, self._checkout.trace(anchor).path)):
            old = path if path in self._changes else self._old_names.get(path)
            if old and (effect := self._effect_on_file(anchor, old, self._changes[old])):
                return effect
            if any(name.startswith(f"{path}/") for name in (*self._changes, *self._old_names)):
                return "has changed files"
        return ""

    def _effect_on_file(self, anchor: Anchor, old: str, new: str | None) -> str:
        before = self._git.one(self._git.source(self._base, old))
        after = self._worktree.read(new) if new else None
        if new and after is None:  # A link or a large file is not compared, so git decides.
            return "is changed"
        then, now = _fingerprint(anchor, old, before), _fingerprint(anchor, new or old, after)
        if then == now:
            return f"is moved to {printable(new)}" if now and new and new != old else ""
        if not now:
            return "is removed"
        return "is changed" if then else "is added"


def _fingerprint(anchor: Anchor, path: str, source: bytes | None) -> str:
    """Empty where the anchored code is absent."""
    if source is None:
        return ""
    if fingerprints.is_of_symbol(anchor.fingerprint):
        if not definitions(path, source, anchor.symbol):
            return ""
        if fingerprints.matches(anchor.fingerprint, path, source, anchor.symbol):
            return anchor.fingerprint
    symbol = fingerprints.watched_symbol(anchor) if anchor.fingerprint else anchor.symbol
    return fingerprints.take(path, source, symbol)


def fork_point(history: History, ref: str) -> str:
    if not history.exists():
        raise InvalidInput("--diff needs a git repository. Run it inside a checkout.", field="diff")
    # A fresh clone of a branch knows `main` only as `origin/main`.
    commit = history.resolve(ref) or history.resolve(f"origin/{ref}")
    base = history.merge_base(commit) if commit else ""
    if base:
        return base
    problem = (
        "shares no history with this checkout" if commit else "is no branch, tag or commit here"
    )
    advice = (
        "This clone is shallow: fetch it whole (`fetch-depth: 0` in GitHub Actions)."
        if history.is_shallow()
        else "Name one such as `main`, after `git fetch` if need be."
    )
    raise InvalidInput(f"{ref!r} {problem}. {advice}", field="diff")
