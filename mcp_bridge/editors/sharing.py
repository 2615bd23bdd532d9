"""What `init` does so that memories are shared with no command: a setting, and their files."""

from pathlib import Path

from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.jsonc import Unreadable
from memories import git
from memories.config import REPOSITORY_FILE
from memories.errors import AIMemoryError
from memories.learning import bookmarks
from memories.learning.bookmarks import DEFAULT_COMMITS, Options
from memories.runtime.workspace import Workspace
from sync.files import git_hook
from sync.operations import upgrading

_SETTING = ("sync", "auto")
_SUGGESTION = (
    "To share memories with no sync command, put `auto = true` under `[sync]` in "
    f"{REPOSITORY_FILE}, and run `init` again."
)


def set_up_sharing(
    workspace: Workspace, *, is_new: bool, manual: bool
) -> tuple[list[Outcome], list[str]]:
    """The files that it changed besides the settings, and notices. `is_new`: it had no settings."""
    root = workspace.config.workspace
    if not git.git_dir(root):
        return [], []
    try:
        document = Document(root, REPOSITORY_FILE)
        if is_new or manual:
            document.put(_SETTING, not manual)
            document.save()
        auto = document.get(_SETTING)
    except Unreadable as error:
        if is_new or manual:
            return [left_alone(REPOSITORY_FILE, error, _SETTING, not manual)], []
        return [], []
    if workspace.config.settings.learn.auto is None and bookmarks.is_learning(workspace.config):
        record_learning(root, bookmarks.options(workspace.config))  # It was this clone's alone.
    outcomes = [*_write_files(workspace), *_remove_hook(workspace)]
    return outcomes, [_SUGGESTION] if auto is None else []


def _write_files(workspace: Workspace) -> list[Outcome]:
    folder = workspace.config.memory_prefix
    try:
        count = upgrading.write_files(workspace, workspace.local_actor())
    except AIMemoryError as error:
        return [Outcome(folder, "failed", f"The memories could not all be given files. {error}")]
    detail = f"Memory files written: {count:,}. Commit them."
    return [Outcome(folder, "created", detail)] if count else []


def _remove_hook(workspace: Workspace) -> list[Outcome]:
    try:
        path = git_hook.remove(workspace.config.workspace, apply=True)
    except (git.GitError, OSError) as error:
        return [Outcome("pre-commit hook", "failed", f"Our lines could not be removed. {error}")]
    detail = "Our lines are gone: commit memory files as you commit any other."
    return [Outcome("pre-commit hook", "updated", detail)] if path else []


def record_learning(root: Path, options: Options | None) -> str:
    """So that every clone learns the same, or with None nothing. Returns what to tell the user."""
    chosen = {"auto": options is not None} | (options._asdict() if options else {})
    if chosen.get("max_commits") == DEFAULT_COMMITS:
        del chosen["max_commits"]
    try:
        document = Document(root, REPOSITORY_FILE)
        for name in ("auto", *Options._fields):
            if chosen.get(name) is None:
                document.remove(("learn", name))
            else:
                document.put(("learn", name), chosen[name])
        state = document.save()
    except Unreadable as error:
        return f"{REPOSITORY_FILE} was not changed ({error}), so other clones will not follow."
    return "" if state == "unchanged" else f"Commit {REPOSITORY_FILE}, and every clone follows."
