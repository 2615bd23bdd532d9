"""The files that `init` writes for each client, and how `uninstall` changes them back."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcp_bridge.editors import hooks, registration, repository
from mcp_bridge.editors.clients import CLIENTS, DEFAULT_CLIENT, SERVER_NAME
from mcp_bridge.editors.documents import Document, Outcome, edit
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch
from mcp_bridge.editors.remote import Remote
from memories.config import REPOSITORY_FILE

_Removal = Callable[[Document], str | None]  # It returns a remark about what stays, if it has one.
# A repository may still have it. It doubles the skill, and leaves the chat in another agent.
PROMPT_FILE = ".github/prompts/session-start.prompt.md"
# An agent or a skill is ours until it is edited. Its seal is a checksum inside the file, so
# teammates get it and no list of versions is needed.
_SEAL = re.compile(r"\n<!-- aimemory kit [0-9a-f]{12}: .* -->\n?\Z")
_PLUGIN_MARK = "// `aimemory init` rewrites this file."
_PLUGIN_COMMAND = re.compile(r"ARGUMENTS\] = (\[.*\])")
_EDITED = "It has your edits."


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
    done: list[Outcome] = []
    # In the table's order, since Claude Code's hooks depend on whether VS Code has its own.
    for client in sorted(clients, key=list(CLIENTS).index):
        for file in CLIENTS[client].servers:
            name = file.name_in(root)
            if remote:
                outcome = edit(root, name, registration.register_remote, file, remote)
            else:
                outcome = edit(root, name, registration.register, file, target, replace)
            if remote or not file.team_only or outcome.state != "unchanged":
                done.append(outcome)
        registered = registration.registered_launch(root, client)
        follows_entry = replace or bool(registered and CLIENTS[client].plugin)
        done += install_hooks(root, templates, client, registered or target, follows_entry)
    for name, template in templates_for(templates, clients).items():
        done.append(edit(root, name, put_text, template))
    if (prompt := edit(root, PROMPT_FILE, remove_text)).state == "removed":
        done.append(prompt)
    return _one_per_file(done)


def install_hooks(
    root: Path, templates: Path, client: str, launch: Launch, replace: bool
) -> list[Outcome]:
    file = CLIENTS[client].hook
    if file is None:
        template = templates / "plugins" / f"{client}.js"
        return [edit(root, CLIENTS[client].plugin, put_plugin, template, launch, replace)]
    done = [edit(root, file.name, hooks.put_hooks, client, file, launch, replace)]
    if file.personal and done[-1].state != "failed":
        done.append(edit(root, hooks.ignore_file_of(file), hooks.ignore_personal_file, file))
    if file.personal and done[-1].state != "failed":  # Only once git ignores it.
        done.append(edit(root, file.personal, hooks.copy_hooks, file))
    return done


def clients_set_up(root: Path) -> list[str]:
    """Those that have our hooks, or our server in a file that no other client reads."""
    return [n for n in CLIENTS if hooks.has_hooks(root, n) or registration.is_registered(root, n)]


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


def uninstall(root: Path, templates: Path, *, apply: bool) -> list[Outcome]:
    """Takes out what `init` wrote, and nothing else."""
    steps: dict[str, list[_Removal]] = {}
    for name, step in _removals(root, templates):
        if (root / name).is_file():
            steps.setdefault(name, []).append(step)
    outcomes = (_undo(root, name, its_steps, apply) for name, its_steps in steps.items())
    return [outcome for outcome in outcomes if outcome.state != "unchanged"]


def _removals(root: Path, templates: Path) -> Iterator[tuple[str, _Removal]]:
    """In a file that has both, hooks were added after the server, so they go before it."""
    for client in CLIENTS.values():
        if client.hook:
            yield client.hook.name, hooks.remove_hooks
        if client.hook and client.hook.personal:
            yield client.hook.personal, hooks.remove_hooks
            yield hooks.ignore_file_of(client.hook), Document.remove_block
        if client.plugin:
            yield client.plugin, remove_text
        for file in client.servers:
            yield file.name_in(root), partial(Document.remove, path=file.place)
    for name in (*templates_for(templates, CLIENTS), PROMPT_FILE):
        yield name, remove_text
    yield repository.AGENTS_FILE, Document.remove_block
    yield REPOSITORY_FILE, repository.remove_settings


def _undo(root: Path, name: str, steps: list[_Removal], apply: bool) -> Outcome:
    try:
        document = Document(root, name)
        remarks = [step(document) for step in steps]
        return document.save(remarks[-1], apply=apply)
    except Unreadable as error:
        with suppress(OSError):  # Zero bytes are dropped, for a file in UTF-16.
            data = (root / name).read_bytes().replace(b"\0", b"")
            if SERVER_NAME not in name and SERVER_NAME.encode() not in data:
                return Outcome(name, "unchanged")
        return Outcome(name, "failed", f"Left alone: {error}. Take out any aimemory entry by hand.")


def templates_for(templates: Path, clients: Iterable[str]) -> dict[str, Path]:
    """The template of each agent and skill that these clients read."""
    found = {}
    for client in (CLIENTS[name] for name in clients):
        for source, target in (("agents", client.agents), ("skills", client.skills)):
            for template in sorted((templates / source).rglob("*.md")) if target else ():
                found[f"{target}/{template.relative_to(templates / source).as_posix()}"] = template
    return found


def put_text(document: Document, template: Path) -> str | None:
    return _replace(document, sealed(template.read_text(encoding="utf-8")))


def put_plugin(document: Document, template: Path, launch: Launch, replace: bool) -> str | None:
    if not replace and (written := _PLUGIN_COMMAND.search(document.text)):
        with suppress(ValueError):
            present = [str(word) for word in json.loads(written[1])]
            if not registration.should_replace(present, launch, document.root):
                launch = Launch(tuple(present))
    text = template.read_text(encoding="utf-8")
    text = text.replace('INSTALLED = ""', f"INSTALLED = {json.dumps(hooks.NOT_INSTALLED)}")
    text = text.replace('["aimemory"]', json.dumps(launch.from_any_folder.words))
    return _replace(document, text)


def _replace(document: Document, text: str) -> str | None:
    if document.exists and not _is_as_written(document.text):
        return f"{_EDITED} Delete it to get the current version."
    document.text = text
    return None


def remove_text(document: Document) -> str | None:
    if _is_as_written(document.text):
        document.text = ""
    # A text with no seal is the user's own, which only has the same name.
    was_ours = document.name.endswith(".js") or "<!-- aimemory kit " in document.text
    return _EDITED if was_ours and document.text else None


def sealed(text: str) -> str:
    digest = hashlib.sha256(text.encode()).hexdigest()[:12]
    return f"{text}\n<!-- aimemory kit {digest}: `init` upgrades this file until you edit it. -->\n"


def _is_as_written(text: str) -> bool:
    return text.startswith(_PLUGIN_MARK) or text == sealed(_SEAL.sub("", text))
