"""Gives a checkout its pinned dependencies, in `.venv`, before anything imports them.

This runs on a bare interpreter, perhaps an old one, so it uses the standard library only.
It never reads stdin or writes to stdout: both belong to the MCP protocol.
"""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

OLDEST_PYTHON, NEWEST_PYTHON = (3, 11), (3, 14)
PACKAGES = ("aimemory_site", "mcp_bridge", "memories", "sync")
WINDOWS = sys.platform == "win32"
# Each of these would make pip install somewhere other than `.venv`.
PIP_REDIRECTIONS = ("PIP_TARGET", "PIP_PREFIX", "PIP_ROOT", "PIP_USER", "PIP_PYTHON")
LOG_TAIL_LINES = 15


def ensure_dependencies(requirements: Path) -> None:
    """Return if this interpreter has the pins; otherwise carry on in the `.venv` beside them."""
    venv = requirements.parent / ".venv"
    pins = read_pins(requirements)
    inside = Path(sys.prefix).resolve() == venv.resolve()
    here = installed(site_packages(venv) if inside else map(Path, sys.path))
    if not unmet(pins, here):
        return
    if not _is_ready(venv, pins):
        if os.environ.get("AIMEMORY_NO_INSTALL") == "1":
            _accept_other_versions(requirements, pins, here)
            return
        try:
            _install(venv, requirements, pins)
        except OSError as error:
            _fail(f"cannot set up {venv}: {error}. Fix that, then run the command again.")
    _restart_in(venv)


def refuse_unsupported_system() -> None:
    """Exits, with the way out, where the dependencies have no wheels."""
    import platform
    import sysconfig

    python = "3.14"
    # The interpreter's own platform, since ARM Windows also runs a Python for x64.
    if sysconfig.get_platform() in ("win-arm64", "win32"):
        python, problem = "cpython-3.14-windows-x86_64", "on Windows it needs a Python for x64"
    elif sys.platform == "darwin" and platform.machine() == "x86_64":
        _fail(
            "LanceDB has no build for Intel Macs. On Apple silicon, use a Python for arm64. "
            "Otherwise run it in a Linux container, or use a team server."
        )
    elif not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        problem = f"it needs Python 3.11 to 3.14, and this is {platform.python_version()}"
    else:
        return
    _fail(
        f"{problem}. uv can fetch one: `uv tool install --python {python} PATH_OR_GIT_URL`, or "
        f"in a clone, `uv run --no-project --python {python} manage.py mcp_check`."
    )


def read_pins(requirements: Path) -> dict[str, str]:
    """The versions that every platform needs, by package.

    A pin with a marker is left to pip, which installs it before the package that needs it.
    """
    pins: dict[str, str] = {}
    for line in requirements.read_text(encoding="utf-8").splitlines():
        if line.startswith("-r "):
            pins.update(read_pins(requirements.parent / line[3:].strip()))
        elif "==" in line and ";" not in line and not line.startswith("#"):
            name, _, version = line.partition("==")
            pins[_normalised(name)] = version.strip()
    return pins


def installed(folders: Iterable[Path]) -> dict[str, str]:
    """Versions of the wholly installed packages, from folder names alone, which is quick."""
    versions: dict[str, str] = {}
    for record in filter(_is_finished, _records(folders)):
        name, _, version = record.stem.rpartition("-")
        versions.setdefault(_normalised(name), version.partition("+")[0])  # As in 2.13.0+cpu.
    return versions


def unmet(pins: dict[str, str], versions: dict[str, str]) -> list[str]:
    return [name for name, version in pins.items() if versions.get(name) != version]


def site_packages(venv: Path) -> list[Path]:
    return list(venv.glob("Lib/site-packages" if WINDOWS else "lib/python*/site-packages"))


def _python(venv: Path) -> Path:
    return venv / ("Scripts/python.exe" if WINDOWS else "bin/python")


def _normalised(name: str) -> str:
    return name.strip().lower().replace("_", "-").replace(".", "-")


def _records(folders: Iterable[Path]) -> list[Path]:
    return [record for folder in folders for record in folder.glob("*.dist-info")]


def _is_finished(record: Path) -> bool:
    """Installers write INSTALLER after a package's own files, so an interruption shows."""
    return (record / "INSTALLER").exists()


