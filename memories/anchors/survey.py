"""Ask git about many anchors with a few processes.

The work on one anchor is a generator that yields each question. `Survey.each` runs all of them
until they wait, puts the questions of one kind to a single git process, and resumes them.
Paths are relative to the workspace, as anchors' are.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from memories import git
from memories.anchors.tokens import decoded
from memories.git import GitError

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Fetch = Callable[["Survey", list[Any]], Sequence[Any]]  # Gives one answer for each key, in order.
Asking = Generator[tuple[Fetch, Sequence[Hashable]], None, T]

MAX_VERSIONS = 200
# A file's versions are read in growing pages, since the one that is wanted is usually recent.
_PAGES = (slice(0, 2), slice(2, 20), slice(20, MAX_VERSIONS))
_COMMIT = re.compile(r"[0-9a-f]{7,64}")  # A memory's file abbreviates it.
_RAW = ("--raw", "-z", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
_LOG = (
    *("--literal-pathspecs", "log", "--stdin", "--format=%H %P%n%s", "--encoding=UTF-8", *_RAW),
    *("--root", "--full-history", "--no-renames", "--no-follow", "--no-show-signature"),
)
_DIFF_TREE = ("diff-tree", "--stdin", "--always", "-r", *_RAW)
_SUBMODULE_MODE = "160000"
# Git compares each file with each path that it is given, so past this many it gets their folders.
_MAX_LOG_PATHS = 100


class Commit(NamedTuple):
    """A commit that changed a path."""

    id: str
    parent: str
    subject: str
    deletes: bool


class Changes(NamedTuple):
    names: dict[str, str | None]  # Each changed path's new name, or None if it was deleted.
    # Set when git could match only identical files, so that a deletion may be a rename.
    doubt: GitError | None = None


def _batched(fetch: Callable[["Survey", list[K]], list[T]]) -> Callable[["Survey", K], Asking[T]]:
    """Turn a method that answers for many keys into a question that a task asks about one."""

    def ask(survey: "Survey", key: K) -> Asking[T]:
        answers: list[T] = yield from survey._ask(fetch, [key])
        return answers[0]

    return ask


class Survey:
    """One look at the repository. It remembers every answer, so it must be short-lived."""

    def __init__(self, root: Path, *, may_fetch: bool) -> None:
        self._root = root
        # A partial clone fetches old versions on demand, and recall must not use the network.
        self._offline = not may_fetch
        self.head = git.head(root)
        self._answers: dict[Fetch, dict[Hashable, Any]] = defaultdict(dict)
        self._failures: dict[Hashable, GitError] = {}

    def each(self, tasks: Mapping[K, Asking[T]]) -> dict[K, T | GitError]:
        """The result of each task, or the failure of git that stopped it."""
        results: dict[K, T | GitError] = {}
        while len(results) < len(tasks):
            questions: dict[Fetch, dict[Hashable, None]] = defaultdict(dict)
            for name, task in tasks.items():
                if name in results:
                    continue
                try:
                    fetch, keys = next(task)
                    questions[fetch].update(dict.fromkeys(keys))
                except StopIteration as finished:
                    results[name] = finished.value
                except GitError as error:
                    results[name] = error
            for fetch, asked in questions.items():
                try:
                    self._answers[fetch].update(zip(asked, fetch(self, list(asked)), strict=True))
                except GitError as error:
                    self._answers[fetch].update(dict.fromkeys(asked, error))
        return results

    @_batched
    def knows(self, commits: list[str]) -> list[bool]:
        """Whether the repository has a commit. An anchor from elsewhere may name anything."""
        names = [name for name in commits if _COMMIT.fullmatch(name)]
        listed = self._run("cat-file", "--batch-check", stdin=_lines(names)) if names else ""
        kinds = dict(zip(names, (line.split()[1] for line in listed.splitlines()), strict=True))
        return [kinds.get(name) == "commit" for name in commits]

    def source(self, commit: str, path: str) -> Asking[bytes | None]:
        """A file as it was. `commit` comes from git or has passed `knows`, or else is empty."""
        return (yield from self._ask(Survey._blobs, [f"{commit}:./{path}"]))[0] if commit else None

    def find(self, commits: list[str], path: str, test: Callable[[bytes], object]) -> Asking[str]:
        """The first of the commits in which the file passes the test. A missing file is empty."""
        commits = list(filter(None, commits))
        for page in _PAGES:
            sources = yield from self._ask(Survey._blobs, [f"{c}:./{path}" for c in commits[page]])
            for commit, source in zip(commits[page], sources, strict=True):
                if test(source or b""):
                    return commit
        return ""

    @_batched
    def commits(self, paths: list[str]) -> list[list[Commit]]:
        """The commits of this branch that changed a path. Newest first."""
        return self._log(paths, self.head) if self.head else [[] for _ in paths]

    @_batched
    def commits_anywhere(self, paths: list[str]) -> list[list[Commit]]:
        return self._log(paths, "--all")

    @_batched
    def changes_in(self, commits: list[Commit]) -> list[Changes]:
        pairs = _lines([f"{commit.id} {commit.parent}" for commit in commits])
        return self._with_renames(*_DIFF_TREE, stdin=pairs)

    @_batched
    def written_since(self, commits: list[str]) -> list[list[str]]:
        """The files that were added or edited between a commit and HEAD."""
        pairs = _lines([f"{self.head} {commit}" for commit in commits])
        output = self._run(*_DIFF_TREE, "--no-renames", "--diff-filter=d", stdin=pairs)
        return [[path for _, path, _ in entries] for _, entries in _records(output)]

    @_batched
    def is_ignored(self, paths: list[str]) -> list[bool]:
        """Whether a rule of `.gitignore` matches a path, be it tracked or not."""
        asked = "".join(f"{path}\0{path}/\0" for path in paths)
        output = self._run("check-ignore", "--no-index", "--stdin", "-z", stdin=asked, no=(1,))
        ignored = {name.removesuffix("/") for name in output.split("\0")}
        return [path in ignored for path in paths]

    def is_left_out(self, path: str) -> Asking[bool]:
        """Whether a checkout may lack the path by design: ignored, sparse or in a submodule."""
        if any(self.tree.get(folder) == _SUBMODULE_MODE for folder in _with_folders(path)):
            return True
        if path in self._index:
            return self._index[path] == "S"
        return (yield from self.is_ignored(path))

    def changes_since(self, commit: str) -> Changes:
        """How the tracked files differ from a commit."""
        return next(iter(self._with_renames("diff", *_RAW, commit)), Changes({}))

    @cached_property
    def uncommitted(self) -> Changes:
        return self.changes_since(self.head) if self.head else Changes({})

    @cached_property
    def untracked(self) -> list[str]:
        return self._run("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]

    @cached_property
    def tree(self) -> dict[str, str]:
        """The mode of each file and folder in HEAD."""
        listed = self._run("ls-tree", "-r", "-t", "-z", self.head) if self.head else ""
        return {entry.partition("\t")[2]: entry[:6] for entry in listed.split("\0")[:-1]}

    @cached_property
    def _index(self) -> dict[str, str]:
        """Git's tag for each tracked file. A folder is tagged `S` if all its files are."""
        tags: dict[str, str] = {}
        for entry in self._run("ls-files", "-t", "-z").split("\0"):
            for name in _with_folders(entry[2:]):
                if tags.get(name, "S") != "S":
                    break
                tags[name] = entry[0]
        return tags

    def _ask(self, fetch: Fetch, keys: Sequence[Hashable]) -> Asking[list[Any]]:
        known = self._answers[fetch]
        if missing := [key for key in keys if key not in known]:
            yield fetch, missing
        for key in keys:
            if isinstance(known[key], GitError):
                raise known[key].with_traceback(None)
        return [known[key] for key in keys]

    def _run(self, *arguments: str, stdin: str = "", no: Sequence[int] = ()) -> str:
        """A command that has failed is not run again, or each anchor would wait for it."""
        if (arguments, stdin) not in self._failures:
            data = os.fsencode(stdin)
            try:
                output = git.ask(self._root, *arguments, stdin=data, no=no, offline=self._offline)
                return os.fsdecode(output)
            except GitError as error:
                self._failures[arguments, stdin] = error
        raise self._failures[arguments, stdin].with_traceback(None)

    def _blobs(self, names: list[str]) -> list[bytes | None]:
        found = git.read_objects(self._root, names, offline=self._offline)
        return [decoded(found[name]) if name in found else None for name in names]

    def _log(self, paths: list[str], start: str) -> list[list[Commit]]:
        limits = set(paths)
        while len(limits) > _MAX_LOG_PATHS:
            limits = {path.rpartition("/")[0] or "." for path in limits}
        found: dict[str, dict[str, Commit]] = {path: {} for path in paths}
        for header, entries in _records(self._run(*_LOG, start, stdin=_lines(["--", *limits]))):
            ids, _, subject = header.partition("\n")
            commit, parent, *_ = [*ids.split(), ""]
            for status, path, _ in entries:
                for name in _with_folders(path):
                    if name in found and (status == "D" or commit not in found[name]):
                        found[name][commit] = Commit(commit, parent, subject, status == "D")
        return [list(found[path].values()) for path in paths]

    def _with_renames(self, command: str, *rest: str, stdin: str = "") -> list[Changes]:
        doubt = None
        try:
            output = self._run(command, "-M", *rest, "--", stdin=stdin)
        except GitError as error:
            # A partial clone lacks the old contents, which git needs only for inexact renames.
            doubt, output = error, self._run(command, "-M100%", *rest, "--", stdin=stdin)
        return [
            Changes(
                {path: None if status == "D" else new for status, path, new in entries},
                doubt if any(status == "A" for status, _, _ in entries) else None,
            )
            for _, entries in _records(output)
        ]


def _lines(lines: Sequence[str]) -> str:
    # A name with a line end would count as two questions, and shift every later answer.
    return "".join(line.replace("\n", "?") + "\n" for line in lines)


def _with_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _records(output: str) -> list[tuple[str, list[tuple[str, str, str]]]]:
    """`--raw -z` output as headers, each with its files' status, path and new path."""
    records: list[tuple[str, list[tuple[str, str, str]]]] = []
    remaining = iter(output.split("\0")[:-1])
    for field in remaining:
        if not field.lstrip("\n").startswith(":"):
            records.append((field, []))
            continue
        if not records:  # `git diff` prints no header.
            records.append(("", []))
        status, path = field.split()[-1][0], next(remaining)
        records[-1][1].append((status, path, next(remaining) if status in "RC" else path))
    return records
