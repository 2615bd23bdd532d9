"""What `init` does whatever the client: the settings, the memory files and AGENTS.md's block."""

from collections.abc import Iterator
from pathlib import Path

from mcp_bridge.editors.documents import Document, Outcome, edit
from mcp_bridge.editors.jsonc import Unreadable
from memories import git
from memories.config import REPOSITORY_FILE, Config
from memories.errors import AIMemoryError
from memories.learning import bookmarks
from memories.learning.bookmarks import DEFAULT_COMMITS, Options
from memories.runtime.workspace import Workspace
from sync.operations import upgrading

AGENTS_FILE = "AGENTS.md"
_REQUIRES = "2.0"
_HEADER = "# AI Memory. Commit this file: it gives every clone the same project name.\n"
_OUR_KEYS = {"project", "requires", "sync", "review", "learn"}
# The blank lines at both ends are where Prettier would put them.
_BLOCK = """
## Team memory

The team's decisions, conventions and past fixes are in `{folder}/`, one Markdown file each.
Use the aimemory tools if you have them. Otherwise search that folder before you decide or debug.
To add one, write a file there with `type: decision` (or convention, pattern, bugfix, config) and
`status: proposed` as YAML front matter, then a `# Title` and the text. Commit it with your change.
"""


def record_settings(
    root: Path, project: str, *, replace: bool, on_merge: bool = False, auto: bool | None = None
) -> Outcome:
    def record(document: Document) -> None:
        document.text = document.text or _HEADER
        if replace or document.get(("project",)) is None:
            document.put(("project",), project)
        if document.get(("requires",)) is None:
            document.put(("requires",), _REQUIRES)
        if on_merge:
            document.put(("review", "on_merge"), True)
        if auto is not None:
            document.put(("sync", "auto"), auto)

    return edit(root, REPOSITORY_FILE, record)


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
        document.save()
    except Unreadable as error:
        return f"{REPOSITORY_FILE} was not changed ({error}), so other clones will not follow."
    return f"Commit {REPOSITORY_FILE}, and every clone follows." if document.changed else ""


def remove_settings(document: Document) -> str:
    project = document.get(("project",))
    if document.text.startswith(_HEADER) and set(document.get(())) <= _OUR_KEYS:
        document.text = ""
        return f"`init --project {project}` finds its memories again."
    document.remove(("requires",))
    return "The rest stays, since it has settings of yours."


def set_up_sharing(workspace: Workspace) -> Iterator[Outcome]:
    """Gives the memories their files, and takes our lines out of git's hook."""
    config = workspace.config
    if config.settings.learn.auto is None and bookmarks.is_learning(config):
        record_learning(config.workspace, bookmarks.options(config))  # It was this clone's alone.
    folder, hook = config.memory_prefix, "pre-commit hook"
    try:
        if count := upgrading.write_files(workspace, workspace.local_actor()):
            yield Outcome(folder, "created", f"Memory files written: {count:,}. Commit them.")
    except AIMemoryError as error:
        yield Outcome(folder, "failed", f"The memories could not all be given files. {error}")
    try:
        if upgrading.remove_git_hook(config.workspace, apply=True):
            told = "Our lines are gone: commit memory files as you commit any other."
            yield Outcome(hook, "updated", told)
    except (git.GitError, OSError) as error:
        yield Outcome(hook, "failed", f"Our lines could not be removed. {error}")


def point_to_memories(config: Config) -> list[Outcome]:
    """Tells an assistant with no tool where the files are, for as long as there are files."""
    try:
        document = Document(config.workspace, AGENTS_FILE)
        if config.auto_sync and config.memory_path.is_relative_to(config.workspace):
            folder = config.memory_path.relative_to(config.workspace).as_posix()
            document.put_block(_BLOCK.format(folder=folder))
        else:
            document.remove_block()
        return [document.save()] if document.changed else []
    except Unreadable as error:
        return [Outcome(AGENTS_FILE, "kept", f"It does not name the memories, because {error}.")]
