"""What `init` sets up so that memories are shared with no command: a setting and a git hook."""

from pathlib import Path

from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch
from memories import git
from memories.config import REPOSITORY_FILE
from sync.files import git_hook

_SETTING = ("sync", "auto")
_SUGGESTION = (
    "To share memories with no sync command, put `auto = true` under `[sync]` in "
    f"{REPOSITORY_FILE}, and run `init` again."
)


def set_up_sharing(
    root: Path, launch: Launch, *, is_new: bool, manual: bool
) -> tuple[list[Outcome], list[str]]:
    """The files that it changed besides the settings, and notices. `is_new`: it had no settings."""
    if not git.git_dir(root):
        return [], []
    try:
        document = Document(root, REPOSITORY_FILE)
        if is_new or manual:
            document.put(_SETTING, not manual)
            document.save()
        auto = document.get(_SETTING)
    except Unreadable as error:
        return [left_alone(REPOSITORY_FILE, error, _SETTING, not manual)] * (is_new or manual), []
    if auto is not True:
        return [], [_SUGGESTION] if auto is None else []
    return [_install_hook(root, launch)], []


def _install_hook(root: Path, launch: Launch) -> Outcome:
    try:
        path, state, to_add = git_hook.install(root, launch.words)
    except (git.GitError, OSError) as error:
        return Outcome("pre-commit hook", "failed", f"It could not be installed. {error}")
    name = (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
    detail = "So that commits carry new memories, add this to it:" if to_add else ""
    return Outcome(name, state, detail, to_add)
