"""`aimemory hook`, through a conversation."""

import io
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.core.management import call_command

from mcp_bridge.editors.installing import install
from mcp_bridge.editors.launch import Launch
from mcp_bridge.hooks import conversations, moments
from mcp_bridge.hooks.capture import CHECKPOINT
from mcp_bridge.management.commands.hook import Command
from mcp_bridge.tools.registry import TOOLS
from memories.serving import request
from memories.write.review import pin
from tests.mcp_bridge.editors.test_installing import TEMPLATES
from tests.sandbox import MANAGE, Sandbox

PINNED, SCOPED, FIX = "Amounts are whole cents", "Check the tenant first", "Close it before forking"
ERROR = "LedgerError: cursor already closed in forked worker process"
PROMPT = {"prompt": "product thumbnails resized pelican worker"}
READ = {"tool_name": "Read", "tool_input": {"file_path": "src/api/orders.py"}}
EDIT = {"tool_name": "Edit", "tool_input": {"file_path": "src/other.py"}}
FAILED = {
    "hook_event_name": "PostToolUseFailure",
    "tool_name": "Bash",
    "tool_input": {"command": "make"},
    "error": f"Exit code 1\n{ERROR}",
}


@pytest.fixture
def shop(sandbox):
    pin(sandbox.workspace, sandbox.actor, sandbox.save("Money", PINNED, "convention").file_name)
    sandbox.save("Tenants", SCOPED, "convention", applies_to=["src/api/**"])
    sandbox.save("Ledger crash", f"`{ERROR}`. {FIX}", "bugfix")
    sandbox.save("Product thumbnails", "They are resized by the pelican worker.", "pattern")
    sandbox.write("src/api/orders.py", "")
    return sandbox


