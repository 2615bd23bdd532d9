"""Runs an assistant's turns in namespaces that have loopback only, and that no process outlives."""

import json
import os
import pickle
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.clients.assistants import ASSISTANTS
from tests.clients.model import Call, scripted_model

ROOT = Path(__file__).resolve().parents[2]
_TURN_SECONDS = 300
_INSIDE = "import django; django.setup(); from tests.clients.isolated import main; main()"


@dataclass(frozen=True)
class Turn:
    """One run of the client. Each after the first resumes the conversation."""

    prompt: str
    calls: tuple[Call, ...] = ()
    until: str = ""  # Text that the model is to get before the turn counts as over.


def converse(name, repository, turns, folder=None):
    """For each turn, the requests that the model got, each as JSON text."""
    assistant = ASSISTANTS[name]
    work = partial(take_turns, assistant, folder or assistant.folder, turns)
    return in_isolation(work, repository, assistant.programs())


def in_isolation(work, repository, programs):
    """What `work(repository, environment, model)` returns. `programs` is added to the PATH."""
    home = repository.parent / "home"
    programs = f"{Path(sys.executable).parent}:{programs}"
    environment = {
        "HOME": str(home),
        "AIMEMORY_HOME": str(home / "aimemory"),
        "PATH": f"{programs}:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "DO_NOT_TRACK": "1",
    }
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    namespaces += ["--map-root-user"] if os.geteuid() else []
    # The shell stays as process 1, which collects the resident when it ends.
    script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && "$0" -c "$1"; exit'
    done = subprocess.run(
        ["unshare", *namespaces, "sh", "-c", script, sys.executable, _INSIDE],
        cwd=ROOT,
        env=environment | {"DJANGO_SETTINGS_MODULE": "aimemory_site.settings"},
        input=pickle.dumps((work, repository, environment)),
        capture_output=True,
        timeout=_TURN_SECONDS * 4,
        check=False,
    )
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0, log
    print(log)  # pytest shows it if the test fails.
    (home / "requests.json").write_bytes(done.stdout)
    return json.loads(done.stdout)


def main():
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    work, repository, environment = pickle.load(sys.stdin.buffer)
    aimemory = [sys.executable, ROOT / "manage.py"]
    with scripted_model() as model:
        try:
            # With everything loaded in the resident, a slow machine meets no deadline.
            for words in (["search", "warm up"], ["briefing"], ["mcp_serve"]):
                _run([*aimemory, *words], repository, environment)
            json.dump(work(repository, environment, model), sys.stdout)
        finally:
            _run([*aimemory, "stop"], repository, environment)


def take_turns(assistant, folder, turns, repository, environment, model):
    environment |= assistant.prepare(Path(environment["HOME"]), repository, model.url)
    requests = []
    for turn in turns:
        model.script, model.requests = list(turn.calls), []
        command = assistant.command(turn.prompt, assistant.resume if requests else ())
        _run(command, repository / folder, environment)
        deadline = time.monotonic() + 60
        while turn.until not in json.dumps(model.requests) and time.monotonic() < deadline:
            time.sleep(0.2)
        assert not model.script, f"The client never asked for {model.script}."
        requests.append([json.dumps(request, ensure_ascii=False) for request in model.requests])
    return requests


def _run(command, folder, environment):
    subprocess.run(
        command,
        cwd=folder,
        env=environment | {"PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=sys.stderr,
        timeout=_TURN_SECONDS,
        check=True,
    )
