"""The thin client, which hands `mcp_serve`, hooks and quick commands to the resident process.

It runs before every prompt of an assistant, on any Python, so it imports very little: the
standard library alone, and the slow parts of that only when it needs them.
"""

import io
import os
import sys
from pathlib import Path

from aimemory_site.client.address import Address, NoResident
from aimemory_site.client.link import Link, hello

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TextIO

    from aimemory_site.client.link import Message

RESIDENT_COMMANDS = ("mcp_serve", "hook", "search", "show", "briefing", "status", "sync_stage")
START_HOOK_SECONDS = 9.0
HOOK_SECONDS = 4.0
# These act on the whole process, or print Django's help.
_OWN_PROCESS_FLAGS = ("--settings", "--pythonpath", "--traceback", "--help", "-h")
_TRIES = 3


def without_version_flag(argv: "list[str]") -> "list[str]":
    """Drop the `--needs-1.1` that a committed hook's line may have."""
    return [argv[0], *argv[2:]] if argv[1:2] == ["--needs-1.1"] else argv


def is_hook(argv: "list[str]") -> bool:
    briefs = argv[1:2] == ["briefing"] and any(word.startswith("--hook") for word in argv)
    return briefs or argv[1:2] == ["hook"]


def begin_hook(argv: "list[str]") -> None:
    # Claude Code runs a hook wherever its shell has gone, which may be another repository.
    project = os.environ.get("CLAUDE_PROJECT_DIR", "")
    if project and not os.environ.get("AIMEMORY_WORKSPACE", "").strip() and not _is_in_worktree():
        os.environ["AIMEMORY_WORKSPACE"] = project
    _keep_deadline(argv)


def _is_in_worktree() -> bool:
    """A worktree has the project's memory already, and files of its own."""
    here = Path.cwd()
    for dot_git in (folder / ".git" for folder in (here, *here.parents)):
        if dot_git.exists():
            return dot_git.is_file() and dot_git.read_bytes().split(b"/")[-2:-1] == [b"worktrees"]
    return False


def _keep_deadline(argv: "list[str]") -> None:
    """End a hook with success when its time is up, whatever it is waiting for."""
    import _thread
    import time

    def watch(seconds: float) -> None:
        time.sleep(seconds)
        os.write(2, b"aimemory: the hook ran out of time. Run `aimemory doctor` if it recurs.\n")
        os._exit(0)

    at_start = argv[1] == "briefing" or argv[2:3] == ["start"]
    _thread.start_new_thread(watch, (START_HOOK_SECONDS if at_start else HOOK_SECONDS,))


def is_wanted() -> bool:
    """A team's store or database is reached with its caller's own credentials."""
    setting = os.environ.get
    return not (
        setting("AIMEMORY_RESIDENT", "").strip().lower() in ("0", "false", "no", "off")
        or setting("LANCEDB_STORAGE_PATH", "").strip().startswith("s3://")
        or setting("DATABASE_URL", "").strip()
    )


def hand_over(argv: "list[str]", *, may_start: bool) -> None:
    """Exit with the resident's result, or return so that this process does the work itself."""
    command = argv[1] if len(argv) > 1 else ""
    own_flag = any(word.partition("=")[0] in _OWN_PROCESS_FLAGS for word in argv)
    # On a terminal, `learn` stays in this process, which draws its progress bar.
    learns = command == "learn" and not (sys.stderr and sys.stderr.isatty())
    if not (command in RESIDENT_COMMANDS or learns) or own_flag or not is_wanted():
        return
    # Without the right to start one, input is left unread unless a resident is there.
    python = sys.executable if may_start and command not in ("status", "learn") else ""
    try:
        if command != "mcp_serve":
            _run(open_session(hello("command", argv), python)[0], argv)
        elif len(argv) == 2:
            from aimemory_site.client.relay import Relay

            Relay(*open_session(hello("mcp", argv), python)).run()
    except (NoResident, OSError) as error:
        if python and str(error):  # Bad settings give no reason: this process explains them.
            warn(f"working without the resident process, which is slower: {error}.")
    except KeyboardInterrupt:
        sys.exit(130)


def wake() -> bool:
    """Have the resident open this workspace, and so make its vectors. Returns whether it has."""
    if not is_wanted():
        return False
    greeting = hello("command", ["aimemory", "briefing"])  # With no input, it is never run.
    try:
        open_session(greeting, sys.executable)[0].close()
    except (NoResident, OSError) as error:
        warn(f"the resident process could not be started: {error}.")
        return False
    return True


def _connect(python: str) -> Link:
    address = Address()
    try:
        return Link(address)
    except (FileNotFoundError, ConnectionError, TimeoutError, BlockingIOError):
        if not python:
            raise
    from aimemory_site.client import control

    try:
        return control.start(address, python)
    except (TimeoutError, BlockingIOError):
        control.kill(address)
        return control.start(address, python)


def open_session(greeting: "Message", python: str) -> "tuple[Link, Message]":
    """Greet the resident, or its successor if it has ended, hangs or runs outdated code.

    `python` runs a new resident if there is none. Without it, that is an OSError.
    """
    for _ in range(_TRIES if python else 1):
        link = _connect(python)
        try:
            link.send(*greeting)
            answer = link.receive()
            if answer[0] == "refused":
                raise NoResident(answer[1])
            if answer[0] == "ready":
                return link, answer
        except TimeoutError:
            from aimemory_site.client import control

            control.kill(link.address)
        except OSError:
            pass
        link.close()
    raise NoResident(f"it keeps ending; see {link.address.log}")


def _run(link: Link, argv: "list[str]") -> None:
    reads_input = argv[1] == "hook" and sys.stdin is not None and not sys.stdin.isatty()
    given = sys.stdin.buffer.read() if reads_input else b""
    if reads_input:  # Kept for this process, in case the resident ends before it answers.
        sys.stdin = io.TextIOWrapper(io.BytesIO(given), encoding="utf-8")
    printed = False
    try:
        link.send("input", given)
        while (message := link.receive())[0] != "exit":
            if message[0] == "refused":
                raise ConnectionAbortedError(message[1])
            printed = printed or message[0] == "out"
            _print(*message)
    except OSError as error:
        if not printed:  # Each of these commands is safe to run again.
            warn(f"the resident process failed ({error}), so this runs without it.")
            os.environ["AIMEMORY_RESIDENT"] = "0"
            return
        warn(f"the resident process failed ({error}), so this output may be cut. Run it again.")
        message = ("exit", 1)
    os._exit(0 if is_hook(argv) else message[1])


def _print(kind: str, text: str) -> None:
    data = text.replace("\n", os.linesep).encode("utf-8", "backslashreplace")
    write(sys.stdout if kind == "out" else sys.stderr, data)


def write(stream: "TextIO", data: bytes) -> None:
    try:
        stream.buffer.write(data)
        stream.buffer.flush()
    except OSError:  # The reader has gone, as under `| head`.
        os._exit(0)


def warn(text: str) -> None:
    _print("err", f"aimemory: {text}\n")
