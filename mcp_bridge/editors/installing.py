"""All that `init` writes in a repository."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.documents import Document, Outcome, left_alone
from mcp_bridge.editors.hooks import copy_to_personal_file, has_hooks, install_hook, install_plugin
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch
from mcp_bridge.editors.registration import (
    is_registered,
    register,
    register_remote,
    registered_launch,
    team_server,
)
from mcp_bridge.editors.remote import Remote
from mcp_bridge.editors.texts import install_texts
from memories.config import REPOSITORY_FILE

_HEADER = "# AI Memory. Commit this file: it gives every clone the same project name.\n"


def install(
    root: Path,
    templates: Path,
    clients: Sequence[str],
    target: Launch | Remote,
    *,
    replace: bool = False,
) -> list[Outcome]:
    """Set up the clients. `replace` overrides the command in entries that are already there."""
    outcomes: list[Outcome] = []
    # In the table's order, since Claude Code's hooks depend on whether VS Code has its own.
    for name in sorted(clients, key=list(CLIENTS).index):
        client = CLIENTS[name]
        if isinstance(target, Remote):
            outcomes += [register_remote(root, file, target) for file in client.servers]
            continue
        outcomes += [register(root, file, target, replace=replace) for file in client.servers]
        if team_server(root, name):  # A hook reads the local store.
            continue
        launch = registered_launch(root, name) or target
        if client.hook:
            outcomes.append(install_hook(root, name, client.hook, launch, replace))
            if client.hook.personal and outcomes[-1].state != "failed":
                outcomes += copy_to_personal_file(root, client.hook)
        if client.plugin:
            outcomes.append(install_plugin(root, templates, name, launch))
    outcomes += install_texts(root, templates, [CLIENTS[name].skills for name in clients])
    return _one_per_file(outcomes)


def clients_set_up(root: Path) -> list[str]:
    """Those that have our hooks, or our server in a file that no other client reads."""
    return [
        name
        for name, client in CLIENTS.items()
        if has_hooks(root, name) or (client.plugin and is_registered(root, name))
    ]


def record_project(root: Path, project: str, *, replace: bool) -> Outcome:
    try:
        document = Document(root, REPOSITORY_FILE)
        document.text = document.text or _HEADER
        if replace or document.get(("project",)) is None:
            document.put(("project",), project)
        return Outcome(REPOSITORY_FILE, document.save())
    except Unreadable as error:
        return left_alone(REPOSITORY_FILE, error, ("project",), project)


def _one_per_file(outcomes: Iterable[Outcome]) -> list[Outcome]:
    """Clients share files, so report each file once: its first change, and every failure."""
    by_file: dict[tuple[str, str], Outcome] = {}
    for outcome in outcomes:
        key = (outcome.path, outcome.entry)
        earlier = by_file[key].state if key in by_file else "unchanged"
        if earlier == "unchanged" or (earlier == "kept" and outcome.state == "updated"):
            by_file[key] = outcome
    return list(by_file.values())
