"""Reads commits from git, a thousand at a time, so that a long history takes little memory."""

import datetime as dt
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from memories import git

_AT_ONCE = 1000
# A user's settings must not change the output, and a partial clone must not be asked for blobs.
_LOG = (
    *("log", "--no-walk=unsorted", "--ignore-missing", "--stdin", "-z", "--no-show-signature"),
    *("--no-notes", "--no-color", "--no-renames", "--encoding=UTF-8"),
)


class Commit(NamedTuple):
    id: str
    parents: int
    time: dt.datetime
    author: str  # The name and the address.
    message: str


def listed(
    root: Path, tips: Sequence[str], known: Sequence[str], most: int, since: dt.date | None = None
) -> list[str]:
    """The ids of the commits that lead to `tips` and not to `known`, newest first."""
    if not (tips and most):
        return []
    limits = [f"--max-count={most}", *([f"--since={since} 00:00:00"] if since else [])]
    within = [] if git.git_dir(root) else ["."]  # The workspace may be one folder of a monorepo.
    revisions = (*tips, *(f"^{commit}" for commit in known))
    return git.text(
        root, "rev-list", "--ignore-missing", *limits, *revisions, "--", *within
    ).split()


def read(root: Path, ids: Sequence[str]) -> Iterator[list[Commit]]:
    for start in range(0, len(ids), _AT_ONCE):
        output = _log(root, ids[start : start + _AT_ONCE], "--format=%H%n%P%n%aI%n%an <%ae>%n%B")
        yield [_commit(*record.split("\n", 4)) for record in output.split("\0") if record]


def _commit(name: str, parents: str, time: str, author: str, message: str) -> Commit:
    try:
        when = dt.datetime.fromisoformat(time)
    except ValueError:  # Histories converted from other systems hold impossible times.
        when = dt.datetime.fromtimestamp(0, dt.UTC)
    return Commit(name, len(parents.split()), when, author, message.replace("\r\n", "\n"))


def files(root: Path, commits: Collection[Commit]) -> dict[str, list[str]]:
    """What each commit touched. A first commit, or a shallow clone's, would list every file."""
    ids = [commit.id for commit in commits if commit.parents]
    options = ("--format=%x00%x00%H", "--name-only", "--relative", "--diff-merges=first-parent")
    found = {}
    for record in _log(root, ids, *options).split("\0\0") if ids else ():
        name, *paths = record.strip("\0").split("\0")
        found[name] = [path.lstrip("\n") for path in paths]
    return found


def _log(root: Path, ids: Sequence[str], *options: str) -> str:
    return git.text(root, *_LOG, *options, stdin="".join(f"{name}\n" for name in ids).encode())
