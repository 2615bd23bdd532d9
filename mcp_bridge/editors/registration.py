"""The server's entry in each client's settings: writing it, and reading it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from mcp_bridge.editors.clients import CLIENTS, SHARED_FILE, ServerFile
from mcp_bridge.editors.documents import Document
from mcp_bridge.editors.jsonc import Unreadable
from mcp_bridge.editors.launch import Launch, can_start
from mcp_bridge.editors.remote import PROJECT_HEADER, Remote, parse_remote
from memories.config import Config
from memories.errors import InvalidInput, Misconfigured


def register(document: Document, file: ServerFile, launch: Launch, replace: bool) -> str | None:
    """Adds the entry. One that is there keeps its settings, and its command too if that works."""
    command, entry = _as_written(launch.server, file), document.get(file.place)
    present, url = command_of(entry), url_of(entry, file)
    if file.team_only and _is_spare(entry, document.root, replace):
        document.remove(file.place)
    elif not isinstance(entry, dict) or (url and replace):
        document.put(file.place, file.entry(command))
    else:
        replace = replace or (not url and should_replace(present, launch, document.root))
        wanted = command if replace else _as_written(present, file)
        for key, value in file.command_keys(wanted).items() if wanted != present else ():
            document.put((*file.place, key), value)
        _add_missing(document, file, file.always if url else file.after | file.always)
        if wanted != command and not document.changed:
            return "Its own aimemory entry stays, and was not checked. --command replaces it."
    return None


def _is_spare(entry: Any, root: Path, replace: bool) -> bool:
    """Whether VS Code's own entry adds nothing to the shared one, and would be listed beside it."""
    if not isinstance(entry, dict) or (replace and "url" in entry):
        return True
    own, shared = command_of(entry), _registered_command(root, "claude")
    is_same = replace or _as_written(own, SHARED_FILE) == _as_written(shared, SHARED_FILE)
    return is_same and set(entry) <= {"type", "command", "args"}


def _as_written(command: list[str], file: ServerFile) -> list[str]:
    if file.starts_in_root or command[-1:] != ["mcp_serve"]:
        return command
    return Launch(tuple(command[:-1])).from_any_folder.server


def _add_missing(document: Document, file: ServerFile, settings: dict[str, Any]) -> None:
    """An entry gets the settings that it lacks, and keeps the values that it has."""
    for key, value in settings.items():
        path = (*file.place, key)
        present = document.get(path)
        if present is None:
            document.put(path, value)
        elif isinstance(present, list) and isinstance(value, list):
            document.put(path, present + [item for item in value if item not in present])


def register_remote(document: Document, file: ServerFile, remote: Remote) -> None:
    if url_of(document.get(file.place), file):
        document.put((*file.place, file.url_key), remote.url)
        document.put((*file.place, file.headers_key, PROJECT_HEADER), remote.project_header)
        _add_missing(document, file, file.always)
    else:
        document.put(file.place, file.remote_entry(remote))


def team_server(root: Path, client: str) -> str:
    """The address that the client is set up with, if it uses no local server."""
    return next((url_of(entry, file) for entry, file in _entries(root, client)), "")


def remote_for_hooks(config: Config, client: str) -> Remote:
    """A pull request can change an entry, so hooks send the token only where the editor would."""
    found: set[Remote | None] = set()
    for entry, file in _entries(config.workspace, client):
        url, headers = url_of(entry, file), entry.get(file.headers_key)
        named = headers.get(PROJECT_HEADER) if isinstance(headers, dict) else ""
        is_used = entry.get("enabled", True) and not (entry.get("disabled") or "command" in entry)
        remote = None
        with suppress(InvalidInput):
            remote = parse_remote(url, unquote(str(named or "")) or config.project)
        is_as_written = remote and remote.url == url.rstrip("/") and _has(entry, file.remote)
        found.add(remote if is_used and is_as_written else None)
    if len(found) != 1 or not (remote := found.pop()):
        raise Misconfigured(
            f"The aimemory entry of {client} is not as `init --url` writes it, so its hooks send "
            "the token nowhere. Check its address, remove it, and run `aimemory init --url` again."
        )
    return remote


def _has(entry: Any, wanted: Any) -> bool:
    if isinstance(entry, dict) and isinstance(wanted, dict):
        return all(_has(entry.get(key), value) for key, value in wanted.items())
    return bool(entry == wanted)


def registered_launch(root: Path, client: str) -> Launch | None:
    """The command in the client's entry, unless only the client itself could run it."""
    command = _registered_command(root, client)
    if len(command) < 2 or command[-1] != "mcp_serve" or "{" in "".join(command):
        return None
    return Launch(tuple(command[:-1]))


def _registered_command(root: Path, client: str) -> list[str]:
    return next((command_of(entry) for entry, _ in _entries(root, client)), [])


def entry_variables(root: Path, client: str) -> list[str]:
    """The environment variables that the client's entry sets for the server."""
    tables = (entry.get("env", entry.get("environment")) for entry, _ in _entries(root, client))
    return [name for table in tables if isinstance(table, dict) for name in table]


def _entries(root: Path, client: str) -> Iterator[tuple[dict[str, Any], ServerFile]]:
    for file in CLIENTS[client].servers if client in CLIENTS else ():
        with suppress(Unreadable):
            entry = Document(root, file.name_in(root)).get(file.place)
            if isinstance(entry, dict):
                yield entry, file


def is_registered(root: Path, client: str) -> bool:
    """In a file that no other client reads."""
    return any(file is not SHARED_FILE for _, file in _entries(root, client))


def should_replace(present: list[str], launch: Launch, root: Path) -> bool:
    """One machine's path never replaces a command that the team shares."""
    if not present:
        return True
    return not can_start(present, root) and (launch.portable or not Launch((*present,)).portable)


def url_of(entry: Any, file: ServerFile) -> str:
    return str(entry.get(file.url_key, "")) if isinstance(entry, dict) else ""


def command_of(entry: Any) -> list[str]:
    if not isinstance(entry, dict) or not entry.get("command"):
        return []
    parts = (entry["command"], entry.get("args", []))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]
