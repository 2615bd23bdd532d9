"""Checks, through a conversation."""

import json

import pytest

from memories.serving import stores
from memories.write.drafts import Draft
from memories.write.review import review
from memories.write.save import save, update
from tests.mcp_bridge.hooks.test_hook import hook

TEXT = "Use the logger, and uv."
CHECK = {"forbid": r"\bprint\(", "forbid_command": "^pip install", "example": "print(1)"}


@pytest.fixture
def rule(sandbox):
    sandbox.write("app.py", "print('committed')\n")
    sandbox.commit()
    memory = sandbox.save("No print", TEXT, "convention", **CHECK)
    review(sandbox.workspace, sandbox.actor, memory.file_name, "approved")
    sandbox.write("app.py", "print('committed')\nprint('the user')\n")
    hook(sandbox, "start")
    return memory


def append(sandbox, line, path="app.py"):
    with (sandbox.root / path).open("a", encoding="utf-8") as file:
        file.write(f"{line}\n")


def edit(sandbox, line, path="app.py", **event):
    append(sandbox, line, path)
    return hook(sandbox, "tool", tool_name="Edit", tool_input={"file_path": path}, **event)


def shell(sandbox, command, moment="command", client="claude"):
    return hook(sandbox, moment, client, tool_name="Bash", tool_input={"command": command})


def test_a_new_line_is_told_once_and_older_ones_never(sandbox, rule):
    assert edit(sandbox, "x = 1") == ""
    said = edit(sandbox, "print(x)")
    assert all(part in said for part in ("`app.py:4` ", "No print", TEXT))
    assert "app.py:2" not in said
    assert "No print" not in edit(sandbox, "y = 2")
    assert "app.py:6" in edit(sandbox, "print(x)")


def test_a_rule_saved_in_the_conversation_holds_at_once(sandbox):
    sandbox.write("app.py", "print('the user')\n")  # There is no commit yet.
    hook(sandbox, "start")
    sandbox.save("No print", TEXT, "convention", **CHECK)
    assert "`app.py:2` \\u00b7 proposed" in edit(sandbox, "print(1)")
    assert hook(sandbox, "stop") == ""


def test_the_stop_sends_back_once_for_a_shells_edit_even_if_committed(sandbox, rule):
    append(sandbox, "print(1)", "new.py")
    sandbox.commit()
    reply = json.loads(hook(sandbox, "stop"))
    assert (reply["decision"], "`new.py:1` " in reply["reason"]) == ("block", True)
    assert "app.py" not in reply["reason"]
    assert hook(sandbox, "prompt", prompt=reply["reason"]) == hook(sandbox, "stop") == ""


def test_the_stop_is_silent_about_the_users_lines_and_those_of_another_branch(sandbox, rule):
    sandbox.git("switch", "-qc", "theirs")
    append(sandbox, "print(1)", "theirs.py")
    sandbox.commit()
    sandbox.git("switch", "-q", "main")
    append(sandbox, "print(2)", "typed.py")
    hook(sandbox, "prompt", prompt="go on")
    sandbox.git("merge", "-q", "theirs")
    assert hook(sandbox, "stop") == ""


def test_an_edit_of_a_renamed_file_is_not_blamed_for_its_old_lines(sandbox, rule):
    sandbox.git("checkout", "app.py")
    (sandbox.root / "app.py").rename(sandbox.root / "main.py")
    assert edit(sandbox, "x = 1", "main.py") == ""


def test_an_edit_that_vs_code_writes_after_its_hook_is_told_at_the_next_tool(sandbox, rule):
    event = {"transcript_path": "chat.jsonl", "tool_input": {"filePath": "app.py"}}
    assert hook(sandbox, "tool", "vscode", tool_name="create_file", **event) == ""
    append(sandbox, "print(1)")
    assert "`app.py:3` " in hook(sandbox, "tool", "vscode", tool_name="read_file", **event)


def test_a_scoped_rule_that_is_broken_is_quoted_once(sandbox):
    sandbox.save("No print", TEXT, "convention", applies_to=["*.py"], **CHECK)
    assert edit(sandbox, "print(1)").count(TEXT) == 1


