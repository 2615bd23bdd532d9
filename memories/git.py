"""What we ask of git. The frequent questions are answered from its files, with no process."""

import logging
import os
import re
import subprocess
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextvars import ContextVar
from pathlib import Path

from memories.errors import Unavailable
from memories.files import stamp_of

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 20
_REASON_CHARACTERS = 500
_COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")
# Git sets these for its hooks and aliases. They would point a command at another repository,
# or change how it reads a path.
_INHERITED_NAMES = """
    GIT_DIR GIT_WORK_TREE GIT_IMPLICIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX
    GIT_INTERNAL_SUPER_PREFIX GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
    GIT_QUARANTINE_PATH GIT_NAMESPACE GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_CONFIG
    GIT_LITERAL_PATHSPECS GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS
"""
_INHERITED = frozenset(_INHERITED_NAMES.split())

environment: ContextVar[Mapping[str, str]] = ContextVar("environment", default=os.environ)
"""The variables that git runs with. A process that serves several callers sets each one's."""


class GitError(Unavailable):
    """Git could not answer, which is never the same as an empty answer."""

    def __init__(self, reason: str) -> None:
        self.reason = " ".join(reason.split())[:_REASON_CHARACTERS]
        super().__init__(f"Git could not answer: {self.reason}")


def ask(
    root: Path,
    *args: str,
    stdin: bytes = b"",
    no: Collection[int] = (),
    offline: bool = False,
    index: Path | None = None,
) -> bytes:
    """Git's output, or a `GitError`. `no` holds the exit codes by which this command says no.

    An `offline` command does not fetch the objects that a partial clone lacks.
    """
    variables = {k: v for k, v in environment.get().items() if k not in _INHERITED}
    variables["GIT_OPTIONAL_LOCKS"] = "0"
    if offline:
        variables["GIT_ALLOW_PROTOCOL"] = ""
    if index:
        variables["GIT_INDEX_FILE"] = str(index)
    try:
        done = subprocess.run(
            ["git", *args],
            cwd=root,
            env=variables,
            input=stdin,  # Git must not inherit our input, which carries the MCP protocol.
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"it was still running after {_TIMEOUT_SECONDS} seconds.") from None
    except (OSError, ValueError) as error:
        raise GitError(f"it did not start ({error}). Check that git is on the PATH.") from None
    if done.returncode and done.returncode not in no:
        said = done.stderr.decode("utf-8", errors="replace").strip()
        # The last fatal message is the cause: earlier lines come from the commands that it ran.
        raise GitError(said.rpartition("fatal: ")[2] or f"it exited with {done.returncode}.")
    return done.stdout


def text(root: Path, *args: str, stdin: bytes = b"", no: Collection[int] = ()) -> str:
    """Git's output as text. Nothing is fetched, and paths are taken literally."""
    output = ask(root, "--literal-pathspecs", *args, stdin=stdin, no=no, offline=True)
    return output.decode("utf-8", errors="replace")


def list_files(root: Path, *options: str) -> list[str]:
    """What `ls-files` lists with these options. Untracked files that git ignores are left out."""
    return text(root, "ls-files", "-z", "--exclude-standard", *options).split("\0")[:-1]


def read_objects(
    root: Path, names: Iterable[str], *, offline: bool = True, follow_links: bool = False
) -> dict[str, bytes]:
    """The content of each file, named by its id or as `COMMIT:PATH`, unless it is missing."""
    # A name with a line end would count as two questions, and shift every later answer.
    wanted = [name for name in dict.fromkeys(names) if "\n" not in name]
    if not wanted:
        return {}
    asked = b"".join(os.fsencode(name) + b"\n" for name in wanted)
    options = ["--follow-symlinks"] if follow_links else []
    output = ask(root, "cat-file", "--batch", *options, stdin=asked, offline=offline)
    found, start = {}, 0
    for name in wanted:
        end = output.index(b"\n", start)
        *_, kind, size = output[start:end].split(b" ")
        start = end + 1
        if size.isdigit():
            if kind == b"blob":
                found[name] = output[start : start + int(size)]
            start += int(size) + 1
    return found


def verify(root: Path) -> None:
    """Raise a `GitError` if the folder is in a checkout that git cannot, or will not, read."""
    if find_root(root):
        ask(root, "rev-parse", "--git-dir")


def read_file(path: Path) -> str:
    """One of git's own small files. Empty if it cannot be read."""
    try:
        return path.read_text(encoding="utf-8", errors="replace").strip()
    except (OSError, ValueError):
        return ""


