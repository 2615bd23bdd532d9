"""Whether each client has the server and its hooks, whether they work, and whether they ran."""

import datetime as dt
import os
from pathlib import Path

from aimemory_site.doctor.findings import Findings, note, ok, problem
from mcp_bridge.editors.clients import CLIENTS, SETTINGS, ServerFile
from mcp_bridge.editors.documents import Document
from mcp_bridge.editors.hook_check import check_hook
from mcp_bridge.editors.hooks import installed_hooks
from mcp_bridge.editors.installing import clients_set_up
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import can_start, find_launch
from mcp_bridge.editors.registration import command_of, entry_variables, url_of
from mcp_bridge.editors.remote import TOKEN_VARIABLE
from mcp_bridge.hooks.conversations import last_run
from memories.config import REPOSITORY_FILE, Config
from memories.errors import Unavailable
from memories.runtime.workspace import Workspace


def check_editors(workspace: Workspace) -> Findings:
    config, root = workspace.config, workspace.config.workspace
    # No problem in itself: it may be in the user's own settings, or this may be a team server.
    absent = note("No editor is set up in this repository.", "Run `aimemory init`.")
    yield from list(registrations(root)) or [absent]
    clients = clients_set_up(root)
    for client in clients:
        yield from _hooks_of(config, client)
    try:
        if tried := next((n for n in clients if check_hook(root, n, find_launch(root))), ""):
            yield ok(f"A hook of {tried} works in this system's shell.")
        elif any(CLIENTS[name].hook for name in clients):
            yield note("No hook was tried, since they name another command.")
    except Unavailable as error:
        yield problem(str(error), "Install it there, or run `init` with --command.")
    if off := ", ".join(sorted(config.hooks_off)):
        yield ok(f"Hooks switched off in {REPOSITORY_FILE}: {off}.")


def registrations(root: Path) -> Findings:
    """One for each settings file that names the server, or cannot be read. No command is run."""
    files: dict[str, tuple[ServerFile, str]] = {}
    for client, described in CLIENTS.items():
        for file in described.servers:
            files.setdefault(file.name_in(root), (file, f"run `aimemory init --client {client}`"))
    for name, (file, again) in files.items():
        try:
            entry = Document(root, name).get(file.place)
        except Unreadable as error:
            yield problem(f"{name}: It cannot be read: {error}.", f"Fix it and {again}.")
            continue
        if entry is None:
            continue
        url, command = url_of(entry, file), command_of(entry)
        if url and TOKEN_VARIABLE in str(entry) and not os.environ.get(TOKEN_VARIABLE):
            told = f"It names a team server, and {TOKEN_VARIABLE} is not set here."
            fix = "Set it where the editor starts, to a token from the server's `create_token`."
            yield problem(f"{name}: {told}", fix)
        elif url or can_start(command, root):
            yield ok(f"Registered in {name}.")
        else:
            told = f"Its command, `{' '.join(command)}`, is not found on this machine."
            yield problem(
                f"{name}: {told}", f"Put that program on the PATH, or {again} with --command."
            )


def _hooks_of(config: Config, name: str) -> Findings:
    root, file = config.workspace, CLIENTS[name].hook
    wanted = {hook.event for hook in file.hooks} if file else set()
    present = installed_hooks(root, file.name) if file else {}
    fix = f"Run `aimemory init --client {name}`."
    if any("exit 0" not in entry["command"] for entry in present.values()):
        yield note(f"A hook of {name} fails wherever its command is missing.", fix)
    if file and file.personal and not installed_hooks(root, file.personal):
        yield note(f"In this clone, {name} has no hooks when it starts in a subfolder.", fix)
    if missing := ", ".join(sorted(wanted - set(present))):
        yield note(f"{name} lacks some hooks: {missing}.", fix)
    elif ran_at := last_run(config, name):
        when = dt.datetime.fromtimestamp(ran_at, dt.UTC).astimezone()
        yield ok(f"A hook of {name} last ran at {when:%Y-%m-%d %H:%M}.")
    else:
        yield note(f"No hook of {name} has run here yet.", CLIENTS[name].next_step)
    if hidden := ", ".join(sorted(set(entry_variables(root, name)) & set(SETTINGS))):
        fix = "Set the same where the editor starts, or the hooks may read another store."
        yield note(f"The server's entry for {name} sets {hidden}, which its hooks do not see.", fix)