def test_a_subagent_is_told_too(sandbox, rule):
    hook(sandbox, "tool", tool_name="Read", tool_input={"file_path": "app.py"}, agent_id="a")
    assert "`app.py:3` " in edit(sandbox, "print(1)", agent_id="a")


def test_a_required_change_is_asked_for_until_it_is_made(sandbox, rule):
    check = {"applies_to": ["models.py"], "requires_change": ["migrations/**"]}
    memory = sandbox.save("Migrate", "Make one.", "convention", **check)
    review(sandbox.workspace, sandbox.actor, memory.file_name, "approved")
    assert "with no change in `migrations/**`" in edit(sandbox, "a = 1", "models.py")
    assert edit(sandbox, "b = 1", "models.py") == ""
    sandbox.write("migrations/0001.py", "")
    assert hook(sandbox, "stop") == ""


def test_an_approved_check_refuses_every_time_despite_an_unreviewed_edit(sandbox, rule):
    update(sandbox.workspace, sandbox.actor, rule.file_name, forbid_command="")
    for _ in range(2):
        reply = json.loads(shell(sandbox, "cd api && pip install x"))["hookSpecificOutput"]
        assert reply["permissionDecision"] == "deny"
        assert TEXT in reply["permissionDecisionReason"]
    assert shell(sandbox, "uv add x") == ""


@pytest.mark.parametrize(("client", "when"), [("claude", [True, False]), ("gemini", [False, True])])
def test_a_proposed_check_warns_once_and_the_users_own_counts(sandbox, tmp_path, client, when):
    sandbox.restart(AIMEMORY_HOME=str(tmp_path / "own"))
    own = stores.for_scope(sandbox.workspace, sandbox.actor, "user")
    save(own, sandbox.actor, Draft(title="No pip", content=TEXT, type="convention", **CHECK))
    said = [shell(sandbox, "pip install x", moment, client) for moment in ("command", "tool")]
    assert [TEXT in text for text in said] == when
    assert "deny" not in "".join(said)


def test_a_pattern_that_cannot_run_is_named_once(sandbox):
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    sandbox.write(".github/memory/rule.md", "---\nforbid: print(\n---\n# No print\n")
    assert "not checked: fileName: `rule.md`" in edit(sandbox, "x = 1")
    assert edit(sandbox, "y = 1") == ""


def test_at_the_stop_what_could_not_be_checked_is_shown_and_sends_nobody_back(sandbox, rule):
    sandbox.write("large.py", "x = 1\n" * 400_000)
    [(key, text)] = json.loads(hook(sandbox, "stop")).items()
    assert (key, "not checked" in text, "large.py" in text) == ("systemMessage", True, True)


def test_the_switch_turns_all_of_it_off(sandbox, rule):
    sandbox.write(".aimemory.toml", "[hooks]\nchecks = false\n")
    assert edit(sandbox, "print(1)") + shell(sandbox, "pip install x") + hook(sandbox, "stop") == ""


def test_a_conversations_file_holds_no_code(sandbox, rule):
    edit(sandbox, "print('zebra')")
    shell(sandbox, "pip install zebra")
    [kept] = (sandbox.config.local_folder / "hooks").glob("*.json")
    assert not any(word in kept.read_text("utf-8") for word in ("zebra", "print", "app.py"))


def test_a_required_change_in_an_earlier_commit_of_the_branch_counts(sandbox, rule):
    sandbox.save("Tell", "Add a line.", "convention", requires_change=["CHANGELOG.md"])
    sandbox.git("switch", "-qc", "feature")
    sandbox.write("CHANGELOG.md", "New.\n")
    sandbox.commit()
    hook(sandbox, "prompt", prompt="go on")
    assert "with no change" not in edit(sandbox, "a = 1")


def test_an_own_commit_still_counts_after_git_logs_a_step_that_moves_nothing(sandbox, rule):
    append(sandbox, "print(1)", "new.py")
    sandbox.commit()
    sandbox.git("switch", "-qc", "feature")
    assert "`new.py:1` " in hook(sandbox, "stop")
