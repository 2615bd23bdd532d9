"""Names of release 1.0.0 that the product no longer uses. Only `memories.moved` points here."""

from contextlib import suppress

from memories.anchors.baselines import Baselines
from memories.anchors.history import History
from memories.anchors.staleness import Stale
from memories.anchors.survey import Survey
from memories.anchors.tracing import AnchorState, AnchorTracer, Trace
from memories.anchors.worktree import Worktree
from memories.git import GitError
from memories.types import Anchor


def describe(anchor: Anchor, trace: Trace) -> str:
    stale = trace.state in (AnchorState.CHANGED, AnchorState.RENAMED, AnchorState.GONE)
    return Stale(anchor, trace).reason if stale else ""


def anchored_source(history: History, anchor: Anchor) -> bytes | None:
    git = Survey(history)
    return git.one(Baselines(None).find(git, anchor))


class Tracer:
    def __init__(self, worktree: Worktree, history: History) -> None:
        self._worktree, self._history = worktree, history

    def trace(self, anchor: Anchor) -> Trace:
        git = Survey(self._history)
        return git.one(AnchorTracer(self._worktree, git).trace(anchor))


class Questions:
    """The questions that `History` answered one at a time."""

    def __init__(self, history: History) -> None:
        self._history, self._git = history, Survey(history)

    def knows(self, commit: str) -> bool:
        return self._git.one(self._git.knows(commit))

    def source(self, commit: str, path: str) -> bytes | None:
        return self._git.one(self._git.source(commit, path))

    def untracked(self) -> list[str]:
        return self._git.one(self._git.untracked())

    def is_left_out(self, path: str) -> bool:
        return self._git.one(self._git.is_left_out(path))

    def holds(self, commit: str, path: str) -> bool:
        return bool(self._history.ask("--literal-pathspecs", "ls-tree", commit, "--", path))

    def changes(self, *commits: str) -> dict[str, str | None]:
        # `git diff A..B` compares two commits, and `git diff A` compares one with the files.
        return self._git.one(self._git.uncommitted("..".join(commits))).names

    def changes_if_known(self, *commits: str) -> dict[str, str | None] | None:
        with suppress(GitError):
            return self.changes(*commits)
        return None

    def removal(self, path: str) -> str:
        return next((c.id for c in self._git.one(self._git.commits(path)) if c.deletes), "")

    def versions(self, path: str, limit: int) -> list[str]:
        return [c.id for c in self._git.one(self._git.commits(path, anywhere=True))[:limit]]

    def last_mention(self, path: str, word: str = "", *, anywhere: bool = False) -> str:
        log = ("--literal-pathspecs", "log", "-1", "--format=%H", *[f"-S{word}"] * bool(word))
        return self._history.ask(*log, "--all" if anywhere else "HEAD", "--", path).decode().strip()
