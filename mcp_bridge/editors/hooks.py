"""The entries that make a client run `aimemory hook`: writing, finding and trying them."""

import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from mcp_bridge.editors import jsonc, shells
from mcp_bridge.editors.clients import CLIENTS, HOOK_SECONDS, Hook, HookFile
from mcp_bridge.editors.documents import Document
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch, parse_launch
from mcp_bridge.editors.registration import should_replace
from mcp_bridge.hooks.events import TRIAL, notice_reply
from memories.errors import InvalidInput, Unavailable

NOT_INSTALLED = (
    "AI Memory did not start, so its hooks recall and check nothing. To install it: "
    "uv tool install --python 3.14 PATH_OR_GIT_URL, and then aimemory doctor."
)
# Committed files may also have `briefing --hook CLIENT`, or `--needs-1.1` before `hook`.
_OURS = re.compile(r" hook \w+ --client \w+| briefing( .{0,400})? --hook\b")
_AS_WRITTEN = re.compile(r"(.+?) (?:(?:--needs-1\.1 )?hook \w+ --client|briefing --hook) \w+")


def put_hooks(
    document: Document, client: str, file: HookFile, launch: Launch, replace: bool
) -> None:
    """Adds the missing hooks and upgrades ours. A line that the user has extended stays."""
    program: Launch | str = launch.from_any_folder
    beside_copilot = client == "claude" and has_hooks(document.root, "vscode")
    if file.flat and not document.get(()):
        document.put(("version",), 1)
    for hook in file.hooks:
        ours = _our_entry(document, hook.event)
        if ours and not replace:
            call = shells.call_in(document.get((*ours, "command")))
            if not (written := _AS_WRITTEN.fullmatch(call)):
                continue
            program = _kept_program(written[1], launch, document.root)
        matcher = _hidden_from_copilot(hook.matcher) if beside_copilot else hook.matcher
        _put(document, file, hook.event, lines_for(program, hook, client, file), matcher)


def copy_hooks(personal: Document, file: HookFile) -> None:
    """The lines are the same, so Claude Code runs each once when it reads both files."""
    shared = installed_hooks(personal.root, file.name)
    for hook in file.hooks:
        if hook.event in shared:
            lines = {"command": shared[hook.event]["command"]}
            _put(personal, file, hook.event, lines, _hidden_from_copilot(hook.matcher))


def ignore_personal_file(ignored: Document, file: HookFile) -> None:
    if (name := PurePosixPath(file.personal).name) not in ignored.text.splitlines():
        ignored.put_block(name)


def ignore_file_of(file: HookFile) -> str:
    return str(PurePosixPath(file.personal).with_name(".gitignore"))


def remove_hooks(document: Document) -> None:
    for path in reversed(list(_our_entries(document))):
        is_alone = len(document.get(path[:-1])) == 1
        document.remove(path[:3] if is_alone else path)  # With its group, if it has one.
    if document.changed and document.get(()) == {"version": 1}:
        document.remove(("version",))


def has_hooks(root: Path, client: str) -> bool:
    file = CLIENTS[client].hook
    if file is None:
        return (root / CLIENTS[client].plugin).is_file()
    return bool(installed_hooks(root, file.name))


def installed_hooks(root: Path, name: str) -> dict[str, dict[str, Any]]:
    """Our entry in that file for each event that has one."""
    try:
        document = Document(root, name)
        paths = reversed(list(_our_entries(document)))  # Of several, the first counts.
        return {str(path[1]): document.get(path) for path in paths}
    except Unreadable:
        return {}


def _our_entries(document: Document) -> Iterator[jsonc.Path]:
    events = document.get(("hooks",))
    for event, hooks in events.items() if isinstance(events, dict) else ():
        yield from _ours_among(hooks, ("hooks", event))


def _our_entry(document: Document, event: str) -> jsonc.Path | None:
    return next((path for path in _our_entries(document) if path[1] == event), None)


