"""Whether each client's hooks are installed and work, and whether it has ever run them."""

import datetime as dt
from collections.abc import Iterator

from aimemory_site.doctor.findings import NOTE, OK, PROBLEM, Finding
from mcp_bridge.editors.clients import CLIENTS, SETTINGS
from mcp_bridge.editors.hook_check import check_hook
from mcp_bridge.editors.hooks import installed_hooks
from mcp_bridge.editors.installing import clients_set_up
from mcp_bridge.editors.launch import find_launch
from mcp_bridge.editors.registration import entry_variables
from mcp_bridge.hooks.conversations import last_run
from memories.config import REPOSITORY_FILE, Config
from memories.errors import Unavailable


def findings(config: Config) -> list[Finding]:
    clients = clients_set_up(config.workspace)
    found = [finding for client in clients for finding in _of_client(config, client)]
    found += _tried(config, [name for name in clients if CLIENTS[name].hook])
    if off := ", ".join(sorted(config.hooks_off)):
        found.append(Finding(OK, f"Hooks switched off in {REPOSITORY_FILE}: {off}."))
    return found


def _tried(config: Config, clients: list[str]) -> Iterator[Finding]:
    root = config.workspace
    try:
        if tried := next(
            (name for name in clients if check_hook(root, name, find_launch(root))), ""
        ):
            yield Finding(OK, f"A hook of {tried} works in this system's shell.")
        elif clients:
            yield Finding(NOTE, "No hook was tried, since they name another command.")
    except Unavailable as error:
        yield Finding(PROBLEM, str(error), "Install it there, or run `init` with --command.")


def _of_client(config: Config, name: str) -> Iterator[Finding]:
    root, client = config.workspace, CLIENTS[name]
    wanted = {hook.event for hook in client.hook.hooks} if client.hook else set()
    present = installed_hooks(root, client.hook.name) if client.hook else {}
    fix = f"Run `aimemory init --client {name}`."
    if any("exit 0" not in entry["command"] for entry in present.values()):
        yield Finding(NOTE, f"A hook of {name} fails wherever its command is missing.", fix)
    if client.hook and client.hook.personal and not installed_hooks(root, client.hook.personal):
        yield Finding(
            NOTE, f"In this clone, {name} has no hooks when it starts in a subfolder.", fix
        )
    if missing := ", ".join(sorted(wanted - set(present))):
        yield Finding(NOTE, f"{name} lacks some hooks: {missing}.", fix)
    elif ran_at := last_run(config, name):
        when = dt.datetime.fromtimestamp(ran_at, dt.UTC).astimezone()
        yield Finding(OK, f"A hook of {name} last ran at {when:%Y-%m-%d %H:%M}.")
    else:
        yield Finding(NOTE, f"No hook of {name} has run here yet.", client.next_step)
    if hidden := ", ".join(sorted(set(entry_variables(root, name)) & set(SETTINGS))):
        yield Finding(
            NOTE,
            f"The server's entry for {name} sets {hidden}, which its hooks do not see.",
            "Set the same where the editor starts, or the hooks may read another store.",
        )
