"""Takes out of a repository what `init` wrote, and nothing else."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from mcp_bridge.editors import hooks, repository, texts
from mcp_bridge.editors.clients import CLIENTS, SERVER_NAME
from mcp_bridge.editors.documents import Document, Outcome
from mcp_bridge.editors.jsonc import Unreadable
from memories.config import REPOSITORY_FILE

_Step = Callable[[Document], str | None]  # It returns a remark about what stays, if it has one.


def uninstall(root: Path, templates: Path, *, apply: bool) -> list[Outcome]:
    steps: dict[str, list[_Step]] = {}
    for name, step in _steps(root, templates):
        if (root / name).is_file():
            steps.setdefault(name, []).append(step)
    outcomes = (_undo(root, name, its_steps, apply) for name, its_steps in steps.items())
    return [outcome for outcome in outcomes if outcome.state != "unchanged"]


def _steps(root: Path, templates: Path) -> Iterator[tuple[str, _Step]]:
    """In a file that has both, hooks were added after the server, so they go before it."""
    for client in CLIENTS.values():
        if client.hook:
            yield client.hook.name, hooks.remove_hooks
        if client.hook and client.hook.personal:
            yield client.hook.personal, hooks.remove_hooks
            yield hooks.ignore_file_of(client.hook), Document.remove_block
        if client.plugin:
            yield client.plugin, hooks.remove_plugin
        for file in client.servers:
            yield file.name_in(root), partial(Document.remove, path=(file.section, SERVER_NAME))
    for name in (*texts.templates_for(templates, CLIENTS), texts.PROMPT_FILE):
        yield name, texts.remove_text
    yield repository.AGENTS_FILE, Document.remove_block
    yield REPOSITORY_FILE, repository.remove_settings


def _undo(root: Path, name: str, steps: list[_Step], apply: bool) -> Outcome:
    try:
        document = Document(root, name)
        remarks = [step(document) for step in steps]
        state = document.save() if apply else document.state
    except Unreadable as error:
        with suppress(OSError):  # Zero bytes are dropped, for a file in UTF-16.
            data = (root / name).read_bytes().replace(b"\0", b"")
            if SERVER_NAME not in name and SERVER_NAME.encode() not in data:
                return Outcome(name, "unchanged")
        return Outcome(name, "failed", f"Left alone: {error}. Take out any aimemory entry by hand.")
    detail = next(filter(None, remarks), "")
    return Outcome(name, "kept" if detail and state == "unchanged" else state, detail)
