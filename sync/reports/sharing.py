"""What has yet to reach the team or to come from it, and what keeps it waiting."""

import logging
from dataclasses import dataclass, field

from memories import git
from memories.errors import AIMemoryError, Notice
from memories.files import stamp_of
from memories.rules import validation
from memories.runtime.workspace import Workspace
from memories.sharing import commits
from memories.types import Actor, Memory

logger = logging.getLogger(__name__)

_UNCOUNTED = "What waits to be shared could not be counted: run `aimemory doctor`."
_OUTSIDE = (
    "MEMORY_PATH is not inside this git checkout, so memories get no files: "
    "name a folder of the repository, or set `auto = false` under [sync]."
)


@dataclass(frozen=True)
class Status:
    auto: bool
    outgoing: int | None  # Uncommitted files, or memories to export. None if it is not known.
    incoming: int | None = 0  # Changes in snapshots and journals that are not imported.
    obstacles: list[str] = field(default_factory=list)  # Each is "problem: fix".
    erased: list[Memory] = field(default_factory=list)  # By a teammate, and not yet here.
    failure: str = ""  # For people: it may quote a stranger's file.

    @property
    def summary(self) -> str:
        out, into = ("?" if n is None else f"{n:,}" for n in (self.outgoing, self.incoming))
        if not self.auto:
            return f"manual; {out} to go out, {into} to come in"
        exports = f", {into} to come in from exports" if self.incoming != 0 else ""
        return f"as files; {out} not committed{exports}"


def applies(workspace: Workspace, actor: Actor) -> bool:
    """Whether this store is shared through git, in a project that the actor may use."""
    config = workspace.config
    in_git = git.git_dir(config.workspace) and not (config.on_s3 or workspace.is_users_own)
    return bool(in_git) and not actor.remote and actor.may_use(config.project)


def status(workspace: Workspace, *, with_incoming: bool = True) -> Status:
    config = workspace.config
    auto = bool(config.auto_sync and config.memory_prefix)
    try:
        has_exports = (config.memory_path / "exports").is_dir()
        incoming = _incoming(workspace) if with_incoming and has_exports else 0
        obstacles = [_OUTSIDE] if config.auto_sync and not auto else []
        if auto:
            files = commits.uncommitted(config)
            outgoing = len(files.paths)
            sample = next(iter(files.ignored), f"{config.memory_prefix}any-memory.md")
        else:
            outgoing = _to_export(workspace) if has_exports else without_file(workspace)
            sample = f"{config.memory_prefix}exports/any/any.json"
        if auto or outgoing:
            obstacles += why_ignored(workspace, sample)
        with workspace.catalog(), workspace.store.catalog() as stored:
            erased = stored.erased_elsewhere(workspace.served.default.erased)
        return Status(auto, outgoing, incoming, obstacles, erased)
    except (AIMemoryError, OSError) as error:
        return Status(auto, None, None, failure=str(error))


def _incoming(workspace: Workspace) -> int:
    from sync.reports import pending_imports  # Building the file formats is slow.

    return pending_imports.count(workspace)


def _to_export(workspace: Workspace) -> int:
    from sync.operations import exporting

    return exporting.count(workspace)


def why_ignored(workspace: Workspace, path: str) -> list[str]:
    if not workspace.config.memory_prefix:
        return []
    asked = ("check-ignore", "--no-index", "--stdin", "-vz")
    found = git.ask(workspace.config.workspace, *asked, stdin=f"{path}\0".encode(), no=(1,))
    if not found:
        return []
    source, line, pattern, *_ = found.decode(errors="replace").split("\0")
    if pattern.startswith("!"):
        return []
    folder = workspace.config.memory_prefix
    return [f"Git ignores files in {folder}, so they reach nobody: change line {line} of {source}."]


def erase_advice(memories: list[Memory]) -> str:
    commands = ", ".join(f"`aimemory erase_memory {m.file_name} --apply`" for m in memories[:3])
    what = "a memory" if len(memories) == 1 else f"{len(memories)} memories"
    return f"A teammate erased {what} whose text this machine still holds: run {commands}."


def notices(workspace: Workspace, actor: Actor, project: str | None = None) -> list[str]:
    """For a briefing or a checkpoint: what waits to come in, then to go out. It never raises."""
    if actor.remote:
        return []
    lines: list[str] = []
    try:
        config = workspace.config
        is_own = not project or validation.project(project) == config.project
        if (config.memory_path / "exports").is_dir() and not (is_own and config.auto_sync):
            from sync.reports import pending_imports

            lines += filter(None, [pending_imports.notice(workspace, actor, project)])
        if is_own and not actor.owner and applies(workspace, actor):
            found = status(workspace, with_incoming=False)
            # A damaged file stops both counts, and the first line has said so.
            lines += [_UNCOUNTED] if found.failure and not lines else _lines(found)
    except Exception as error:  # A briefing is worth more than this line.
        logger.warning("Could not count what waits to be shared: %r", error)
        lines.append(_UNCOUNTED)
    return lines


def _lines(found: Status) -> list[str]:
    lines = []
    if found.outgoing and found.auto:
        what = "1 memory file is" if found.outgoing == 1 else f"{found.outgoing:,} memory files are"
        lines.append(f"{what} not committed yet: commit each with its change.")
    elif found.outgoing:
        what = "1 memory is" if found.outgoing == 1 else f"{found.outgoing:,} memories are"
        lines.append(f"{what} not shared yet: run `aimemory sync --apply`.")
    if found.obstacles:  # They quote the repository's text, so a command shows them.
        lines.append("Memories cannot reach the team: `aimemory doctor` says why.")
    if found.erased:
        lines.append(f"Tell the user. {erase_advice(found.erased)}")
    return lines


def look(workspace: Workspace) -> list[Notice]:
    """Before each request: migrate what older formats left, and name a step that waits.

    With nothing new, it builds no file format and runs no git.
    """
    config = workspace.config
    has_exports = (config.memory_path / "exports").is_dir()
    if config.memory_prefix:
        with workspace.store.catalog() as stored:
            projects = {m.head.project for by in stored.on_branches.values() for m in by.values()}
        if projects and config.project in projects:
            from sync.operations import upgrading

            upgrading.split_branch_versions(workspace)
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
