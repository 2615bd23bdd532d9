"""How many memories wait to go out or come in, and what keeps them waiting."""

import logging
from dataclasses import dataclass

from memories import git
from memories.errors import AIMemoryError
from memories.rules import validation
from memories.runtime.workspace import Workspace
from memories.types import Actor
from sync.files import git_hook, tracking
from sync.files.folder import ExportFolder
from sync.operations import outgoing
from sync.reports import pending_imports

logger = logging.getLogger(__name__)

NO_HOOK = "This clone's commits do not carry memories yet: run `aimemory init` once."
_NOT_IN_MANAGER = (
    "This clone's commits do not carry memories yet: {file} must have the lines that "
    "`aimemory init` shows, and its hooks must be installed."
)
NO_DEFAULT = (
    "Git does not say which branch is the default, so nothing comes in: "
    "fetch that branch, and run `git remote set-head origin --auto`."
)
_IGNORED = "Git ignores the exports, so nothing reaches the team: run `aimemory doctor`."
_UNCOUNTED = "What waits to be shared could not be counted: run `aimemory doctor`."


@dataclass(frozen=True)
class Status:
    auto: bool
    outgoing: int | None  # None when it could not be counted.
    incoming: int | None
    ignored: str = ""  # Why git leaves the exports out of commits.
    lacks_hook: bool = False
    lacks_default: bool = False
    failure: str = ""  # For people: it may quote a stranger's file.
    hook_manager: str = ""  # Its settings file.

    @property
    def hook_advice(self) -> str:
        advice = _NOT_IN_MANAGER.format(file=self.hook_manager) if self.hook_manager else NO_HOOK
        return advice * self.lacks_hook

    @property
    def obstacles(self) -> list[str]:
        found = (self.ignored, self.hook_advice, NO_DEFAULT * self.lacks_default)
        return [text for text in found if text]

    @property
    def summary(self) -> str:
        out, into = ("?" if n is None else f"{n:,}" for n in (self.outgoing, self.incoming))
        return f"{'automatic' if self.auto else 'manual'}; {out} to go out, {into} to come in"


def status(workspace: Workspace) -> Status:
    config = workspace.config
    folder, in_git = ExportFolder(config, config.project), bool(git.git_dir(config.workspace))
    auto = config.auto_sync and in_git
    try:
        going = outgoing.count(workspace, folder)
        return Status(
            auto,
            going,
            pending_imports.count(workspace, folder),
            tracking.why_untracked(folder) if auto or going or folder.path.exists() else "",
            lacks_hook=auto and not git_hook.is_installed(config.workspace),
            lacks_default=auto and not workspace.refs.now().default,
            hook_manager=git_hook.managed_in(config.workspace),
        )
    except (AIMemoryError, OSError) as error:
        return Status(auto, None, None, failure=str(error))


def applies(workspace: Workspace, actor: Actor) -> bool:
    """A store outside git has nobody to share with, and a team server shares it already."""
    config = workspace.config
    in_git = git.git_dir(config.workspace) and not (config.on_s3 or workspace.is_users_own)
    return bool(in_git) and not actor.remote and actor.may_use(config.project)


def notices(workspace: Workspace, actor: Actor, project: str | None = None) -> list[str]:
    """For a briefing or a checkpoint: what waits to come in, then to go out. It never raises."""
    if actor.remote:
        return []
    lines = [pending_imports.notice(workspace, actor, project)]
    try:
        is_own = not project or validation.project(project) == workspace.config.project
        if is_own and not actor.owner and applies(workspace, actor):
            found = status(workspace)
            # A damaged file stops both counts, and the first line has said so.
            lines.append(_UNCOUNTED * (not lines[0]) if found.failure else _outgoing_line(found))
    except Exception as error:  # A briefing is worth more than this line.
        logger.warning("Could not count what waits to be shared: %r", error)
        lines.append(_UNCOUNTED)
    return list(filter(None, lines))


def _outgoing_line(found: Status) -> str:
    # The rule that ignores them is the repository's text, so a command shows it.
    parts = [_IGNORED * bool(found.ignored), found.hook_advice]
    if found.outgoing:
        what = "1 memory is" if found.outgoing == 1 else f"{found.outgoing:,} memories are"
        how = "that happens at the next commit" if found.auto else "run `aimemory sync --apply`"
        parts.insert(0, f"{what} not shared yet" + ("." if any(parts) else f": {how}."))
    return " ".join(filter(None, (*parts, NO_DEFAULT * found.lacks_default)))
