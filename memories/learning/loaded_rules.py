"""Which learned rules an assistant has already, because it loads their file by itself."""

import re

from memories.learning.lesson import RULE, is_edited, origin_of
from memories.runtime.workspace import Workspace

# Only what a client loads with its default settings is listed: a rule given twice costs a few
# tokens, but one that is never given is lost.
_LOADS = {
    "claude": re.compile(r"(?:.*/)?CLAUDE\.md|\.claude/rules/.+"),
    "codex": re.compile(r"AGENTS\.md"),
    "cursor": re.compile(r"(?:.*/)?AGENTS\.md|CLAUDE\.md|\.cursorrules"),
    "gemini": re.compile(r"GEMINI\.md"),
    "opencode": re.compile(r"AGENTS\.md"),
    "vscode": re.compile(r"AGENTS\.md|\.github/(?:copilot-instructions\.md|instructions/.+)"),
}
_CURSOR_RULE = re.compile(r"(?:.*/)?\.cursor/rules/.+\.mdc")
_ALWAYS = re.compile(rb"(?im)^alwaysApply: *true")


def loaded_by(workspace: Workspace, client: str) -> frozenset[str]:
    """The ids of those memories. One that a person has edited says more than its file."""
    if client not in _LOADS:
        return frozenset()
    project = workspace.config.project
    with workspace.store.catalog() as catalog:
        conventions = list(catalog.newest(lambda g: (g.project, g.type) == (project, "convention")))
    verdicts: dict[tuple[str, bool], bool] = {}
    found = set()
    for memory in conventions:
        kind, places = origin_of(memory)
        for place in places if kind == RULE else ():
            key = place, bool(memory.head.applies_to)
            if key not in verdicts:
                verdicts[key] = _loads(workspace, client, *key)
            if verdicts[key] and not is_edited(memory):
                found.add(memory.id)
    return frozenset(found)


def _loads(workspace: Workspace, client: str, path: str, has_globs: bool) -> bool:
    file = workspace.config.workspace / path
    if client == "cursor" and _CURSOR_RULE.fullmatch(path) and ".." not in path and file.is_file():
        return has_globs or bool(_ALWAYS.search(file.read_bytes()))
    return bool(_LOADS[client].fullmatch(path)) and file.is_file()
