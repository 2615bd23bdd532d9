"""Runs a hook's line through this system's shell, as its client would."""

import json
import os
import subprocess
from pathlib import Path

from mcp_bridge.editors.clients import CLIENTS, HOOK_SECONDS
from mcp_bridge.editors.hooks import installed_hooks, lines_for
from mcp_bridge.editors.launch import Launch
from mcp_bridge.hooks.events import TRIAL
from memories.errors import Unavailable


def check_hook(root: Path, client: str, launch: Launch) -> bool:
    """False if it was not tried. Raises Unavailable if it does not work.

    A cloned file can hold any command, so only a line for `launch` or `aimemory` is run.
    """
    if not (file := CLIENTS[client].hook):
        return False
    start = file.hooks[0]
    entry = installed_hooks(root, file.name).get(start.event, {})
    programs = (launch.from_any_folder, Launch(("aimemory",)))
    known = (lines_for(program, start, client, file) for program in programs)
    if not (lines := next((each for each in known if each.items() <= entry.items()), None)):
        return False
    command = ["sh", "-c", lines["command"]]
    if os.name == "nt":
        line = lines.get(file.powershell_key, lines["command"])
        command = ["powershell", "-NoProfile", "-NonInteractive", "-Command", line]
    try:
        done = subprocess.run(
            command,
            input=json.dumps({"hook_event_name": TRIAL}).encode(),
            cwd=root,
            env=os.environ | {"AIMEMORY_RESIDENT": "0"},
            capture_output=True,
            timeout=HOOK_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"{command[0]} did not run a hook ({type(error).__name__}).") from None
    if TRIAL.encode() not in done.stdout:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unavailable(
            f"The start hook in {file.name} does not work in {command[0]}: "
            f"{said.rstrip('.') or 'its command is not found'}."
        )
    return True
