"""What `init` does so that memories are shared with no command: a setting, and their files."""

from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.jsonc import Unreadable
from memories import git
from memories.config import REPOSITORY_FILE
from memories.errors import AIMemoryError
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
