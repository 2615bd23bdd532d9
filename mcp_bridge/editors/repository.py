"""What `init` writes whatever the client: the repository's settings, and a block in AGENTS.md."""

from pathlib import Path

from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.jsonc import Unreadable
from memories.config import REPOSITORY_FILE, Config

AGENTS_FILE = "AGENTS.md"
_REQUIRES = "2.0"
_HEADER = "# AI Memory. Commit this file: it gives every clone the same project name.\n"
_OUR_KEYS = {"project", "requires", "sync", "review"}
# The blank lines at both ends are where Prettier would put them.
_BLOCK = """
## Team memory

The team's decisions, conventions and past fixes are in `{folder}/`, one Markdown file each.
Use the aimemory tools if you have them. Otherwise search that folder before you decide or debug.
To add one, write a file there with `type: decision` (or convention, pattern, bugfix, config) and
`status: proposed` as YAML front matter, then a `# Title` and the text. Commit it with your change.
"""


def record_settings(root: Path, project: str, *, replace: bool, on_merge: bool = False) -> Outcome:
    try:
        document = Document(root, REPOSITORY_FILE)
        document.text = document.text or _HEADER
        if replace or document.get(("project",)) is None:
            document.put(("project",), project)
        if document.get(("requires",)) is None:
            document.put(("requires",), _REQUIRES)
        if on_merge:
            document.put(("review", "on_merge"), True)
        return Outcome(REPOSITORY_FILE, document.save())
    except Unreadable as error:
        return left_alone(REPOSITORY_FILE, error, ("project",), project)


def remove_settings(document: Document) -> str:
    project = document.get(("project",))
    if document.text.startswith(_HEADER) and set(document.get(())) <= _OUR_KEYS:
        document.text = ""
        return f"`init --project {project}` finds its memories again."
    document.remove(("requires",))
    return "The rest stays, since it has settings of yours."


def point_to_memories(config: Config) -> list[Outcome]:
    """Tells an assistant with no tool where the files are, for as long as there are files."""
    try:
        document = Document(config.workspace, AGENTS_FILE)
        if config.auto_sync and config.memory_path.is_relative_to(config.workspace):
            folder = config.memory_path.relative_to(config.workspace).as_posix()
            document.put_block(_BLOCK.format(folder=folder))
        else:
            document.remove_block()
        return [Outcome(AGENTS_FILE, document.save())] if document.changed else []
    except Unreadable as error:
        return [Outcome(AGENTS_FILE, "kept", f"It does not name the memories, because {error}.")]
