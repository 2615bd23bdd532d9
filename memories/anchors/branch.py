"""Which anchors a branch touches: its commits since it left a ref, and uncommitted work."""

from functools import cache
from pathlib import Path

from memories import git
from memories.anchors import fingerprints
from memories.anchors.checkout import Checkout
from memories.anchors.entries import is_valid, printable
from memories.anchors.tokens import decoded
from memories.errors import InvalidInput, Unavailable
from memories.types import Anchor


class BranchDiff:
    def __init__(self, root: Path, ref: str, checkout: Checkout) -> None:
        self._root, self._checkout = root, checkout
        self._base = fork_point(root, ref)
        survey = checkout.survey()
        try:
            changes = survey.changes_since(self._base)
            if changes.doubt:
                raise changes.doubt
        except git.GitError as error:
            raise Unavailable(f"Git could not compare with {ref!r}: {error.reason}") from None
        self._changes = {**{path: path for path in survey.untracked}, **changes.names}
        self._old_names = {new: old for old, new in self._changes.items() if new}
        self._before = cache(self._at_base)

    def effect(self, anchor: Anchor) -> str:
        """What the branch does to the anchored code, in a few words. Empty if nothing."""
        if not is_valid(anchor):
            return ""
        # The code may have been renamed before the branch began, or anchored after a rename in it.
        for path in dict.fromkeys((anchor.path, self._checkout.traces([anchor])[anchor].path)):
            old = path if path in self._changes else self._old_names.get(path)
            if old and (effect := self._effect_on_file(anchor, old, self._changes[old])):
                return effect
            if any(name.startswith(f"{path}/") for name in (*self._changes, *self._old_names)):
                return "has changed files"
        return ""

    def _effect_on_file(self, anchor: Anchor, old: str, new: str | None) -> str:
        after = self._checkout.worktree.read(new) if new else None
        if new and after is None:  # A link or a large file is not compared, so git decides.
            return "is changed"
        then = fingerprints.of_version(anchor, old, self._before(old))
        now = fingerprints.of_version(anchor, new or old, after)
        if then == now:
            return f"is moved to {printable(new)}" if now and new and new != old else ""
        if not now:
            return "is removed"
        return "is changed" if then else "is added"

    def _at_base(self, path: str) -> bytes | None:
        found = git.read_objects(self._root, [f"{self._base}:./{path}"], offline=False)
        return next(map(decoded, found.values()), None)


def fork_point(root: Path, ref: str) -> str:
    if not git.is_checkout(root):
        raise InvalidInput("--diff needs a git repository. Run it inside a checkout.", field="diff")
    # A fresh clone of a branch knows `main` only as `origin/main`.
    commit = _resolved(root, ref) or _resolved(root, f"origin/{ref}")
    base = git.text(root, "merge-base", commit, "HEAD", no=(1,)).strip() if commit else ""
    if base:
        return base
    problem = (
        "shares no history with this checkout" if commit else "is no branch, tag or commit here"
    )
    advice = (
        "This clone is shallow: fetch it whole (`fetch-depth: 0` in GitHub Actions)."
        if git.is_shallow(root)
        else "Name one such as `main`, after `git fetch` if need be."
    )
    raise InvalidInput(f"{ref!r} {problem}. {advice}", field="diff")


def _resolved(root: Path, ref: str) -> str:
    """The commit that a branch, tag or id names. Empty if there is none."""
    arguments = ("--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    found = git.text(root, "rev-parse", *arguments, no=(1,)).strip()
    return "" if ".." in ref else found  # A range names several.
