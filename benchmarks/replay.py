"""Replays a repository's last commits through the hooks, to see what history they give.

A clone goes back to before each commit, and learns what was there. The commit's subject is the
prompt, and its files are read. A past commit is right if it wrote a line that the task changed.
"""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from benchmarks import suite as suites
from benchmarks.recall import Conversation, set_up_django
from benchmarks.report import print_table
from benchmarks.suite import mean
from memories import git

if TYPE_CHECKING:
    from memories.runtime.workspace import Workspace

_MOST_FILES = 20  # A commit that changes more is no task for one prompt.
_GIVEN = re.compile(r"(?:AI Memory|From git history): commit ([0-9a-f]{10})")
_HANDLE = re.compile(r"fileName: `([^`]+)`")


class Task(NamedTuple):
    commit: str
    prompt: str
    files: list[str]


class Outcome(NamedTuple):
    texts: list[str]  # The briefing first.
    given: set[str]  # The starts of commits' ids.
    right: set[str]
    could: bool  # Whether a right commit had been learned.


def _last_tasks(repository: Path) -> Iterator[Task]:
    """The newest first. What `learn` takes for noise, such as a bot's commit, is no task."""
    from memories.learning import commits, worth

    ids = git.text(repository, "rev-list", "--first-parent", "--min-parents=1", "HEAD").split()
    for commit in (commit for some in commits.read(repository, ids) for commit in some):
        message = commits.parse(commit.message)
        if not worth.is_noise(message, commit.author):
            options = ("-z", "--name-only", "--no-renames", "--diff-filter=M")
            listed = git.text(repository, "diff", *options, f"{commit.id}^", commit.id)
            if 0 < len(files := listed.split("\0")[:-1]) <= _MOST_FILES:
                yield Task(commit.id, commits.bare(message.subject), files)


def _writers(root: Path, task: Task) -> set[str]:
    """The commits that wrote the lines that the task changed, and the merges that brought them."""
    found, before = set(), f"{task.commit}^"
    for path in task.files:
        patch = git.text(root, "diff", "-U0", before, task.commit, "--", path)
        hunks = re.findall(r"(?m)^@@ -(\d+)(?:,(\d+))?", patch)
        spans = [f"-L{start},+{count or 1}" for start, count in hunks if count != "0"]
        for how in ([], ["--first-parent"]) if spans else ():
            blamed = git.text(
                root, "blame", "--incremental", *how, *spans, before, "--", path, no=(128,)
            )
            found |= set(re.findall(r"(?m)^([0-9a-f]{10})[0-9a-f]{30,} ", blamed))
    return found


@contextmanager
def _clone(repository: Path) -> Iterator["Workspace"]:
    """It has no remote, so that no branch shows it the commits that are still to come."""
    from memories import runtime
    from memories.config import Config

    with tempfile.TemporaryDirectory(prefix="aimemory-bench-") as folder:
        root = Path(folder) / "replayed"
        git.ask(Path(folder), "clone", "-qns", "--no-tags", str(repository), str(root))
        git.ask(root, "remote", "remove", "origin")
        git.ask(root, "branch", "-M", "main")
        try:
            yield runtime.host.workspace(Config.from_environment({}, root))
        finally:
            runtime.close_all()


def _replay(workspace: "Workspace", task: Task, client: str, is_first: bool) -> Outcome:
    from memories.learning import bookmarks, learner
    from memories.read.history import commit_of
    from memories.runtime import vectors

    root = workspace.config.workspace
    git.ask(root, "reset", "-q", "--hard", f"{task.commit}^")
    if is_first:
        learner.learn(workspace, bookmarks.Options(), apply=True)
    else:  # As a running server keeps up.
        learner.follow_files(workspace)
        learner.follow_history(workspace)
    if problem := vectors.fill_vectors(workspace):
        sys.exit(problem)
    conversation = Conversation(workspace, client)
    texts = [conversation.start(), conversation.prompt(task.prompt)]
    texts += [conversation.tool("Read", path) for path in task.files if (root / path).is_file()]
    said = "\n".join(texts[1:])
    with workspace.catalog() as catalog:
        named = [memory for name in _HANDLE.findall(said) for memory in catalog.named(name)]
        learned = {commit_of(memory)[:10] for memory in catalog.records() if memory.served}
    given = {*_GIVEN.findall(said), *(commit_of(memory)[:10] for memory in named)} - {""}
    writers = _writers(root, task)
    return Outcome(texts, given, given & writers, bool(learned & writers))


def _rows(outcomes: Sequence[Outcome]) -> Iterator[list[str]]:
    helped = [outcome for outcome in outcomes if outcome.given]
    shares = {
        "Tasks for which a right commit was learned": [outcome.could for outcome in outcomes],
        "Tasks that were given history": [bool(outcome.given) for outcome in outcomes],
        "Of those, given a right commit": [bool(outcome.right) for outcome in helped],
        "Commits given that were right": [c in each.right for each in helped for c in each.given],
    }
    for name, values in shares.items():
        yield [name, f"{mean(values):.1%} ({sum(values)} of {len(values)})"]
    for name, start in (("Mean bytes for a task", 0), ("After the briefing", 1)):
        yield [name, f"{mean(len(''.join(each.texts[start:]).encode()) for each in outcomes):,.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path, metavar="REPOSITORY", help="it is not changed")
    parser.add_argument("--last", type=int, default=60, help="how many commits to replay")
    parser.add_argument(
        "--tasks", type=Path, help="these instead: JSON lines with task_commit, prompt and files"
    )
    parser.add_argument("--client", default="claude", help="it decides which rules are loaded")
    parser.add_argument("--show", action="store_true", help="print what the hooks said")
    options = parser.parse_args()
    set_up_django()
    repository = options.repository.resolve()
    try:
        ids = git.text(repository, "rev-list", "--reverse", "HEAD").split()
    except git.GitError as error:
        parser.error(str(error))
    if options.tasks:
        rows = {row["task_commit"]: row for row in suites.rows(options.tasks)}
        tasks = [Task(c, rows[c]["prompt"], rows[c]["files"]) for c in ids if c in rows]
    else:
        tasks = list(islice(_last_tasks(repository), options.last))[::-1]
    if not tasks:
        parser.error(f"{repository} has no commit to replay")
    outcomes: list[Outcome] = []
    with _clone(repository) as workspace:
        for task in tasks:
            outcomes.append(_replay(workspace, task, options.client, not outcomes))
            if options.show:
                print(f"=== {task.prompt}", *filter(None, outcomes[-1].texts), sep="\n---\n")
    print_table([repository.name, ""], _rows(outcomes))


if __name__ == "__main__":
    main()
