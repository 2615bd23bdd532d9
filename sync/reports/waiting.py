"""Sync's look before each request. With nothing new, it builds no file format and runs no git."""

from memories.errors import Notice
from memories.files import stamp_of
from memories.runtime.workspace import Workspace


def look(workspace: Workspace) -> list[Notice]:
    """Migrate what older formats left, and name a step that waits."""
    config = workspace.config
    has_exports = (config.memory_path / "exports").is_dir()
    if config.memory_prefix:
        _split_branch_versions(workspace)
    if not (config.memory_prefix and config.auto_sync):
        return _pulled(workspace) if has_exports else []
    if has_exports:
        _import_into_fresh_clone(workspace)
    if not (count := without_file(workspace)):
        return []
    what = "1 shared memory has" if count == 1 else f"{count:,} shared memories have"
    advice = "run `aimemory init` to write them, and commit."
    return [Notice(f"{what} no file yet:", advice, "without_file")]


def without_file(workspace: Workspace) -> int:
    with workspace.store.catalog() as stored:
        return len(stored.without_file.get(workspace.config.project, ()))


def _split_branch_versions(workspace: Workspace) -> None:
    with workspace.store.catalog() as stored:
        projects = {m.head.project for each in stored.on_branches.values() for m in each.values()}
    if projects and workspace.config.project in projects:
        from sync.operations import upgrading

        upgrading.split_branch_versions(workspace)


def _import_into_fresh_clone(workspace: Workspace) -> None:
    config, cache = workspace.config, workspace.store.cache
    if without_file(workspace) or (config.settings.requires and workspace.served.folder.entries):
        return
    with workspace.store.catalog() as stored:
        now = (workspace.served.default_branch.now().tips, stored.identity)
    if cache.get(("imported", config.memory_path)) != now:
        from sync.operations import upgrading

        upgrading.import_default_branch(workspace)
        cache["imported", config.memory_path] = now


def _pulled(workspace: Workspace) -> list[Notice]:
    """Git replaces a file by making a new one, which its folder's time shows."""
    from sync.files.folder import ExportFolder
    from sync.reports import pending_imports

    folder = ExportFolder(workspace.config)
    key = ("nothing waits", folder.path)
    with workspace.store.catalog() as stored:
        now = (stamp_of((folder.path, folder.journal_path)), stored.identity)
    if workspace.store.cache.get(key) == now:
        return []
    line = pending_imports.notice(workspace, workspace.local_actor())
    workspace.store.cache[key] = None if line else now
    return [Notice(line, code="not_imported")] if line else []
