"""What the hooks remember about each conversation, in small files beside the store.

A file holds marks and counts. It never holds a prompt, a command, code or a memory's text.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from memories.config import Config
from memories.errors import Unavailable
from memories.store.folder import prepare

Count = Callable[[str, list[str], str], None]  # Logs an occasion, its memories and its text.

KEPT_CONVERSATIONS = 200
_JUST_NOW_SECONDS = 300
_LOCK_SECONDS = 3
# A word of the name by which each client introduces itself to an MCP server.
_MCP_NAMES = {
    "claude": "claude", "codex": "codex", "gemini": "gemini", "opencode": "opencode",
    "cursor": "cursor", "copilot": "vscode", "visual studio": "vscode", "code-server": "vscode",
}  # fmt: skip


@dataclass(slots=True)
class Conversation:
    client: str = ""
    checkout: str = ""
    given: list[str] = field(default_factory=list)  # Marks of what its context holds.
    briefing: list[str] | None = None  # Those among them that the briefing gave, once it has.
    briefing_due: bool = False  # The next hook that can speak gives the briefing.
    bootstrapped: bool = False  # mem_bootstrap has left the briefing out once.
    context_since: float = field(default_factory=time.time)  # When it was last known to be empty.
    has_worked: bool = False  # It has edited or run something since it was asked for a lesson.
    asked: list[str] = field(default_factory=list)  # What it is yet to save in this turn.
    last_command: str = ""  # A mark of it, unless an edit came later.
    # By a command's mark: its failures, and whether a past fix was given.
    failing: dict[str, tuple[int, bool]] = field(default_factory=dict)
    edits: int = 0
    needs_reminder: bool = True  # Until it saves, or is reminded to.
    commit: str = ""  # What was checked out when the user last spoke.
    lines_before: str = ""  # Digests of the lines that were uncommitted then.
    findings: dict[str, str] = field(default_factory=dict)  # How each broken check was told.
    edit_unsaved: bool = False  # The last edit may not have been on disk when its hook ran.
    warned: list[str] = field(default_factory=list)
    told_of_outage: bool = False  # Of its team server.
    timed_out_at: float = 0.0

    def lose_context(self) -> None:
        self.given, self.context_since, self.told_of_outage = [], time.time(), False
        self.lose_briefing()

    def lose_briefing(self) -> None:
        self.given = sorted(set(self.given) - set(self.briefing or ()))
        self.briefing, self.briefing_due, self.bootstrapped = None, True, False


@contextmanager
def conversation(config: Config, client: str, name: str) -> Iterator[Conversation]:
    """Held under a lock, because a client runs the hooks of parallel tool calls at once."""
    prepare(config.local_folder)
    _folder(config).mkdir(exist_ok=True)
    (_folder(config) / f"{client}.ran").touch()
    if not name:
        yield Conversation()
        return
    digest = hashlib.sha256(name.encode()).hexdigest()[:24]
    path = _folder(config) / f"{digest}.json"
    if not path.exists():
        for old in _newest_first(config)[KEPT_CONVERSATIONS - 1 :]:
            with suppress(OSError):
                old.unlink()
                old.with_suffix(".lock").unlink()
    with _editing(path) as state:
        state.client, state.checkout = client, str(config.workspace)
        yield state


def last_run(config: Config, client: str) -> float | None:
    """When one of the client's hooks last ran in this repository, as a timestamp."""
    return _changed_at(_folder(config) / f"{client}.ran") or None


def client_at(door: str) -> str:
    """Our name for an MCP client, or nothing for one that `init` does not set up."""
    return next((client for word, client in _MCP_NAMES.items() if word in door.lower()), "")


def take_briefed_marks(config: Config, door: str) -> frozenset[str]:
    """What the hooks gave to the conversation that is probably calling mem_bootstrap.

    MCP names no conversation, so it is taken to be this client's latest in this checkout. Each
    answers only once, so a second call gets the whole briefing if that was the wrong one.
    """
    caller = client_at(door)
    with suppress(OSError, Unavailable):
        for path in _newest_first(config):
            if time.time() - _changed_at(path) > _JUST_NOW_SECONDS:
                break
            seen = _read(path)
            if seen.checkout == str(config.workspace) and caller in ("", seen.client):
                with _editing(path) as state:
                    counts, state.bootstrapped = state.briefing and not state.bootstrapped, True
                    return frozenset(state.given if counts else ())
    return frozenset()


def _folder(config: Config) -> Path:
    return config.local_folder / "hooks"


@contextmanager
def _editing(path: Path) -> Iterator[Conversation]:
    from filelock import FileLock, Timeout

    try:
        with FileLock(path.with_suffix(".lock")).acquire(_LOCK_SECONDS, poll_interval=0.005):
            state = _read(path)
            try:
                yield state
            finally:
                path.write_text(json.dumps(asdict(state)), encoding="utf-8")
    except Timeout:
        raise Unavailable("Another hook of this conversation is still running.") from None


def _read(path: Path) -> Conversation:
    """A damaged file only costs a repetition, so it counts as a new conversation."""
    try:
        return Conversation(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return Conversation()


def _changed_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except OSError:
        return 0.0


def _newest_first(config: Config) -> list[Path]:
    return sorted(_folder(config).glob("*.json"), key=_changed_at, reverse=True)