def run(sandbox, moment, data, client="claude", out=None):
    command, out, err = Command(), out or io.StringIO(), io.StringIO()
    vars(command).update(stdin=io.BytesIO(data), workspace=sandbox.workspace, folder=sandbox.root)
    call_command(command, moment, "--client", client, stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def hook(sandbox, moment, client="claude", **event):
    out, err = run(sandbox, moment, json.dumps({"session_id": "one"} | event).encode(), client)
    assert not err
    return out


def at_each_moment(shop, client="claude", **event):
    """The moments at which the hooks speak."""
    edits = [hook(shop, "tool", client, **EDIT, **event) for _ in range(3)]
    said = {
        "start": PINNED in hook(shop, "start", client, **event),
        "prompt": "pelican" in hook(shop, "prompt", client, **PROMPT, **event),
        "file": SCOPED in hook(shop, "tool", client, **READ, **event),
        "failure": FIX in hook(shop, "tool", client, **FAILED, **event),
        "stop": CHECKPOINT in edits[-1],
    }
    return {moment for moment, spoke in said.items() if spoke}


ALL = {"start", "prompt", "file", "failure", "stop"}


def test_nothing_is_given_twice_in_a_conversation_until_it_is_compacted(shop):
    assert at_each_moment(shop) == ALL
    assert at_each_moment(shop) == set()
    assert hook(shop, "start", source="resume") == ""
    assert at_each_moment(shop, session_id="two") == ALL
    assert SCOPED in hook(shop, "tool", **READ, agent_id="a subagent")
    assert at_each_moment(shop, source="compact") == ALL - {"stop"}


def test_the_briefing_follows_a_compaction_that_starts_no_session(shop):
    at_each_moment(shop, "vscode")
    assert hook(shop, "compact", "vscode") == ""
    after = hook(shop, "tool", "vscode", **READ)
    assert (PINNED in after, SCOPED in after) == (True, True)
    assert hook(shop, "prompt", "vscode", prompt="ok, go on") == ""


def test_a_client_that_forgets_silently_is_given_everything_again_after_a_while(shop, monkeypatch):
    local, runtime = {"transcript_path": "chat.jsonl"}, {"session_id": "two"}
    for event in (local, runtime):
        at_each_moment(shop, "vscode", **event)
    assert hook(shop, "tool", "vscode", **READ, **local) == ""
    monkeypatch.setattr(moments, "REPEAT_AFTER_SECONDS", -1)
    again = hook(shop, "tool", "vscode", **READ, **local)
    assert (again.count(PINNED), again.count(SCOPED)) == (2, 2)  # The reply has two forms.
    assert hook(shop, "tool", "vscode", **READ, **runtime) == ""


def test_an_edit_gets_a_rule_that_an_unnamed_subagent_may_have_had(shop):
    local = {"transcript_path": "chat.jsonl"}
    hook(shop, "tool", "vscode", **READ, **local)
    assert SCOPED in hook(shop, "tool", "vscode", **READ | {"tool_name": "editFiles"}, **local)


@pytest.mark.parametrize(
    ("form", "is_typed"),
    [
        ("<task-notification>\n<summary>{}</summary>\n</task-notification>\nRead it.", False),
        ("<system_notification>{}</system_notification>", False),
        ('<teammate-message teammate_id="a">{}</teammate-message>', False),
        ("[Terminal 4f2 notification: command completed]\n{}", False),
        ("<system-reminder>{}</system-reminder>", False),
        ("<system-reminder>A file is open.</system-reminder>\n{}", True),
        ("<img> {}", True),
    ],
)
def test_only_a_prompt_that_was_typed_brings_memories(shop, form, is_typed):
    assert ("pelican" in hook(shop, "prompt", prompt=form.format(PROMPT["prompt"]))) == is_typed


@pytest.mark.parametrize(
    "tool", ["runTests", "run_task", "get_task_output", "get_terminal_output", "read_powershell"]
)
def test_a_tool_that_names_no_command_gets_the_past_fix(shop, tool):
    assert FIX in hook(shop, "tool", "vscode", tool_name=tool, tool_input={}, tool_response=ERROR)


def test_a_hook_leaves_no_store_in_a_folder_that_is_not_set_up(tmp_path, resident):
    folder = Sandbox(tmp_path / "other")
    assert (folder.run("hook", "start").out, folder.run("stop").status) == ("", 0)
    assert [path.name for path in folder.root.iterdir()] == [".git"]


@pytest.mark.parametrize("making", [("init", "inner"), ("worktree", "add", "inner")])
def test_claudes_hook_keeps_the_projects_memory_in_an_inner_checkout(shop, making):
    shop.commit()
    shop.git(*making)
    checkout = shop.root / "inner" if "worktree" in making else shop.root
    read = READ | {"tool_input": {"file_path": str(checkout / "src/api/orders.py")}}
    done = Sandbox(shop.root / "inner").run(
        "hook", "tool", given=json.dumps(read), CLAUDE_PROJECT_DIR=str(shop.root)
    )
    assert SCOPED in done.out
    assert not (shop.root / "inner/.memoria").exists()


def test_accents_that_cursors_powershell_has_garbled_are_read(shop):
    shop.save("Facturas", "Round them down", "convention", applies_to=["facturación/**"])
    event = {"cursor_version": "3", "tool_name": "Read", "tool_input": {"path": "facturación/a.py"}}
    garbled = json.dumps(event, ensure_ascii=False).encode("utf-8-sig").decode("cp1252")
    assert "Round them down" in run(shop, "tool", garbled.encode("utf-8-sig"), "cursor")[0]


def test_a_client_that_drops_the_briefing_gets_it_again_when_it_resumes(shop):
    at_each_moment(shop, "gemini")
    assert at_each_moment(shop, "gemini", source="resume") == {"start"}


@pytest.mark.parametrize("moment", sorted(ALL))
def test_each_moment_can_be_switched_off(shop, moment):
    shop.write(".aimemory.toml", f"[hooks]\n{moment} = false\n")
    assert at_each_moment(shop) == ALL - {moment}


@pytest.mark.parametrize(
    "text", ["hooks = false", '[hooks]\nstop = "no"', "[hooks]\nfiles = false"]
)
def test_a_wrong_switch_is_explained(shop, text):
    shop.write(".aimemory.toml", text)
    out, err = run(shop, "tool", json.dumps(READ).encode())
    assert (out, "[hooks] takes only start, prompt" in err) == ("", True)
    assert "[hooks] takes only" in shop.command("doctor").out


def test_each_client_gets_its_own_form(shop):
    def reply(client, moment, **event):
        return json.loads(hook(shop, moment, client, session_id=client, **event))

    for client, name in (("claude", "PostToolUse"), ("gemini", "AfterTool")):
        assert reply(client, "tool", **READ)["hookSpecificOutput"]["hookEventName"] == name
    assert reply("claude", "tool", **FAILED)["hookSpecificOutput"]["hookEventName"].endswith("ure")
    both = reply("vscode", "start")
    assert both["additionalContext"] == both["hookSpecificOutput"]["additionalContext"]
    assert list(reply("cursor", "start")) == ["additional_context"]


@pytest.mark.parametrize(
    ("client", "sign"), [("vscode", "timestamp"), ("cursor", "cursor_version")]
)
def test_claudes_hooks_serve_a_client_that_borrows_them_unless_it_has_its_own(shop, client, sign):
    borrowed = json.loads(hook(shop, "start", session_id="two", **{sign: "1"}))
    assert {"additionalContext", "additional_context"} & set(borrowed)
    install(shop.root, TEMPLATES, [client], Launch(("aimemory",)))
    assert at_each_moment(shop, **{sign: "1"}) == set()
    assert at_each_moment(shop, client) == ALL


def test_bootstrap_leaves_out_what_the_start_hook_just_gave_once(shop):
    def bootstrap(door):
        return TOOLS["mem_bootstrap"].call(shop.workspace, shop.workspace.local_actor(door), {})

    hook(shop, "start")
    assert PINNED in bootstrap("mcp:codex-mcp-client")
    short = bootstrap("mcp:claude-code")
    assert (PINNED in short, "again" in short) == (False, True)
    assert PINNED in bootstrap("mcp:claude-code")
    hook(shop, "start", session_id="two")
    for path in (shop.config.local_folder / "hooks").iterdir():
        os.utime(path, (0, 0))
    assert PINNED in bootstrap("mcp:claude-code")


def test_parallel_hooks_give_a_memory_once_and_count_every_edit(shop):
    edit = READ | {"tool_name": "Edit"}
    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(lambda _: hook(shop, "tool", **edit), range(3)))
    assert sum(SCOPED in reply for reply in replies) == 1
    assert sum(CHECKPOINT in reply for reply in replies) == 1