def _is_ready(venv: Path, pins: dict[str, str]) -> bool:
    return _python(venv).exists() and not unmet(pins, installed(site_packages(venv)))


def _accept_other_versions(requirements: Path, pins: dict[str, str], here: dict[str, str]) -> None:
    absent = [name for name in pins if name not in here]
    if absent:
        _fail(
            f"packages are missing ({_some(absent)}) and AIMEMORY_NO_INSTALL=1 forbids installing "
            f'them. Unset it, or run: "{sys.executable}" -m pip install -r "{requirements}"'
        )
    others = _some(unmet(pins, here))
    _say(f"going on with versions that {requirements.name} does not pin: {others}")


def _install(venv: Path, requirements: Path, pins: dict[str, str]) -> None:
    with _locked(venv.with_name(".venv.lock")) as lock:
        if _is_ready(venv, pins):  # The process that we waited for did it.
            return
        log = venv.with_name(".venv.log")
        log.write_bytes(b"")
        _create(venv, lock, log)
        _say(f"installing {requirements.name} into {venv}. The first time takes a few minutes.")
        _say(f"pip's output goes to {log}")
        for record in _records(site_packages(venv)):
            if not _is_finished(record):
                shutil.rmtree(record)  # Or pip would take half a package for a whole one.
        module = [str(_python(venv)), "-I", "-m"]
        if "pip" not in installed(site_packages(venv)):
            advice = "On Debian and Ubuntu, install python3-venv"
            _run([*module, "ensurepip", "--default-pip"], lock, log, advice)
        options = ["--no-input", "--no-user", "--disable-pip-version-check"]
        advice = "Check the network, the proxy and the free disk space"
        _run([*module, "pip", "install", *options, "-r", str(requirements)], lock, log, advice)
        if not _is_ready(venv, pins):
            _fail(f"pip did not put the pinned packages in {venv}. Check `pip config list`.")
        # Our own code is compiled now, or under PYTHONDONTWRITEBYTECODE each start would do it.
        packages = [str(venv.parent / name) for name in PACKAGES]
        subprocess.call([*module, "compileall", "-qq", *packages], stdin=subprocess.DEVNULL)
        _say("the dependencies are installed.")


def _create(venv: Path, lock: int, log: Path) -> None:
    is_venv = (venv / "pyvenv.cfg").exists()
    if _python(venv).exists():
        if not is_venv:
            _fail(f"{venv} is another kind of environment. Move it away, then run this again.")
        return
    refuse_unsupported_system()
    # An environment without its interpreter is half made, or its Python was uninstalled.
    options = ["--without-pip", "--clear"] if is_venv else ["--without-pip"]
    command = [sys.executable, "-I", "-m", "venv", *options, str(venv)]
    _run(command, lock, log, "Check its permissions")


def _run(command: list[str], lock: int, log: Path, advice: str) -> None:
    with log.open("ab") as output:
        status = subprocess.call(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env={name: value for name, value in os.environ.items() if name not in PIP_REDIRECTIONS},
            # An editor that gives up on us leaves pip running, so pip holds the lock as well.
            pass_fds=() if WINDOWS else (lock,),
        )
    if status:
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        _say("\n    ".join([f"{command[3]} failed. {log} ends with:", *lines[-LOG_TAIL_LINES:]]))
        _fail(f"{advice}, then run the command again.")


@contextmanager
def _locked(path: Path) -> Iterator[int]:
    """A lock that the system frees when its holder dies."""
    with path.open("ab") as file:
        if not try_lock(file.fileno()):
            _say("waiting for another process, which is installing the dependencies.")
            while not try_lock(file.fileno()):
                time.sleep(0.2)
        yield file.fileno()


def try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def _restart_in(venv: Path) -> NoReturn:
    command = [str(_python(venv)), *sys.argv]
    if not WINDOWS:
        os.execv(command[0], command)
    # There, exec ends this process, and the editor would take the server for dead.
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C reaches the child by itself.
    sys.exit(subprocess.call(command, stdin=sys.stdin, stdout=sys.stdout, stderr=sys.stderr))


def _some(names: list[str]) -> str:
    more = f" and {len(names) - 3} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more


def _say(message: str) -> None:
    sys.stderr.write(f"aimemory: {message}\n")
    sys.stderr.flush()


def _fail(message: str) -> NoReturn:
    _say(message)
    sys.exit(1)
