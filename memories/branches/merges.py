"""Whether a branch has reached the default one: by a merge, a squash or a rebase."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from memories import git
from memories.branches.refs import LOCAL, Branches

_MADE_A_COMMIT = ("commit", "cherry-pick", "revert", "am:")
_PATCH: tuple[str, ...] = (
    "-p",
    "-U0",
    "--no-renames",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
)
_PATCH += ("--src-prefix=a/", "--dst-prefix=b/")


class Merges:
    """Answers for one state of the refs. A question that git cannot answer raises `GitError`."""

    def __init__(self, root: Path, branches: Branches) -> None:
        self._root, self._branches = root, branches
        self._common = git.common_dir(root) or root
        self._is_in = cache(self._is_in_one)
        self._last_tips = cache(self._find_last_tips)
        self._creation = cache(self._find_creation)

    def is_merged(self, branch: str, commits: Sequence[str], last_seen: str = "") -> bool:
        """`commits` holds the branch's tip when a memory was written, then the default branch's.

        `last_seen` is a later tip, which helps once the branch and its worktree are gone.
        """
        now, exists = self._branches.default_tips, self._branches.exists(branch)
        if not commits or (exists and set(now) <= set(commits[1:])):
            return False
        written, *then = commits
        for tip in self._last_tips(branch, written * (not exists), last_seen):
            # A branch that goes on after a merge has to merge again.
            arrived = self._reached(tip, now) and not (exists and self._reached(tip, then))
            if arrived and self._had_work(branch, tip, written, then):
                return True
        return not exists and self._a_merge_names(branch, then)

    def new_name(self, branch: str) -> str:
        """What a branch was renamed to, or nothing."""
        for name in self._branches.commits if not self._branches.exists(branch) else ():
            log = git.read_file(self._common / "logs" / name)
            if name.startswith(LOCAL) and f"renamed {LOCAL}{branch} to " in log:
                return name.removeprefix(LOCAL)
        return ""

    def was_cut_after(self, branch: str, time: dt.datetime) -> bool:
        """Whether the branch of that name was started from the default one after that time.

        One that is checked out again from its remote, or recovered, starts at its own work instead.
        """
        first = self._creation(branch)
        if not first or int(first[2]) <= time.timestamp():
            return False
        return self._reached(first[1], self._branches.default_tips)

    def _find_creation(self, branch: str) -> re.Match[str] | None:
        log = git.read_file(self._common / "logs" / f"{LOCAL}{branch}")
        return re.match(r"0+ (\w+) [^\t]* (\d+) [+-]\d+\tbranch: Created from ", log)

    def _ask(self, *args: str, stdin: str = "", no: Sequence[int] = ()) -> str:
        given = stdin.encode(errors="surrogateescape")
        output = git.ask(self._root, *args, stdin=given, no=no, offline=True)
        return output.decode(errors="surrogateescape").strip()

    def _present(self, commits: Sequence[str]) -> list[str]:
        named = [commit for commit in commits if re.fullmatch("[0-9a-f]+", commit)]
        listed = ("rev-list", "--no-walk", "--ignore-missing", *named)
        return self._ask(*listed).split() if named else []

    def _find_last_tips(self, branch: str, written: str, last_seen: str) -> list[str]:
        if self._branches.exists(branch):
            return list(self._branches.tips(branch))
        left = [old for on, old, _, _ in self._head_moves if on == branch][-1:]
        known = self._present([written, last_seen, *left, *self._branches.tips(branch)])
        return self._ask("merge-base", "--independent", *known).split() if known else []

    def _reached(self, commit: str, tips: Sequence[str]) -> bool:
        return any(self._is_in(commit, tip) for tip in tips)

    def _is_in_one(self, commit: str, tip: str) -> bool:
        if commit == tip:
            return True
        base = self._ask("merge-base", commit, tip, no=(1, 128))  # Either may have been pruned.
        if base in ("", commit, tip):
            return base == commit
        paths = self._ask("diff-tree", "-r", "-z", "--name-only", "--no-renames", base, commit)
        if not paths:
            return False
        only = "".join(f"{path}\n" for path in ("--", *filter(None, paths.split("\0"))))
        log = ("--literal-pathspecs", "log", "--no-merges", "--format=commit %H", *_PATCH)
        theirs = self._patch_ids(self._ask(*log, "--stdin", stdin=f"{base}..{tip}\n{only}"))
        if not theirs:
            return False
        if self._patch_ids(self._ask("diff-tree", *_PATCH, base, commit)) <= theirs:
            return True
        return (
            self._patch_ids(self._ask(*log, "--stdin", stdin=f"{base}..{commit}\n{only}")) <= theirs
        )

    def _patch_ids(self, patches: str) -> set[str]:
        listed = self._ask("patch-id", "--stable", stdin=f"{patches}\n") if patches else ""
        return {line.split()[0] for line in listed.splitlines()}

    def _had_work(self, branch: str, tip: str, written: str, then: Sequence[str]) -> bool:
        """A branch with no commit of its own lies on the default one without ever merging."""
        now = self._branches.default_tips
        if not any(self._is_on_the_line(tip, default) for default in now):
            return True
        made = [
            new
            for on, _, new, message in self._head_moves
            if on == branch and message.startswith(_MADE_A_COMMIT)
        ]
        own = made[-1:] or ([] if self._reached(written, then) else [written])
        return any(self._reached(commit, now) for commit in own) or self._was_merged_here(
            branch, then
        )

    def _is_on_the_line(self, commit: str, tip: str) -> bool:
        lines = self._ask("rev-list", "--first-parent", "--parents", f"{commit}..{tip}")
        return commit == tip or any(line.split()[1:2] == [commit] for line in lines.splitlines())

    def _was_merged_here(self, branch: str, then: Sequence[str]) -> bool:
        log = self._common / "logs" / f"{LOCAL}{self._branches.default}"
        merges = [
            new for _, new, message in _entries(log) if message.startswith(f"merge {branch}:")
        ]
        return any(not self._reached(commit, then) for commit in merges[-1:])

    def _a_merge_names(self, branch: str, then: Sequence[str]) -> bool:
        if self._was_merged_here(branch, then):
            return True
        if not (before := self._present(then)):
            return False
        since = (*self._branches.default_tips, "--not", *before)
        subjects = self._ask("log", "--merges", "--format=%s", *since, "--")
        name = re.escape(branch)
        return bool(re.search(rf"(?m)^Merge (branch '{name}'|.* from [^/\s]+/{name}$)", subjects))

    @cached_property
    def _head_moves(self) -> list[tuple[str, str, str, str]]:
        """Each move of a worktree's HEAD: the branch it was on, from, to, and git's message."""
        moves: list[tuple[str, str, str, str]] = []
        for folder in (self._common, *(self._common / "worktrees").glob("*")):
            on = git.read_file(folder / "HEAD").removeprefix(f"ref: {LOCAL}")
            backwards = []
            for old, new, message in reversed(list(_entries(folder / "logs" / "HEAD"))):
                if left := re.match(r"checkout: moving from (\S+) to ", message):
                    on = left[1]
                backwards.append((on, old, new, message))
            moves += reversed(backwards)
        return moves


def _entries(log: Path) -> Iterator[tuple[str, str, str]]:
    for line in git.read_file(log).splitlines():
        if found := re.match(r"(\w+) (\w+) [^\t]*\t(.*)", line):
            yield found[1], found[2], found[3]
