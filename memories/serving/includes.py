"""Which other checkouts are recalled here. A pull request that is only looked at adds none."""

from pathlib import Path

from memories import git
from memories.config import REPOSITORY_FILE, Config
from memories.errors import Misconfigured
from memories.runtime.workspace import Workspace
from memories.sharing import commits


def checkout_of(workspace: Workspace, named: str) -> Path:
    config = workspace.config
    key = ("include", named, config.workspace)
    if key not in workspace.store.cache and not _is_ours(workspace, named):
        raise Misconfigured("Only this branch names it. It counts once that has been merged.")
    workspace.store.cache[key] = True
    # Merely resolving another machine's share would send it this user's Windows login.
    if named.replace("\\", "/").startswith("//"):
        raise Misconfigured("It is on another machine. Clone it, and name the clone.")
    path = Path(named.replace("\\", "/"))
    in_home = path.parts[:1] == ("~",)
    checkout = (config.main_checkout / (path.expanduser() if in_home else path)).resolve()
    if not checkout.is_dir():
        raise Misconfigured("There is no such folder. Clone it there, or correct .aimemory.toml.")
    ours = (config.workspace, config.main_checkout)
    # A pull request can add files and an include that names them, but it cannot add a `.git`.
    is_planted = any(map(checkout.is_relative_to, ours)) and not (checkout / ".git").exists()
    if checkout in ours or is_planted:
        raise Misconfigured("It is part of this repository. Name another checkout.")
    return checkout


def _is_ours(workspace: Workspace, named: str) -> bool:
    """Whether the default branch names it, or a person here did: by an edit or by a commit."""
    config, root = workspace.config, workspace.config.workspace
    if not git.git_dir(root) or not _is_named_in(config, "HEAD", named):
        return True
    if any(_is_named_in(config, tip, named) for tip in workspace.served.default_branch.now().tips):
        return True
    made_here = git.text(root, "log", "--walk-reflogs", "--format=%H", "--grep-reflog=^commit")
    changing = git.text(root, "rev-list", "HEAD", "--", REPOSITORY_FILE).split()
    return any(
        _is_named_in(config, commit, named) and not _is_named_in(config, f"{commit}^", named)
        for commit in set(changing).intersection(made_here.split())
    )


def _is_named_in(config: Config, commit: str, named: str) -> bool:
    found = commits.settings_in(config, f"{commit}:{REPOSITORY_FILE}")
    return any(include.path == named for settings in found for include in settings.include)
