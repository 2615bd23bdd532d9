"""Which learned rules an assistant has already, because it loads their file by itself."""

import re
from functools import cache

from memories.learning.lesson import RULE, is_edited, origin_of
from memories.runtime.workspace import Workspace
from memories.types import Actor

# Only what a client loads with its default settings is listed: a rule given twice costs a few
# tokens, but one that is never given is lost.
_LOADS = {
    "claude": re.compile(r"(?:.*/)?CLAUDE\.md|\.claude/rules/.+"),
    "codex": re.compile(r"AGENTS\.md"),
    "cursor": re.compile(r"(?:.*/)?AGENTS\.md|CLAUDE\.md|\.cursorrules"),
    "gemini": re.compile(r"GEMINI\.md"),
    "opencode": re.compile(r"AGENTS\.md"),
    "vscode": re.compile(r"AGENTS\.md|\.github/copilot-instructions\.md"),
}
# These load only if their frontmatter says to which files they apply.
_LOADS_IF_SCOPED = {
    "cursor": re.compile(r"(?:.*/)?\.cursor/rules/.+\.mdc"),
    "vscode": re.compile(r"\.github/instructions/.+"),
}
_SCOPED = re.compile(
    r"(?im)^alwaysApply: *true|^(?:applyTo|globs):\s*+(?:- )?[\[\"' ]*(?!\w+:)[\w*.{/]"
)


def loaded_by(workspace: Workspace, actor: Actor, client: str) -> frozenset[str]:
    """The ids of those memories. One that a person has edited says more than its file."""
    if client not in _LOADS:
        return frozenset()
    project = workspace.default_project(actor)
    with workspace.catalog() as catalog:
        rules = list(catalog.newest(lambda g: (g.project, g.type) == (project, "convention")))

    @cache
    def loads(path: str) -> bool:
        file, scoped = workspace.config.workspace / path, _LOADS_IF_SCOPED.get(client)
        if _LOADS[client].fullmatch(path) and actor.remote:
            return True  # A team server may have no checkout, and its caller has the file.
        if scoped and scoped.fullmatch(path) and ".." not in path and file.is_file():
            return bool(_SCOPED.search(file.read_text(encoding="utf-8", errors="replace")))
        return bool(_LOADS[client].fullmatch(path)) and file.is_file()

    origins = ((memory, *origin_of(memory)) for memory in rules)
    loaded = (m for m, kind, places in origins if kind == RULE and any(map(loads, places)))
    return frozenset(memory.id for memory in loaded if not is_edited(memory))
