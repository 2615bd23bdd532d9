"""Ask git about many anchors with a few processes.

The work on one anchor is a generator that yields each question. `Survey.each` runs all of them
until they wait, puts the questions of one kind to a single git process, and resumes them.
Paths are relative to the workspace, as anchors' are.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from memories.anchors.history import History
from memories.anchors.tokens import decoded
from memories.git import GitError

_COMMIT = re.compile(r"[0-9a-f]{7,64}")  # A memory's file abbreviates it.
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
Fetch = Callable[[list[Any]], Sequence[Any]]  # Gives one answer for each key, in order.
Asking = Generator[tuple[Fetch, Sequence[Hashable]], None, T]

_RAW = ("--raw", "-z", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
_LOG = (
    *("--literal-pathspecs", "log", "--stdin", "--format=%H %P%n%s", "--encoding=UTF-8", *_RAW),
    *("--root", "--full-history", "--no-renames", "--no-follow", "--no-show-signature"),
)
_SUBMODULE_MODE = "160000"
# Git compares each file with each path that it is given, so past this many it gets their folders.
_MAX_LOG_PATHS = 100


@dataclass(frozen=True, slots=True)
class Commit:
    """A commit that changed a path."""

    id: str
    parent: str
    subject: str
    deletes: bool


@dataclass(frozen=True, slots=True)
class Changes:
    names: dict[str, str | None]  # Each changed path's new name, or None if it was deleted.
    # Set when git could match only identical files, so that a deletion may be a rename.
    doubt: GitError | None = None


class Survey:
    """One look at the repository. It remembers every answer, so it must be short-lived."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.head = history.head()
        self._answers: dict[Fetch, dict[Hashable, Any]] = defaultdict(dict)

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
                    self._answers[fetch].update(zip(asked, fetch(list(asked)), strict=True))
                except GitError as error:
                    self._answers[fetch].update(dict.fromkeys(asked, error))
        return results

    def one(self, task: Asking[T]) -> T:
        result = self.each({0: task})[0]
        if isinstance(result, GitError):
            raise result
        return result

    def knows(self, commit: str) -> Asking[bool]:
        return bool(_COMMIT.fullmatch(commit)) and (yield from self._ask(self._known, commit))

    def source(self, commit: str, path: str) -> Asking[bytes | None]:
        """A file as it was. `commit` comes from git, or has passed `knows`."""
        return (yield from self.sources([commit], path))[0]

    def sources(self, commits: Sequence[str], path: str) -> Asking[list[bytes | None]]:
        return self._ask_all(self._blobs, [f"{commit}:./{path}" for commit in commits])

    def commits(self, path: str, *, anywhere: bool = False) -> Asking[list[Commit]]:
        """The commits of this branch, or of any, that changed the path. Newest first."""
        return self._ask(self._log_of_all if anywhere else self._log_of_head, path)

    def changes_in(self, commit: Commit) -> Asking[Changes]:
        return self._ask(self._renames, f"{commit.id} {commit.parent}")

    def written_since(self, commit: str) -> Asking[list[str]]:
        """The files that were added or edited between the commit and HEAD."""
        return self._ask(self._written, f"{self.head} {commit}")

    def uncommitted(self, since: str = "") -> Asking[Changes]:
        """How the tracked files differ from HEAD, or from another commit."""
        return self._ask(self._worktree_changes, since or self.head)

    def untracked(self) -> Asking[list[str]]:
        return self._ask(self._untracked, None)

    def tree(self) -> Asking[dict[str, str]]:
        """The mode of each file and folder in HEAD."""
        return self._ask(self._tree, None)

    def is_left_out(self, path: str) -> Asking[bool]:
        """Whether a checkout may lack the path by design: ignored, sparse or in a submodule."""
        tree = yield from self.tree()
        if any(tree.get(folder) == _SUBMODULE_MODE for folder in _with_folders(path)):
            return True
        index = yield from self._ask(self._index, None)
        if path in index:
            return bool(index[path] == "S")
        return (yield from self.is_ignored(path))

    def is_ignored(self, path: str) -> Asking[bool]:
        """Whether a rule of `.gitignore` matches the path, be it tracked or not."""
        return any((yield from self._ask_all(self._ignored, [path, f"{path}/"])))

    def _ask(self, fetch: Fetch, key: Hashable) -> Asking[Any]:
        return (yield from self._ask_all(fetch, [key]))[0]

    def _ask_all(self, fetch: Fetch, keys: Sequence[Hashable]) -> Asking[list[Any]]:
        known = self._answers[fetch]
        if missing := [key for key in keys if key not in known]:
            yield fetch, missing
        for key in keys:
            if isinstance(known[key], GitError):
                raise known[key].with_traceback(None)
        return [known[key] for key in keys]

    def _fields(self, *arguments: str, lines: Sequence[str] = ()) -> list[str]:
        return os.fsdecode(self._history.ask(*arguments, stdin=_lines(lines))).split("\0")[:-1]

    def _known(self, commits: list[str]) -> list[bool]:
        listed = self._history.ask("cat-file", "--batch-check", stdin=_lines(commits))
        return [line.split()[1] == b"commit" for line in listed.splitlines()]

    def _blobs(self, names: list[str]) -> list[bytes | None]:
        found = self._history.read(names)
        return [decoded(found[name]) if name in found else None for name in names]

    def _log_of_head(self, paths: list[str]) -> list[list[Commit]]:
        return self._log(paths, self.head) if self.head else [[] for _ in paths]

    def _log_of_all(self, paths: list[str]) -> list[list[Commit]]:
        return self._log(paths, "--all")

    def _log(self, paths: list[str], start: str) -> list[list[Commit]]:
        limits = set(paths)
        while len(limits) > _MAX_LOG_PATHS:
            limits = {path.rpartition("/")[0] or "." for path in limits}
        found: dict[str, dict[str, Commit]] = {path: {} for path in paths}
        for header, entries in _records(self._fields(*_LOG, start, lines=["--", *limits])):
            ids, _, subject = header.partition("\n")
            commit, parent, *_ = [*ids.split(), ""]
            for status, path, _ in entries:
                for name in _with_folders(path):
                    if name in found and (status == "D" or commit not in found[name]):
                        found[name][commit] = Commit(commit, parent, subject, status == "D")
        return [list(found[path].values()) for path in paths]

    def _renames(self, pairs: list[str]) -> list[Changes]:
        return self._with_renames("diff-tree", "--stdin", "--always", "-r", *_RAW, lines=pairs)

    def _worktree_changes(self, commits: list[str]) -> list[Changes]:
        found = (self._with_renames("diff", *_RAW, commit) if commit else [] for commit in commits)
        return [changes[0] if changes else Changes({}) for changes in found]

    def _with_renames(self, command: str, *rest: str, lines: Sequence[str] = ()) -> list[Changes]:
        doubt = None
        try:
            fields = self._fields(command, "-M", *rest, "--", lines=lines)
        except GitError as error:
            # A partial clone lacks the old contents, which git needs only for inexact renames.
            doubt, fields = error, self._fields(command, "-M100%", *rest, "--", lines=lines)
        return [
            Changes(
                {path: None if status == "D" else new for status, path, new in entries},
                doubt if any(status == "A" for status, _, _ in entries) else None,
            )
            for _, entries in _records(fields)
        ]

    def _written(self, pairs: list[str]) -> list[list[str]]:
        arguments = ("--stdin", "--always", "-r", "--no-renames", *_RAW)
        records = _records(self._fields("diff-tree", *arguments, "--diff-filter=d", lines=pairs))
        return [[path for _, path, _ in entries] for _, entries in records]

    def _untracked(self, _: list[None]) -> list[list[str]]:
        return [self._fields("ls-files", "-z", "--others", "--exclude-standard")]

    def _tree(self, _: list[None]) -> list[dict[str, str]]:
        entries = self._fields("ls-tree", "-r", "-t", "-z", self.head) if self.head else []
        return [{entry.partition("\t")[2]: entry[:6] for entry in entries}]

    def _index(self, _: list[None]) -> list[dict[str, str]]:
        """Git's tag for each tracked file. A folder is tagged `S` if all its files are."""
        tags: dict[str, str] = {}
        for entry in self._fields("ls-files", "-t", "-z"):
            for name in _with_folders(entry[2:]):
                if tags.get(name, "S") != "S":
                    break
                tags[name] = entry[0]
        return [tags]

    def _ignored(self, paths: list[str]) -> list[bool]:
        stdin = os.fsencode("".join(f"{path}\0" for path in paths))
        output = self._history.ask(
            "check-ignore", "--no-index", "--stdin", "-z", stdin=stdin, no=(1,)
        )
        ignored = set(os.fsdecode(output).split("\0"))
        return [path in ignored for path in paths]


def _lines(lines: Sequence[str]) -> bytes:
    # A name with a line end would count as two questions, and shift every later answer.
    return os.fsencode("".join(line.replace("\n", "?") + "\n" for line in lines))


def _with_folders(path: str) -> Iterator[str]:
    while path:
        yield path
        path = path.rpartition("/")[0]


def _records(fields: list[str]) -> list[tuple[str, list[tuple[str, str, str]]]]:
    """`--raw -z` output as headers, each with its files' status, path and new path."""
    records: list[tuple[str, list[tuple[str, str, str]]]] = []
    remaining = iter(fields)
    for field in remaining:
        if not field.lstrip("\n").startswith(":"):
            records.append((field, []))
            continue
        if not records:  # `git diff` prints no header.
            records.append(("", []))
        status, path = field.split()[-1][0], next(remaining)
        records[-1][1].append((status, path, next(remaining) if status in "RC" else path))
    return records