def find_root(folder: Path) -> Path | None:
    """The checkout that holds a folder."""
    return next((path for path in (folder, *folder.parents) if (path / ".git").exists()), None)


def git_dir(root: Path) -> Path | None:
    """This checkout's own git folder: a worktree or submodule keeps it elsewhere."""
    dot_git = root / ".git"
    if dot_git.is_dir():
        return dot_git
    pointer = read_file(dot_git)
    if not pointer.startswith("gitdir:"):
        return None
    return (root / pointer.removeprefix("gitdir:").strip()).resolve()


def common_dir(root: Path) -> Path | None:
    """The git folder that all worktrees of the repository share."""
    own = git_dir(root)
    return (own / read_file(own / "commondir")).resolve() if own else None


def main_checkout(root: Path) -> Path:
    """The checkout that a worktree belongs to. For a bare repository, the repository itself."""
    own, common = git_dir(root), common_dir(root)
    if own is None or common is None or own.resolve() == common:
        return root
    # A submodule's git folder lies in its parent's, and names its checkout. A store that is
    # already in that folder stays in use.
    if "worktree" in read_file(common / "config"):  # This spares most a process.
        checkout = _setting(root, "--file", str(common / "config"), "core.worktree")
        if checkout and not (common / ".memoria" / "memories.lance").exists():
            return (common / checkout).resolve()
    return common.parent if common.name in (".git", ".bare") else common


def files_of_refs(root: Path, refs: Iterable[str]) -> list[str]:
    """Paths of which one changes when a branch is made or removed, or one of these moves."""
    if not (found := _folders(root)):
        return [str(root / ".git")]
    folders = ("refs/heads", "refs/remotes", "refs/remotes/origin", "reftable/tables.list")
    names = dict.fromkeys(("packed-refs", "config", *folders, *refs))
    return [str(found[1] / name) for name in names]


def is_checkout(root: Path) -> bool:
    return _folders(root) is not None


def head(root: Path) -> str:
    """The current commit. Empty before the first one, and outside git."""
    if not (folders := _folders(root)):
        return ""
    own, common = folders
    found = read_file(own / "HEAD")
    if found == "ref: refs/heads/.invalid":  # The reftable format.
        found = text(root, "rev-parse", "--revs-only", "HEAD").strip()
    elif found.startswith("ref: refs/"):
        ref = found.removeprefix("ref: ")
        found = read_file(common / ref) or _packed(read_file(common / "packed-refs"), ref)
    return found if _COMMIT.fullmatch(found) else ""


def index_stamp(root: Path) -> Hashable:
    """A value that changes with each commit, checkout, merge and `git add`."""
    folders = _folders(root)
    return stamp_of([folders[0] / "index"])[0] if folders else None


def is_shallow(root: Path) -> bool:
    folders = _folders(root)
    return bool(folders and (folders[1] / "shallow").exists())


def _folders(root: Path) -> tuple[Path, Path] | None:
    """The own and the common git folder of the checkout that holds `root`."""
    top = find_root(root)
    own, common = (git_dir(top), common_dir(top)) if top else (None, None)
    return (own, common) if own and common else None


def _packed(refs: str, ref: str) -> str:
    end = f"{refs}\n".find(f" {ref}\n")
    return refs[refs.rfind("\n", 0, end) + 1 : end] if end > 0 else ""


def current_branch(root: Path) -> str:
    """Empty outside git and on a detached HEAD."""
    own = git_dir(root)
    named = read_file(own / "HEAD") if own else ""
    if named == "ref: refs/heads/.invalid":  # The reftable format keeps HEAD in a binary file.
        return text(root, "branch", "--show-current").strip()
    prefix = "ref: refs/heads/"
    return named.removeprefix(prefix) if named.startswith(prefix) else ""


def config_value(root: Path, key: str) -> str:
    """A setting such as `remote.origin.url`."""
    value, common = _setting(root, key), common_dir(root)
    # In a repository that it distrusts, git reads the settings only when their file is named.
    return _setting(root, "--file", str(common / "config"), key) if common and not value else value


def _setting(root: Path, *args: str) -> str:
    try:
        return text(root, "config", "--get", *args, no=(1,)).strip()
    except GitError as error:
        logger.warning("%s is taken as unset. %s", args[-1], error)
        return ""


def hides(root: Path, folder: str) -> bool:
    """Whether a sparse checkout leaves out files of this folder."""
    own = git_dir(root)
    if not (own and (own / "info" / "sparse-checkout").exists()):
        return False
    return any(entry.startswith("S ") for entry in list_files(root, "-t", "--", folder))
