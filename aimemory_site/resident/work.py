"""Runs a caller's command or MCP session, with that caller's folder and settings."""

import gc
import io
import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import django
from django.core.management import get_commands, load_command_class
from django.db import connections

from aimemory_site.client import is_hook
from aimemory_site.client.address import NoResident
from aimemory_site.client.link import STARTED_WITH_TZ
from aimemory_site.resident.process import Caller, to_caller
from memories import git, runtime
from memories.config import Config
from memories.embedding.files import cache_folder
from memories.errors import Misconfigured
from memories.runtime.workspace import Workspace

_DOWNLOAD_SETTINGS = ("HF_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_setting_up = threading.Lock()


def run_command(caller: Caller) -> None:
    with _workspace(caller) as workspace:
        from mcp_bridge.editors.registration import team_server

        name = caller.argv[1]
        command = load_command_class(get_commands()[name], name)
        # A hook's line ends with its client. A team server's client needs no store and no model.
        root = workspace.config.workspace
        is_remote = is_hook(caller.argv) and team_server(root, caller.argv[-1])
        if name != "status" and not is_remote:
            runtime.host.warm_up(workspace, check_mirror=False)
        caller.send("ready")
        if (data := caller.input.get()) is None:
            return
        given = {"stdin": io.BytesIO(data), "folder": Path(caller.folder)}
        vars(command).update(given, workspace=workspace)
        to_caller.set(caller.send)
        status = 0
        try:
            with caller.resident.call():
                command.run_from_argv([Path(caller.argv[0]).name, *caller.argv[1:]])
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(bool(stop.code))
        caller.send("exit", status)


def serve_mcp(caller: Caller) -> None:
    with _workspace(caller) as workspace:
        if workspace.models.is_downloaded():
            workspace.models.start()  # On another core, while the SDK is imported.
        from mcp_bridge import stdio
        from mcp_bridge.tools.registry import TOOLS

        def print_to_caller(kind: str, text: str) -> None:
            if text.strip():
                with suppress(BrokenPipeError):
                    caller.send("err", text)

        def answer(line: bytes) -> None:
            with suppress(BrokenPipeError):  # The session then ends with its input.
                caller.send("line", line)

        read_only = [name for name, tool in TOOLS.items() if tool.read_only]
        caller.send("ready", os.getpid(), sys.executable, read_only)
        to_caller.set(print_to_caller)
        stdio.serve_lines(workspace, caller.input.get, answer, caller.resident.call)
        caller.send("exit", 0)
    gc.collect(1)  # A session is full of cycles, and hundreds can pass between collections.


@contextmanager
def _workspace(caller: Caller) -> Iterator[Workspace]:
    """Bad settings are refused, so that the client explains them in its own process."""
    with _setting_up:
        if not caller.resident.host:
            # Settings find no workspace here, so any use of the default one fails.
            os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.resident.settings"
            django.setup()
            caller.resident.host = runtime.host
    environment = caller.environment | {"AIMEMORY_HOME": caller.resident.address.home}
    git.environment.set(environment)
    _take_idle_time(caller)
    try:
        config = Config.from_environment(environment, Path(caller.folder))
    except Misconfigured:
        raise NoResident("") from None
    with runtime.host.using(config, _git_settings(config.workspace, environment)) as workspace:
        _refuse_other_process_settings(workspace, environment)
        try:
            yield workspace
        finally:
            connections.close_all()


def _take_idle_time(caller: Caller) -> None:
    if named := caller.environment.get("AIMEMORY_IDLE_MINUTES", "").strip():
        minutes = math.nan
        with suppress(ValueError):
            minutes = float(named.replace(",", "."))
        if not minutes > 0:
            raise NoResident("AIMEMORY_IDLE_MINUTES must be a number above 0, such as 30")
        caller.resident.idle_minutes = minutes


def _git_settings(checkout: Path, environment: dict[str, str]) -> tuple[object, ...]:
    """A workspace remembers the author and the remote, so it is kept only while these stay."""
    home = Path(environment.get("HOME") or environment.get("USERPROFILE") or "")
    files = [
        (git.common_dir(checkout) or checkout / ".git") / "config",
        Path(environment.get("GIT_CONFIG_GLOBAL") or home / ".gitconfig"),
        Path(environment.get("XDG_CONFIG_HOME") or home / ".config", "git", "config"),
    ]
    stamps = [(file, file.stat().st_mtime_ns) for file in files if os.path.isfile(file)]  # noqa: PTH113
    return (*stamps, *sorted(item for item in environment.items() if "GIT_CONFIG" in item[0]))


def _refuse_other_process_settings(workspace: Workspace, environment: dict[str, str]) -> None:
    """Libraries read these few once for the whole process, so callers cannot differ in them."""

    def downloading(variables: dict[str, str]) -> dict[str, str]:
        found = {name.upper(): value for name, value in variables.items()}
        found.pop("HF_HUB_DISABLE_TELEMETRY", None)  # We set it ourselves.
        return {k: v for k, v in found.items() if k.startswith(_DOWNLOAD_SETTINGS)}

    models, own, differs = workspace.models, dict(os.environ), ""
    if environment.get("TZ") != STARTED_WITH_TZ:
        differs = "time zone (TZ)"
    elif models.enabled and cache_folder(environment) != cache_folder(own):
        differs = "folder for models (HF_HOME)"
    elif models.enabled and not models.ready() and downloading(environment) != downloading(own):
        differs = "" if models.is_downloaded() else "settings for downloading the model"
    if differs:
        raise NoResident(f"it was started with another {differs}; `aimemory stop` ends it")
