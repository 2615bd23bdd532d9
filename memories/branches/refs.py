"""A checkout's branches, read from git's files. While none moves, a look costs a few `stat`s."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from memories import git

LOCAL = "refs/heads/"
REMOTE = "refs/remotes/"
_USUAL_DEFAULTS = ("main", "master", "trunk")
_SYMBOLIC = "ref: "
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


@dataclass(frozen=True)
class Branches:
    current: str = ""  # Empty outside git and on a detached HEAD, except during a rebase.
    default: str = ""  # Empty when git does not tell.
    remote: str = "origin"
    commits: dict[str, str] = field(default_factory=dict)  # By the ref's full name.

    @property
    def side(self) -> str:
        """The checked-out branch, if it is not the default one."""
        return self.current if self.default and self.current != self.default else ""

    @property
    def default_tips(self) -> tuple[str, ...]:
        """The default branch here and as last fetched. Either may be ahead."""
        return self.tips(self.default)

    def tips(self, branch: str) -> tuple[str, ...]:
        names = (f"{LOCAL}{branch}", f"{REMOTE}{self.remote}/{branch}")
        return tuple(dict.fromkeys(self.commits[name] for name in names if name in self.commits))

    def commits_of(self, branch: str) -> tuple[str, ...]:
        """A branch's tip, then the default branch's."""
        return (self.commits.get(LOCAL + branch, ""), *self.default_tips)

    def exists(self, branch: str) -> bool:
        return branch == self.current or f"{LOCAL}{branch}" in self.commits


class Refs:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._last: tuple[list[str], object, Branches] = ([], None, Branches())

    def now(self) -> Branches:
        """The same object for as long as no branch that matters has moved."""
        watched, stamp, branches = self._last
        if stamp != stamp_of(watched):
            own, common = git.git_dir(self.root), git.common_dir(self.root)
            if own is None or common is None:
                watched = [str(self.root / ".git")]
                self._last = (watched, stamp_of(watched), Branches())
                return self._last[2]
            # The stamp comes first, so that a ref that moves meanwhile is read again.
            watched = _watched(own, common, branches.remote)
            stamp, before = stamp_of(watched), branches
            branches = _read(self.root, own, common)
            self._last = (watched, stamp if branches.remote == before.remote else None, branches)
        return branches

    def operation_under_way(self) -> bool:
        """Whether a merge, a rebase, a cherry-pick or a revert waits to be concluded."""
        own = git.git_dir(self.root)
        return own is not None and any((own / name).exists() for name in _UNDER_WAY)


def stamp_of(paths: Iterable[str]) -> list[tuple[int, int, int] | None]:
    """It changes when a file is replaced, or when a folder gains or loses an entry."""
    found: list[tuple[int, int, int] | None] = []
    for path in paths:
        try:
            stat = os.stat(path)  # noqa: PTH116 - This runs before every read, and `Path` is slower.
            found.append((stat.st_ino, stat.st_mtime_ns, stat.st_size))
        except OSError:
            found.append(None)
    return found


def _watched(own: Path, common: Path, remote: str) -> list[str]:
    """Git moves a ref by renaming a file, which its folder shows.

    A folder's time can be too coarse to tell two moves apart, so the usual refs are watched too.
    """
    folders = [common / LOCAL, common / REMOTE / remote]
    nested = [folder for folder, _, _ in os.walk(folders[0])][1:]
    usual = [folder / name for folder in folders for name in _USUAL_DEFAULTS]
    tables = [folder / "reftable" / "tables.list" for folder in {own, common}]
    present = filter(Path.exists, (*usual, *tables))
    return [*map(str, (own / "HEAD", common / "packed-refs", *folders, *present)), *nested]


def _read(root: Path, own: Path, common: Path) -> Branches:
    refs = _from_git(root) if (common / "reftable").is_dir() else _from_files(common)
    commits = {name: value for name, value in refs.items() if not value.startswith(_SYMBOLIC)}
    rebased = (git.read_file(own / kind / "head-name") for kind in ("rebase-merge", "rebase-apply"))
    current = git.current_branch(root) or next(
        (name.removeprefix(LOCAL) for name in rebased if name.startswith(LOCAL)), ""
    )
    remotes = {name.split("/")[2] for name in refs if name.startswith(REMOTE)}
    # A remote that was added to look at someone's fork says nothing of our default branch.
    remote = next(iter(remotes)) if len(remotes) == 1 and _is_pulled(common, remotes) else "origin"
    prefix = f"{REMOTE}{remote}/"
    named = refs.get(f"{prefix}HEAD", "").removeprefix(_SYMBOLIC + prefix)
    for name in (named, *_USUAL_DEFAULTS):
        if LOCAL + name in commits or prefix + name in commits:
            return Branches(current, name, remote, commits)
    only_one = set(commits) <= {LOCAL + current}
    return Branches(current, current if only_one else "", remote, commits)


def _is_pulled(common: Path, remotes: set[str]) -> bool:
    """Whether the repository was cloned from that remote: only a clone records its HEAD."""
    return all((common / REMOTE / name / "HEAD").exists() for name in remotes)


def _from_files(common: Path) -> dict[str, str]:
    lines = (line.partition(" ") for line in git.read_file(common / "packed-refs").splitlines())
    refs = {name: commit for commit, _, name in lines if name.startswith((LOCAL, REMOTE))}
    for kind in (LOCAL, REMOTE):
        for folder, _, names in os.walk(common / kind):
            for path in (Path(folder, name) for name in names if not name.endswith(".lock")):
                if value := git.read_file(path):
                    refs[path.relative_to(common).as_posix()] = value
    return refs


def _from_git(root: Path) -> dict[str, str]:
    listed = git.run(root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)") or ""
    rows = (line.split(" ") for line in listed.splitlines() if line.startswith((LOCAL, REMOTE)))
    return {name: _SYMBOLIC + target if target else commit for name, commit, target in rows}
