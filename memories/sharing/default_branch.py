"""The one definition of the default branch, and what its commits hold."""

from pathlib import Path
from typing import NamedTuple

from memories import git
from memories.files import stamp_of

UNKNOWN = (
    "Git does not say which branch is the default, so no approval in a file is trusted: "
    "fetch that branch, and run `git remote set-head origin --auto`."
)
_LOCAL, _REMOTE = "refs/heads/", "refs/remotes/"
_USUAL = ("main", "master", "trunk", "develop")


class DefaultBranch(NamedTuple):
    name: str = ""  # Empty when it cannot be told.
    tips: tuple[str, ...] = ()  # Its newest commits, here and as last fetched.
    refs: tuple[str, ...] = ()


class Watcher:
    """Asks git again only when a branch has moved. Until then a look costs a few `stat`s."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._last: tuple[list[str], object, DefaultBranch] = ([], None, DefaultBranch())

    def now(self) -> DefaultBranch:
        """Raises GitError if git cannot answer."""
        watched, stamp, found = self._last
        while stamp != (current := stamp_of(watched)):
            # The stamp is older than the answer, so a ref that moves meanwhile is read again.
            stamp, found = current, find(self._root)
            watched = git.files_of_refs(self._root, found.refs)
        self._last = watched, stamp, found
        return found


def find(root: Path) -> DefaultBranch:
    if not git.find_root(root):
        return DefaultBranch()
    fields = "--format=%(refname) %(objectname) %(symref) %(upstream)"
    listed = git.text(root, "for-each-ref", fields, _LOCAL, _REMOTE)
    rows = [line.split(" ") for line in listed.splitlines()]
    commits = {ref: commit for ref, commit, target, _ in rows if not target}
    heads = {ref.removesuffix("HEAD"): target for ref, _, target, _ in rows if target}
    upstreams = {ref.removeprefix(_LOCAL): upstream for ref, _, _, upstream in rows if upstream}
    # Only a clone records its remote's HEAD. One added to look at a fork says nothing.
    origin = next(iter(heads)) if len(heads) == 1 else f"{_REMOTE}origin/"
    if any(ref.startswith(f"{_REMOTE}origin/") for ref in commits):
        origin = f"{_REMOTE}origin/"
    on_origin = [ref.removeprefix(origin) for ref in commits if ref.startswith(origin)]
    local = [ref.removeprefix(_LOCAL) for ref in commits if ref.startswith(_LOCAL)]
    tracked = [name for name in on_origin if upstreams.get(name) == origin + name]
    name = _named_by_origin(heads.get(origin, "").removeprefix(origin), on_origin, tracked)
    name = name or _named_here(root, local, on_origin)
    if not name:
        return DefaultBranch("" if commits else git.current_branch(root))
    refs = [origin + name, f"{_REMOTE}upstream/{name}"]
    if name in tracked or (name in local and not _was_fetched(root, name)):
        refs.insert(0, _LOCAL + name)
    tips = dict.fromkeys(commits[ref] for ref in refs if ref in commits)
    return DefaultBranch(name, tuple(tips), (_LOCAL + name, *refs))


def _named_by_origin(head: str, on_origin: list[str], tracked: list[str]) -> str:
    # Git goes on naming `master` after the host has renamed it.
    if head == "master" and "master" not in tracked and "main" in tracked:
        return "main"
    if head in on_origin:
        return head
    usual = [name for name in _USUAL if name in on_origin]
    return next((name for name in usual if name in tracked), usual[0] if usual else "")


def _named_here(root: Path, local: list[str], on_origin: list[str]) -> str:
    """A usual name, else the branch of the repository's first commit, else its only one."""
    for name in _USUAL:
        if name in local and not _was_fetched(root, name):
            return name
    first = ("log", "--walk-reflogs", "--branches", "--format=%gD", "--fixed-strings")
    found = git.text(root, *first, "--grep-reflog=commit (initial)").split() if local else []
    if len(found) == 1:
        return found[0].rpartition("@")[0].removeprefix(_LOCAL)
    return local[0] if len(local) == 1 and not on_origin else ""


def _was_fetched(root: Path, name: str) -> bool:
    """Whether the branch began as somebody else's, such as a pull request that is named `main`."""
    entries = git.text(root, "reflog", "show", "--format=%gs", _LOCAL + name, "--").splitlines()
    first = entries[-1] if entries else ""
    return first.startswith(("fetch", "branch: Created from FETCH_HEAD")) and "origin" not in first
