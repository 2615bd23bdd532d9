"""Start hooks: the entry that makes a client run `briefing`, and the output that it expects."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp_bridge.editors import jsonc
from mcp_bridge.editors.clients import HookFile
from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch, parse_launch
from mcp_bridge.editors.registration import should_replace
from memories.errors import InvalidInput


def install_hook(root: Path, client: str, file: HookFile, launch: Launch, replace: bool) -> Outcome:
    line, event = launch.line("briefing", "--hook", client), ("hooks", file.event)
    try:
        document = Document(root, file.name)
        if file.versioned and document.get(("version",)) is None:
            document.put(("version",), 1)
        listed = document.get(event)
        ours = next(_briefing_hooks(listed, event), None)
        if ours is None:
            index = len(listed) if isinstance(listed, list) else 0
            document.put((*event, index), file.entry(line))
        elif replace or _is_broken(document.get(ours), launch, root):
            document.put(ours, line)
        return Outcome(file.name, document.save())
    except Unreadable as error:
        return left_alone(file.name, error, (*event, 0), file.entry(line))


def _briefing_hooks(hooks: Any, path: jsonc.Path) -> Iterator[jsonc.Path]:
    for index, hook in enumerate(hooks if isinstance(hooks, list) else []):
        if isinstance(hook, dict):
            command = hook.get("command")
            if isinstance(command, str) and " briefing " in command and " --hook" in command:
                yield (*path, index, "command")
            yield from _briefing_hooks(hook.get("hooks"), (*path, index, "hooks"))


def _is_broken(line: str, launch: Launch, root: Path) -> bool:
    try:
        return "$" not in line and should_replace(list(parse_launch(line).words), launch, root)
    except InvalidInput:
        return False  # The line has the user's own shell syntax, so it is left alone.


def hook_output(client: str, text: str) -> str:
    """The briefing as `client` takes it. JSON is ASCII, so no console's encoding can garble it."""
    nested = {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}
    shapes: dict[str, dict[str, Any]] = {
        "vscode": nested | {"additionalContext": text},  # Copilot reads the top-level key.
        "claude": nested,
        "gemini": nested,
        "cursor": {"additional_context": text},
    }
    return json.dumps(shapes[client]) if client in shapes else text
