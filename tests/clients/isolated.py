"""Runs an assistant's turns in namespaces that have loopback only, and that no process outlives."""

import json
import os
import pickle
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tests.clients.assistants import ASSISTANTS
from tests.clients.model import Call, scripted_model

ROOT = Path(__file__).resolve().parents[2]
_TURN_SECONDS = 300


@dataclass(frozen=True)
class Turn:
    """One run of the client. Each after the first resumes the conversation."""

    prompt: str
    calls: tuple[Call, ...] = ()
    until: str = ""  # Text that the model is to get before the turn counts as over.


def converse(name, repository, home, turns, folder=None):
    """For each turn, the requests that the model got, each as JSON text."""
    programs = f"{Path(sys.executable).parent}:{os.environ['AIMEMORY_TEST_CLIENTS']}"
    environment = {
        "HOME": str(home),
        "AIMEMORY_HOME": str(home / "aimemory"),
        "PATH": f"{programs}:/usr/bin:/bin",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "TERM": "dumb",
        "DO_NOT_TRACK": "1",
    }
    plan = (name, repository, repository / (folder or ASSISTANTS[name].folder), turns, environment)
    namespaces = ["--net", "--pid", "--mount-proc", "--kill-child"]
    namespaces += ["--map-root-user"] if os.geteuid() else []
    # The shell stays as process 1, which collects the resident when it ends.
    script = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && "$0" -m tests.clients.isolated; exit'
    done = subprocess.run(
        ["unshare", *namespaces, "sh", "-c", script, sys.executable],
        cwd=ROOT,
        env=environment,
        input=pickle.dumps(plan),
        capture_output=True,
        timeout=_TURN_SECONDS * (len(turns) + 1),
        check=False,
    )
    log = done.stderr.decode(errors="replace")
    assert done.returncode == 0, log
    print(log)  # pytest shows it if the test fails.
    (home / "requests.json").write_bytes(done.stdout)
    return [[json.dumps(r, ensure_ascii=False) for r in turn] for turn in json.loads(done.stdout)]


def _inside(name, repository, folder, turns, environment):
    assert [interface for _, interface in socket.if_nameindex()] == ["lo"]
    assistant, aimemory = ASSISTANTS[name], [sys.executable, ROOT / "manage.py"]

    def run(command):
        subprocess.run(
            command,
            cwd=folder,
            env=environment | {"PWD": str(folder)},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            timeout=_TURN_SECONDS,
            check=True,
        )

    requests = []
    with scripted_model() as model:
        environment |= assistant.prepare(Path(environment["HOME"]), repository, model.url)
        try:
            # With everything loaded in the resident, a slow machine meets no deadline.
            for words in (["search", "warm up"], ["briefing"], ["mcp_serve"]):
                run([*aimemory, *words])
            for turn in turns:
                model.script, model.requests = list(turn.calls), []
                run(assistant.command(turn.prompt, assistant.resume if requests else ()))
                deadline = time.monotonic() + 60
                while turn.until not in json.dumps(model.requests) and time.monotonic() < deadline:
                    time.sleep(0.2)
                assert not model.script, f"The client never asked for {model.script}."
                requests.append(model.requests)
        finally:
            run([*aimemory, "stop"])
    return requests


if __name__ == "__main__":
    json.dump(_inside(*pickle.load(sys.stdin.buffer)), sys.stdout)
