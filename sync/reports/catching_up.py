"""What every read is preceded by. With nothing new, it builds no file format and runs no git."""

from memories.branches.refs import stamp_of
from memories.runtime.workspace import Workspace
from memories.types import Actor
from sync.operations import following


def catch_up(workspace: Workspace, told: Actor | None) -> list[str]:
    """Follow the default branch, and say what is still waiting to come in."""
    state = following.catch_up(workspace)
    if told is None or told.remote:
        return []
    if state.trouble:
        return [state.trouble]
    follows = state.auto and workspace.refs.now().default
    if follows or not (workspace.config.memory_path / "exports").is_dir():
        return []
    return list(filter(None, [_pulled(workspace, told)]))


def _pulled(workspace: Workspace, actor: Actor) -> str:
    """Git replaces a file by making a new one, which its folder's time shows."""
    from sync.files.folder import ExportFolder
    from sync.reports import pending_imports

    folder = ExportFolder(workspace.config, workspace.config.project)
    if not actor.may_use(folder.project):
        return ""
    key = ("nothing waits", folder.path)
    with workspace.store.catalog() as catalog:
        now = (stamp_of(map(str, (folder.path, folder.journal_path))), catalog.identity)
    if workspace.store.cache.get(key) == now:
        return ""
    line = pending_imports.notice(workspace, actor)
    workspace.store.cache[key] = None if line else now
    return line
