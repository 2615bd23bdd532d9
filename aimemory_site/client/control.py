"""Starting, asking and stopping the resident process."""

from __future__ import annotations

import os
import pathlib
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from typing import Any

from aimemory_site.bootstrap import try_lock
from aimemory_site.client.address import ROOT, Address, NoResident
from aimemory_site.client.link import Link, callers_environment, hello

_START_SECONDS = 15
_CALLERS_SETTINGS = (
    *("AIMEMORY_", "LANCEDB_STORAGE_PATH", "MEMORY_PATH", "USE_VECTOR_SEARCH", "DATABASE_URL"),
    *("GIT_", "DJANGO_", "AWS_"),
)
# glibc would keep what each thread has freed, which adds over 100 MB to a busy server.
_ALLOCATOR = {
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": str(512 << 10),
    "MALLOC_TRIM_THRESHOLD_": str(1 << 20),
}
_PROGRAM = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from aimemory_site.resident.process import main; main()"
)


def start(address: Address, python: str) -> Link:
    """Connect to a new resident, or to one that another client was quicker to start."""
    address.prepare()
    callers = callers_environment()
    environment = {k: v for k, v in callers.items() if not k.startswith(_CALLERS_SETTINGS)}
    environment = _ALLOCATOR | environment | {"AIMEMORY_HOME": address.home}
    deadline, next_start = time.monotonic() + _START_SECONDS, 0.0
    while time.monotonic() < deadline:
        if time.monotonic() >= next_start and not is_running(address):
            # -P keeps a `sync` package in the working folder from shadowing ours.
            if spawn([python, "-P", "-c", _PROGRAM, ROOT], address, environment).wait():
                raise NoResident(f"it failed to start; see {address.log}")
            next_start = time.monotonic() + 3
        with suppress(FileNotFoundError, ConnectionRefusedError, ConnectionResetError):
            return Link(address)
        time.sleep(0.01)
    raise TimeoutError("it did not start listening")


def spawn(
    command: list[str], address: Address, environment: dict[str, str]
) -> subprocess.Popen[bytes]:
    """A process that holds none of our pipes, and that the editor's end does not end."""
    with pathlib.Path(address.log).open("ab") as log:
        options: dict[str, Any] = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        options |= {"cwd": address.folder, "env": environment}
        if sys.platform != "win32":
            return subprocess.Popen(command, start_new_session=True, **options)
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        with suppress(PermissionError):  # The editor's job object may forbid leaving it.
            apart = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(command, creationflags=apart, **options)
        return subprocess.Popen(command, creationflags=flags, **options)


def is_running(address: Address) -> bool:
    """A resident holds its lock for as long as it listens, so this cannot be outdated."""
    with pathlib.Path(address.lock).open("ab") as file:
        return not try_lock(file.fileno())


def kill(address: Address, pid: int | None = None) -> None:
    """End a resident that hangs, since it may hold a store's write lock."""
    with suppress(OSError, ValueError, IndexError):
        listed = int(address.read_card()[0])
        # The lock proves that the id has not passed to another process.
        if pid in (None, listed) and is_running(address):
            os.kill(listed, getattr(signal, "SIGKILL", signal.SIGTERM))


def status(address: Address) -> dict[str, Any] | None:
    """What the resident says of itself, or None if there is none. It starts none."""
    try:
        with closing(Link(address)) as link:
            link.send(*hello("status", []))
            return dict(link.receive()[1])
    except (FileNotFoundError, ConnectionRefusedError, ConnectionResetError, BrokenPipeError):
        return None
    except TimeoutError:
        raise NoResident("it does not answer; `aimemory stop` ends it") from None
    except OSError as error:
        raise NoResident(str(error)) from error


def stop(address: Address) -> int | None:
    """Let it finish the calls under way, and wait for its end. Returns its process id."""
    address.check()
    if not is_running(address):
        return None
    pid = int(next(iter(address.read_card()), 0))
    try:
        with closing(Link(address)) as link:
            link.send(*hello("stop", []))
            link.receive()  # No answer comes: the connection ends with the process.
    except (ConnectionResetError, BrokenPipeError):
        pass
    except OSError:
        kill(address, pid)
    return pid