def test_a_briefing_that_was_not_delivered_comes_with_the_next_hook(shop):
    class Gone(io.StringIO):
        def write(self, text):
            raise BrokenPipeError

    with suppress(BrokenPipeError):
        run(shop, "start", b'{"session_id": "one"}', out=Gone())
    assert PINNED in hook(shop, "prompt", prompt="ok, go on")


def test_the_state_is_pruned_hidden_from_git_and_holds_no_prompt(shop, monkeypatch):
    monkeypatch.setattr(conversations, "KEPT_CONVERSATIONS", 3)
    shop.commit()
    for number in range(5):
        hook(shop, "prompt", session_id=f"../{number}", prompt=f"{PROMPT['prompt']} zanzibar")
    files = [path for path in shop.config.local_folder.rglob("*") if path.is_file()]
    assert sum(path.parent.name == "hooks" and path.suffix == ".json" for path in files) == 3
    assert not any(b"zanzibar" in path.read_bytes() for path in files)
    assert shop.git("status", "--porcelain") == ""


def test_a_damaged_state_file_only_costs_a_repetition(shop):
    hook(shop, "tool", **READ)
    [state] = (shop.config.local_folder / "hooks").glob("*.json")
    state.write_bytes(b'{"given": [')
    assert SCOPED in hook(shop, "tool", **READ)


@pytest.mark.parametrize(
    "data",
    [b"", b"[1]", b"\xff\x00{", b"[" * 100_000, b'{"prompt": 3, "tool_name": "Bash", "cwd": {}}'],
    ids=["empty", "a list", "binary", "deep", "wrong types"],
)
def test_bad_input_gets_silence_and_still_a_briefing(shop, data):
    assert [run(shop, moment, data)[0] for moment in ("prompt", "tool", "stop")] == [""] * 3
    assert PINNED in run(shop, "start", data)[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_event_that_came_through_powershell_is_read(shop, encoding):
    assert SCOPED in run(shop, "tool", json.dumps(READ).encode(encoding))[0]


def test_doctor_says_what_is_left_to_do_and_when_a_hook_last_ran(shop):
    install(shop.root, TEMPLATES, ["codex", "gemini"], Launch((sys.executable,)))
    hook(shop, "start", "gemini")
    said = " ".join(shop.command("doctor").out.split())
    for words in (
        "No hook of codex has run here",
        "type /hooks",
        "A hook of gemini last ran at 20",
    ):
        assert words in said


def test_a_wrong_argument_does_not_exit_2_which_would_block_the_prompt(sandbox):
    command = [sys.executable, MANAGE, "hook", "a-later-release's-moment"]
    done = subprocess.run(
        command,
        cwd=sandbox.root,
        env=sandbox.process_environment(),
        input=b"{}",
        capture_output=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (0, b"")


def test_a_hook_looks_at_the_checkout_once(shop, monkeypatch):
    looks, refresh = [], request.refresh
    monkeypatch.setattr(request, "refresh", lambda own: looks.append(own) or refresh(own))
    assert PINNED in hook(shop, "start")
    assert SCOPED in hook(shop, "tool", **READ)
    assert len(looks) == 2