def _ours_among(hooks: Any, path: jsonc.Path) -> Iterator[jsonc.Path]:
    for index, hook in enumerate(hooks if isinstance(hooks, list) else []):
        if isinstance(hook, dict):
            command = hook.get("command")
            if isinstance(command, str) and _OURS.search(command):
                yield (*path, index)
            yield from _ours_among(hook.get("hooks"), (*path, index, "hooks"))


def lines_for(program: Launch | str, hook: Hook, client: str, file: HookFile) -> dict[str, str]:
    """An entry's keys that hold a shell line. A `program` in text is the user's own syntax."""
    arguments = ("hook", hook.moment, "--client", client)
    if isinstance(program, str):
        return {"command": f"{program} {' '.join(arguments)}; exit 0"}
    words = (*program.words, *arguments)
    notice = notice_reply(client, NOT_INSTALLED) if hook.moment == "start" else ""
    if not (notice or file.shows_errors) and (line := shells.plain(words)):
        return {"command": line}
    if not file.powershell_key:
        return {"command": shells.for_both(words, notice)}
    return {
        "command": shells.for_sh(words, notice),
        file.powershell_key: shells.for_powershell(words, notice),
    }


def _hidden_from_copilot(matcher: str) -> str:
    """Copilot runs Claude Code's hooks too. It matches a tool's whole name, which this never is."""
    return f"(?={matcher})" if matcher.startswith("^") else matcher


def _put(
    document: Document, file: HookFile, event: str, lines: dict[str, str], matcher: str
) -> None:
    ours = _our_entry(document, event)
    if ours is None:
        listed = document.get(("hooks", event))
        index = len(listed) if isinstance(listed, list) else 0
        document.put(("hooks", event, index), file.entry(lines, matcher))
        return
    for key, line in lines.items():
        document.put((*ours, key), line)
    if file.powershell_key not in lines:
        document.remove((*ours, file.powershell_key))
    group = ours[:3]
    shared_with_theirs = group != ours and len(document.get(ours[:-1])) > 1
    if matcher and not shared_with_theirs:
        document.put((*group, "matcher"), matcher)


def _kept_program(written: str, launch: Launch, root: Path) -> Launch | str:
    """The start of an existing line, unless it is broken."""
    try:
        present = parse_launch(written)
    except InvalidInput:
        return written
    if re.search(r"[$=&|~]", re.sub(r"'[^']*'|\"[^\"$]*\"", "", written)):
        return written  # The user's own shell syntax cannot be checked.
    kept = launch if should_replace(list(present.words), launch, root) else present
    return kept.from_any_folder


def check_hook(root: Path, client: str, launch: Launch) -> bool:
    """Runs a line as its client would. False if it was not tried; Unavailable if it fails.

    A cloned file can hold any command, so only a line for `launch` or `aimemory` is run.
    """
    if not (file := CLIENTS[client].hook):
        return False
    start = file.hooks[0]
    entry = installed_hooks(root, file.name).get(start.event, {})
    programs = (launch.from_any_folder, Launch(("aimemory",)))
    known = (lines_for(program, start, client, file) for program in programs)
    if not (lines := next((each for each in known if each.items() <= entry.items()), None)):
        return False
    command = ["sh", "-c", lines["command"]]
    if os.name == "nt":
        line = lines.get(file.powershell_key, lines["command"])
        command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", line]
    try:
        done = subprocess.run(
            command,
            input=json.dumps({"hook_event_name": TRIAL}).encode(),
            cwd=root,
            env=os.environ | {"AIMEMORY_RESIDENT": "0"},
            capture_output=True,
            timeout=HOOK_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"{command[0]} did not run a hook ({type(error).__name__}).") from None
    if TRIAL.encode() not in done.stdout:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unavailable(
            f"The start hook in {file.name} does not work in {command[0]}: "
            f"{said.rstrip('.') or 'its command is not found'}."
        )
    return True
