"""Every hook line that `init` writes, run by sh and by the PowerShell of `.ci/powershell`."""

import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from mcp_bridge.editors.clients import CLIENTS
from mcp_bridge.editors.hooks import NOT_INSTALLED, installed_hooks
from mcp_bridge.editors.installing import install
from mcp_bridge.editors.launch import Launch
from tests.mcp_bridge.editors.test_installing import TEMPLATES

pytestmark = pytest.mark.skipif(os.name == "nt", reason="The stand-in command is a sh script.")

POWERSHELL = os.environ.get("AIMEMORY_TEST_POWERSHELL")
SHELLS = [
    pytest.param(["sh", "-c"], id="sh"),
    pytest.param(["bash", "-c"], id="bash"),
    pytest.param(
        ["zsh", "-c"], id="zsh", marks=pytest.mark.skipif(not shutil.which("zsh"), reason="No zsh.")
    ),
    pytest.param(
        [POWERSHELL, "-NoProfile", "-NonInteractive", "-Command"],
        id="powershell",
        marks=pytest.mark.skipif(not POWERSHELL, reason='Needs `eval "$(.ci/powershell)"`.'),
    ),
]
WITH_FILES = [name for name, client in CLIENTS.items() if client.hook]
ODD_FOLDER = "José O'Neil\u2019s $HOME"
EVENT = '{"prompt": "año"}'


def program(folder, name, script):
    (path := folder / name).parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
    path.chmod(0o755)
    return str(path)


def run_all(root, shell, *words):
    """Each hook's client and moment, and how its line ended."""
    install(root, TEMPLATES, WITH_FILES, Launch(words))
    keys = ("powershell", "commandWindows", "command") if shell[0] == POWERSHELL else ("command",)
    lines = {}
    for name in WITH_FILES:
        entries = installed_hooks(root, CLIENTS[name].hook.name)
        for hook in CLIENTS[name].hook.hooks:
            line = next(filter(None, map(entries[hook.event].get, keys)))
            lines[line] = (name, hook.moment)

    def run(line):
        environment = os.environ | {"PATH": f"{root}:{os.environ['PATH']}", "HOME": str(root)}
        environment |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
        options = {"capture_output": True, "encoding": "utf-8", "timeout": 120}
        return subprocess.run([*shell, line], input=EVENT, env=environment, check=False, **options)

    with ThreadPoolExecutor(2) as pool:
        return dict(zip(lines.values(), pool.map(run, lines), strict=True))


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("name", ["stand-in", f"{ODD_FOLDER}/stand-in"])
def test_the_command_gets_its_arguments_and_the_event(tmp_path, shell, name):
    path = program(tmp_path, name, 'printf "%s|" "$@"; cat')
    ended = run_all(tmp_path, shell, path if "/" in name else name, "d'a b;é")
    for (client, moment), done in ended.items():
        assert (done.returncode, done.stderr) == (0, "")
        assert done.stdout == f"d'a b;é|hook|{moment}|--client|{client}|{EVENT}"


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("fault", ["not on the PATH", "moved", "exits 2"])
def test_without_the_command_all_exit_0_and_the_start_alone_speaks(tmp_path, shell, fault):
    command = {
        "not on the PATH": "no-such-aimemory",
        "moved": str(tmp_path / ODD_FOLDER / "gone"),
        "exits 2": program(tmp_path, "broken", "exit 2"),
    }[fault]
    for (client, moment), done in run_all(tmp_path, shell, command).items():
        said = set(json.loads(done.stdout or "{}").values())
        assert (done.returncode, said) == (0, {NOT_INSTALLED} if moment == "start" else set())
        assert client != "gemini" or not done.stderr  # It would show it at each event.


@pytest.mark.parametrize(
    ("client", "tools"),
    [
        (
            "vscode",
            "Read Edit Write Bash read_powershell runTests run_task aimemory-mem_checkpoint",
        ),
        (
            "vscode",
            "read_file replace_string_in_file get_terminal_output mcp_ai_memory_mem_context",
        ),
        ("claude", "Read Edit Write Bash PowerShell TaskOutput mcp__aimemory__mem_checkpoint"),
        ("codex", "Bash apply_patch mcp__aimemory__mem_checkpoint"),
        ("cursor", "Read Write Shell MCP:mem_checkpoint"),
        ("gemini", "read_file replace run_shell_command mcp_aimemory_mem_checkpoint"),
    ],
)
def test_a_tool_hook_runs_for_the_tools_that_matter_and_not_for_searches(client, tools):
    matcher = next(hook.matcher for hook in CLIENTS[client].hook.hooks if hook.moment == "tool")
    tried = [*tools.split(), "Grep", "Glob", "TodoWrite", "list_dir", "web_fetch"]
    assert [tool for tool in tried if re.search(matcher, tool)] == tools.split()
