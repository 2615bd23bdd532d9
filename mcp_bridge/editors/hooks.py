"""The entries, or the plugin, that make a client run `aimemory hook`."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any

from mcp_bridge.editors import jsonc
from mcp_bridge.editors.clients import CLIENTS, Hook, HookFile
from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch, parse_launch
from mcp_bridge.editors.registration import should_replace
from mcp_bridge.hooks.replies import context_reply
from memories.errors import InvalidInput

# Release 1.0.0 wrote `briefing --hook CLIENT`, at a session's start alone.
_OURS = re.compile(r" hook \w+ --client \w+| briefing( .*)? --hook\b")
_AS_WRITTEN = re.compile(r"(.+?) (?:(?:--needs-1\.1 )?hook \w+ --client|briefing --hook) \w+")
_PLUGIN_MARK = "// `aimemory init` rewrites this file."


def install_hook(root: Path, client: str, file: HookFile, launch: Launch, replace: bool) -> Outcome:
    """Adds the missing hooks and upgrades ours. A line that the user has extended stays."""
    program = launch.from_any_folder.line()
    try:
        document = Document(root, file.name)
        if file.versioned and document.get(("version",)) is None:
            document.put(("version",), 1)
        for hook in file.hooks:
            event = ("hooks", hook.event)
            ours = next(_our_commands(document.get(event), event), None)
            if ours and not replace:
                if not (written := _AS_WRITTEN.fullmatch(document.get(ours))):
                    continue
                program = _kept_program(written[1], launch, root)
            _put(document, file, hook, _line(program, hook, client))
        return Outcome(file.name, document.save())
    except Unreadable as error:
        entries = {h.event: [file.entry(_line(program, h, client), h)] for h in file.hooks}
        return left_alone(file.name, error, ("hooks",), entries)


def copy_to_personal_file(root: Path, file: HookFile) -> list[Outcome]:
    """The lines are the same, so a client that reads both files runs each once."""
    personal = PurePosixPath(file.personal)
    try:
        shared, copy = Document(root, file.name), Document(root, file.personal)
        ignored = Document(root, str(personal.with_name(".gitignore")))
        if personal.name not in ignored.text.splitlines():
            ignored.text = f"{ignored.text.rstrip()}\n{personal.name}\n".lstrip()
        for hook in file.hooks:
            event = ("hooks", hook.event)
            for path in islice(_our_commands(shared.get(event), event), 1):
                _put(copy, file, hook, shared.get(path))
        return [Outcome(document.name, document.save()) for document in (ignored, copy)]
    except Unreadable as error:
        detail = f"Left alone: {error}. Correct it and run `init` again."
        return [Outcome(file.personal, "failed", detail)]


def install_plugin(root: Path, templates: Path, client: str, launch: Launch) -> Outcome:
    name = CLIENTS[client].plugin
    template = (templates / "plugins" / f"{client}.js").read_text(encoding="utf-8")
    try:
        document = Document(root, name)
        if document.exists and not document.text.startswith(_PLUGIN_MARK):
            return Outcome(name, "kept", "It has your edits. Delete it to get the current version.")
        document.text = template.replace('["aimemory"]', json.dumps(launch.from_any_folder.words))
        return Outcome(name, document.save())
    except Unreadable as error:
        return Outcome(name, "failed", f"Left alone: {error}. Correct it and run `init` again.")


def has_hooks(root: Path, client: str) -> bool:
    return bool(installed_events(root, client))


def installed_events(root: Path, client: str) -> set[str]:
    """The client's events that run a hook of ours. A plugin counts as one."""
    file, plugin = CLIENTS[client].hook, CLIENTS[client].plugin
    if file is None:
        return {"plugin"} if (root / plugin).is_file() else set()
    try:
        listed = Document(root, file.name).get(("hooks",))
    except Unreadable:
        return set()
    events = listed if isinstance(listed, dict) else {}
    return {event for event, hooks in events.items() if any(_our_commands(hooks, (event,)))}


def hook_output(client: str, text: str) -> str:
    """What `briefing --hook CLIENT` prints."""
    takes_json = client in ("vscode", "claude", "gemini", "cursor")
    return context_reply(client, "SessionStart", text) if takes_json else text


def _line(program: str, hook: Hook, client: str) -> str:
    # A teammate's 1.0.0 exits 2 on an unknown command, which blocks the prompt. On an unknown
    # flag it exits 1, and its message shows the flag.
    return f"{program} --needs-1.1 hook {hook.moment} --client {client}"


def _put(document: Document, file: HookFile, hook: Hook, line: str) -> None:
    event = ("hooks", hook.event)
    listed = document.get(event)
    if ours := next(_our_commands(listed, event), None):
        document.put(ours, line)
    else:
        index = len(listed) if isinstance(listed, list) else 0
        document.put((*event, index), file.entry(line, hook))


def _our_commands(hooks: Any, path: jsonc.Path) -> Iterator[jsonc.Path]:
    for index, hook in enumerate(hooks if isinstance(hooks, list) else []):
        if isinstance(hook, dict):
            command = hook.get("command")
            if isinstance(command, str) and _OURS.search(command):
                yield (*path, index, "command")
            yield from _our_commands(hook.get("hooks"), (*path, index, "hooks"))


def _kept_program(written: str, launch: Launch, root: Path) -> str:
    """The start of an existing line, unless it is broken or only works in the root."""
    try:
        present = parse_launch(written)
    except InvalidInput:
        return written
    if re.search(r"[$=&|]", written) and "-c" not in present.words:
        return written  # The user's own shell syntax cannot be checked.
    if should_replace(list(present.words), launch, root):
        return launch.from_any_folder.line()
    return written if present.from_any_folder == present else present.from_any_folder.line()
