"""When the hooks ask the assistant to save a lesson, a fix or a checkpoint."""

import pytest

from mcp_bridge.answers.briefing import SAVE_LESSONS
from mcp_bridge.hooks.capture import BETTER_FIX, CHECKPOINT, FIX, LESSON
from tests.mcp_bridge.hooks.test_hook import EDIT, ERROR, READ, hook

CORRECTION = "No, we never commit the session inside a service"
SAVE = {"tool_name": "mcp__aimemory__guardar_en_memoria"}


@pytest.fixture
def shop(sandbox):
    return sandbox.use()


def passes(command="make zebra", output="Done.", **arguments):
    return {"tool_name": "Bash", "tool_input": {"command": command} | arguments} | {
        "tool_response": {"stdout": output}
    }


def fails(command="make zebra", error=ERROR):
    return passes(command) | {"hook_event_name": "PostToolUseFailure", "error": error}


STRUGGLE = (fails(), EDIT, fails(), EDIT, passes())


def work(shop, *steps, **event):
    """All that the hooks say."""
    return "".join(hook(shop, "tool", **step, **event) for step in steps)


def asks_for_lesson(shop, prompt=CORRECTION):
    return LESSON in hook(shop, "prompt", prompt=prompt)


@pytest.mark.parametrize("step", [EDIT, passes()])
def test_a_lesson_is_asked_for_once_after_work(shop, step):
    work(shop, READ)
    assert not asks_for_lesson(shop)
    work(shop, step)
    assert [asks_for_lesson(shop), asks_for_lesson(shop)] == [True, False]
    assert len(LESSON.encode()) <= 160


@pytest.mark.parametrize(
    "prompt", ["ok, go on", "sí, gracias", f"<task-notification>{CORRECTION}</task-notification>"]
)
def test_the_request_waits_through_chatter_and_notifications(shop, prompt):
    work(shop, EDIT)
    assert [asks_for_lesson(shop, prompt), asks_for_lesson(shop)] == [False, True]


def test_the_briefing_asks_for_lessons_once(shop):
    assert hook(shop, "start").count(SAVE_LESSONS) == 1


@pytest.mark.parametrize(
    "steps",
    [
        STRUGGLE,
        (fails("python a.py"), fails("cd x && python -u a.py"), passes("python3 x/a.py")),
        (fails(), fails("make -B zebra"), passes("LIBS=/opt/lib make zebra 2>&1 | tail -5")),
        (*[passes("make | tail", ERROR), EDIT] * 2, passes("make | tail")),
    ],
    ids=["edits", "another program", "a variable", "a pipe hides the exit code"],
)
def test_a_fix_is_asked_for_when_a_command_passes_at_last(shop, steps):
    assert FIX not in work(shop, *steps[:-1])
    assert FIX in work(shop, steps[-1])


@pytest.mark.parametrize(
    "steps",
    [
        (fails(), EDIT, passes()),
        (fails(), fails(), EDIT, passes()),
        (fails(), EDIT, fails(), passes()),
        (*STRUGGLE[:-1], passes("make lint")),
        (*STRUGGLE[:-1], passes(run_in_background=True)),
        (*STRUGGLE[:-1], fails(error="")),
        (*[fails(error="AssertionError: 1 != 2"), EDIT] * 2, passes()),
        (*[fails(error="cd: no such file or directory: x"), EDIT] * 2, passes()),
        (*[fails("grep -r x ."), EDIT] * 2, passes("grep -r x .")),
    ],
    ids=[
        *("red and green", "a retry", "flaky", "another command", "not ended", "fails silently"),
        *("a red test", "wrong folder", "a search"),
    ],
)
def test_ordinary_work_is_left_alone(shop, steps):
    assert FIX not in work(shop, *steps)


def test_a_fix_that_is_not_saved_is_not_asked_for_again_in_that_turn(shop):
    assert work(shop, *STRUGGLE, *STRUGGLE).count(FIX) == 1
    hook(shop, "prompt", prompt="ok, go on")
    assert FIX in work(shop, *STRUGGLE)


def test_a_past_fix_that_did_not_help_is_to_be_corrected(shop):
    shop.save("Ledger crash", f"`{ERROR}`. Close it before forking.", "bugfix")
    said = work(shop, *STRUGGLE)
    assert (BETTER_FIX in said, FIX in said) == (True, False)


def test_a_past_fix_that_helped_needs_nothing(shop):
    shop.save("Ledger crash", f"`{ERROR}`. Close it before forking.", "bugfix")
    work(shop, fails(error="KeyError: 'a'"), EDIT, fails(), EDIT)
    assert work(shop, passes()) == ""


def test_capture_can_be_switched_off(shop):
    shop.write(".aimemory.toml", "[hooks]\ncapture = false\n")
    assert SAVE_LESSONS not in hook(shop, "start")
    assert (work(shop, *STRUGGLE), asks_for_lesson(shop)) == ("", False)


def test_the_checkpoint_is_asked_for_with_the_third_edit_and_never_at_the_stop(shop):
    assert [CHECKPOINT in work(shop, EDIT) for _ in range(4)] == [False, False, True, False]
    assert hook(shop, "stop") == ""


def test_no_checkpoint_is_asked_for_after_a_save_or_of_a_subagent(shop):
    assert work(shop, SAVE, *[EDIT] * 3) == ""
    assert work(shop, *[EDIT] * 3, agent_id="a subagent") == ""
    refused = SAVE | {"hook_event_name": "PostToolUseFailure"}
    assert CHECKPOINT in work(shop, refused, *[EDIT] * 3, session_id="two")


def test_edits_outside_the_repository_do_not_count(shop):
    plan = EDIT | {"tool_input": {"file_path": f"{shop.root}-state/plan.md"}}
    assert work(shop, *[plan] * 3, EDIT, EDIT) == ""


def test_usage_counts_the_requests_and_the_saves_of_the_same_turn(shop):
    work(shop, *STRUGGLE, SAVE, SAVE)
    asks_for_lesson(shop)
    work(shop, SAVE, passes())
    asks_for_lesson(shop)
    hook(shop, "prompt", prompt="ok, go on")
    work(shop, SAVE)
    report = shop.command("usage", "--json").json
    counted = {row["kind"]: (row["asked"], row["saved"]) for row in report["capture"]}
    assert counted == {"lesson": (2, 1), "fix": (1, 1), "checkpoint": (0, 0)}
    assert report["recalls"] == 0
    assert "2  lesson, and 1 saved" in shop.command("usage").out


def test_nothing_is_saved_and_no_prompt_or_command_is_stored(shop):
    work(shop, *STRUGGLE, fails())
    assert asks_for_lesson(shop)
    shop.command("usage")
    files = [path for path in shop.config.local_folder.rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files)
    assert b"asked_lesson" in stored
    assert not any(word in stored for word in (b"zebra", b"LedgerError", b"never commit"))


@pytest.mark.parametrize("prompt", ["No, usa pnpm", "never use any", "Don't use mocks"])
def test_a_short_correction_is_no_chatter(shop, prompt):
    work(shop, EDIT)
    assert asks_for_lesson(shop, prompt)
