"""Each client's way of telling what a tool did. Those of VS Code and Cursor are from their docs."""

import json

import pytest

from mcp_bridge.hooks.events import read_event
from mcp_bridge.hooks.tool_use import read_tool_use

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-1\n+2\n*** Add File: src/b c.py\n+3\n"
BOOM = "ValueError: boom"
BROKE = {"hook_event_name": "PostToolUseFailure", "error": BOOM}


def from_copilot(code):
    text = f"{BOOM}\n<shellId: 0 completed with exit code {code}>"
    return {"tool_result": {"text_result_for_llm": text}}


def use(folder, client, tool, arguments, **more):
    event = {"tool_name": tool, "tool_input": arguments, **more}
    return read_tool_use(read_event(client, json.dumps(event).encode()), folder)


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "files", "edits"),
    [
        ("claude", "Read", {"file_path": "src/a.py"}, ["a.py"], 0),
        ("claude", "Edit", {"file_path": "src/a.py", "new_string": "x"}, ["a.py"], 1),
        ("claude", "TodoWrite", {"todos": [{"content": "src/a.py"}]}, [], 0),
        ("claude", "Bash", {"command": "python src/a.py"}, [], 0),
        ("codex", "apply_patch", {"command": PATCH}, ["a.py", "b c.py"], 2),
        ("codex", "Bash", {"command": "nl -ba src/a.py|sed -n '1,9p'"}, ["a.py"], 0),
        (
            "codex",
            "Bash",
            {"command": 'cd src && cat "b c.py" gone.py\ncat a.py'},
            ["b c.py", "a.py"],
            0,
        ),
        ("codex", "Bash", {"command": "Get-Content -Path src/a.py; echo 'open"}, ["a.py"], 0),
        ("gemini", "replace", {"file_path": "src/a.py"}, ["a.py"], 1),
        ("opencode", "apply_patch", {"patchText": PATCH}, ["a.py", "b c.py"], 2),
        ("opencode", "bash", {"command": "head a.py", "workdir": "src"}, ["a.py"], 0),
        ("vscode", "Read", '{"path": "src/a.py"}', ["a.py"], 0),
        ("vscode", "Edit", PATCH, ["a.py", "b c.py"], 2),
        ("vscode", "editFiles", {"files": ["src/a.py"]}, ["a.py"], 1),
        (
            "vscode",
            "multi_replace_string_in_file",
            {"replacements": [{"filePath": "src/a.py"}]},
            ["a.py"],
            1,
        ),
        ("vscode", "list_dir", {"path": "src"}, [], 0),
        ("cursor", "Write", {"file_path": "src/a.py"}, ["a.py"], 1),
        ("claude", "Read", {"file_path": ["\0", 3, None]}, [], 0),
    ],
)
def test_the_files_that_a_tool_read_or_edited(tmp_path, client, tool, arguments, files, edits):
    (tmp_path / "src").mkdir()
    for name in ("a.py", "b c.py"):
        (tmp_path / "src" / name).touch()
    found = use(tmp_path, client, tool, arguments)
    assert (found.files, found.edits) == (tuple(str(tmp_path / "src" / f) for f in files), edits)


@pytest.mark.parametrize(
    ("client", "command", "result", "failed"),
    [
        ("claude", "make", BROKE, True),
        ("claude", "make", BROKE | {"is_interrupt": True}, False),
        ("claude", "make", {"tool_response": {"stdout": f"{BOOM}\nExit code 1"}}, False),
        (
            "gemini",
            "make",
            {"tool_response": {"llmContent": f"Output: {BOOM}\nExit Code: 3"}},
            True,
        ),
        ("gemini", "make", {"tool_response": {"llmContent": f"Output: {BOOM}"}}, False),
        ("opencode", "make", {"tool_response": {"output": BOOM, "exit_code": 3}}, True),
        ("opencode", "make", {"tool_response": {"output": BOOM, "exit_code": 0}}, False),
        ("vscode", "make", from_copilot(3), True),
        ("vscode", "make", from_copilot(0), False),
        ("vscode", "make", {"tool_response": BOOM}, True),
        ("cursor", "make", {"tool_output": json.dumps({"exitCode": 1, "stdout": BOOM})}, True),
        ("codex", "make | tail", {"tool_response": BOOM}, True),
        ("codex", "pytest", {"tool_response": "12 passed, 0 failed, no errors"}, False),
        ("codex", "cd src && rg boom | head", {"tool_response": BOOM}, False),
        ("codex", "git push", {"tool_response": f"To origin\nerror: {BOOM}"}, True),
    ],
)
def test_whether_a_command_failed(tmp_path, client, command, result, failed):
    failure = use(tmp_path, client, "Bash", {"command": command}, **result).failure
    assert failure.removeprefix("To origin\nerror: ") == (BOOM if failed else "")
