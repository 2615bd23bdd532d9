"""All that `init` writes in a repository."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mcp_bridge.editors.clients import CLIENTS, DEFAULT_CLIENT
from mcp_bridge.editors.documents import Outcome
from mcp_bridge.editors.hooks import copy_to_personal_file, has_hooks, install_hook, install_plugin
from mcp_bridge.editors.launch import Launch
from mcp_bridge.editors.registration import (
    is_registered,
    register,
    register_remote,
    registered_launch,
)
from mcp_bridge.editors.remote import Remote
from mcp_bridge.editors.texts import install_texts


def install(
    root: Path,
    templates: Path,
    clients: Sequence[str],
    target: Launch,
    *,
    remote: Remote | None = None,
    replace: bool = False,
) -> list[Outcome]:
    """Set up the clients. `replace` overrides the command in entries that are already there."""
    outcomes: list[Outcome] = []
    # In the table's order, since Claude Code's hooks depend on whether VS Code has its own.
    for name in sorted(clients, key=list(CLIENTS).index):
        client = CLIENTS[name]
        for file in client.servers:
            if remote:
                outcomes.append(register_remote(root, file, remote))
                continue
            outcome = register(root, file, target, replace=replace)
            if not (file.team_only and outcome.state == "unchanged"):
                outcomes.append(outcome)
        launch = registered_launch(root, name) or target
        if client.hook:
            outcomes.append(install_hook(root, name, client.hook, launch, replace))
            if client.hook.personal and outcomes[-1].state != "failed":
                outcomes += copy_to_personal_file(root, client.hook)
        if client.plugin:
            follows_entry = replace or launch is not target
            outcomes.append(install_plugin(root, templates, name, launch, follows_entry))
    outcomes += install_texts(root, templates, clients)
    return _one_per_file(outcomes)


def clients_set_up(root: Path) -> list[str]:
    """Those that have our hooks, or our server in a file that no other client reads."""
    return [name for name in CLIENTS if has_hooks(root, name) or is_registered(root, name)]


def default_clients(root: Path) -> list[str]:
    """Those set up already, or else those whose files the repository has, or else VS Code."""
    used = [n for n, client in CLIENTS.items() if any((root / s).exists() for s in client.signs)]
    return clients_set_up(root) or used or [DEFAULT_CLIENT]


def _one_per_file(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Clients share files, so report each file once: its first change, and every failure."""
    by_file: dict[tuple[str, str], Outcome] = {}
    for outcome in outcomes:
        key = (outcome.path, outcome.entry)
        earlier = by_file[key].state if key in by_file else "unchanged"
        if earlier == "unchanged" or (earlier == "kept" and outcome.state == "updated"):
            by_file[key] = outcome
    return list(by_file.values())
