"""What reaches the model in VS Code's two harnesses, after `init`. `.ci/vscode` installs it.

The editor starts slowly, so one conversation serves every test. To add a step, say something more
in `converse`, and assert on what it returns.
"""

import json
import os
from pathlib import Path

import pytest

from mcp_bridge.answers.checks import AFTER_EDIT, REFUSED
from mcp_bridge.editors.installing import install
from mcp_bridge.hooks.capture import CHECKPOINT
from mcp_bridge.tools.registry import TOOLS
from tests.clients import editor
from tests.clients.assistants import ASSISTANTS
from tests.clients.isolated import ROOT, Turn, in_isolation
from tests.clients.shop import (
    ASKED,
    FIX,
    LAUNCH,
    PINNED,
    QUESTION,
    SCOPED,
    counts,
    forbid,
    stock,
    talk,
)
from tests.sandbox import Sandbox

pytestmark = pytest.mark.skipif(
    not os.environ.get("AIMEMORY_TEST_VSCODE"), reason='Needs `eval "$(.ci/vscode)"`.'
)

FACT = {"title": "Tokens expire after 15 minutes", "content": "The zebra job rotates them."}


def converse(shop, environment, model):
    orders, seen = shop / "src/api/orders.py", {}
    with editor.open_chat(shop, environment, model) as chat:

        def step(name, prompt, *calls):
            # A tool hook is not awaited, so its text may only come with the next prompt.
            seen[name] = chat.say(prompt, *calls)
            chat.page.wait_for_timeout(2000)
            seen[name] += chat.say("ok, go on")

        step("read", "ok, go on", editor.read(orders))
        step("edit", "ok, go on", editor.replace(orders, "15", "30"))
        step("failure", "ok, go on", editor.shell("sh src/ledger.sh"))
        step("edits", "ok, go on", *(editor.create(shop / f"src/new_{n}.py") for n in range(3)))
        save = editor.memory("guardar_en_memoria", type="decision", **FACT)
        search = editor.memory("buscar_en_memoria", query="when do tokens expire")
        step("tools", QUESTION, save, search)
        touches = (editor.shell(f"touch {shop / name}") for name in ("forbidden", "allowed"))
        step("check", "ok, go on", editor.create(shop / "src/stubs/new.py"), *touches)
        seen["touched"] = [(shop / name).exists() for name in ("forbidden", "allowed")]
        seen["servers"] = chat.servers()
        seen["commands"] = chat.completions("/session")
        step("session", "/session-start tokens ")
        chat.choose_agent("Agent", "Memory Researcher")
        seen["researcher"] = chat.say("ok, go on")
    return seen


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    sandbox = Sandbox(tmp_path_factory.mktemp("vscode") / "shop")
    shop = stock(sandbox)
    forbid(sandbox)
    install(shop, ROOT / "templates/assistant", ["vscode"], LAUNCH)
    folder = Path(os.environ["AIMEMORY_TEST_VSCODE"])
    return in_isolation(converse, shop, f"{folder}/node_modules/.bin:{folder}/node/bin")


def tools_in(request):
    return {tool["function"]["name"] for tool in json.loads(request)["tools"]}


def test_the_first_request_has_the_tools_and_the_briefing(seen):
    assert {f"mcp_ai_memory_{tool}" for tool in TOOLS} <= tools_in(seen["read"][0])
    assert seen["read"][0].count(PINNED) == 1


def test_a_rule_comes_when_its_file_is_read_and_again_when_it_is_edited(seen):
    assert counts(SCOPED, [seen["read"][0], seen["read"][-1], seen["edit"][-1]]) == [0, 1, 2]


def test_a_failed_command_brings_its_fix(seen):
    assert counts(FIX, [seen["failure"][0], seen["failure"][-1]]) == [0, 1]


def test_edits_with_no_save_bring_the_reminder(seen):
    assert CHECKPOINT not in seen["edits"][0]
    assert any(CHECKPOINT in request for request in seen["edits"])


def test_a_prompt_brings_its_answer(seen):
    assert counts(ASKED, [seen["edits"][-1], seen["tools"][0]]) == [0, 1]


def test_what_is_saved_is_found(seen):
    before, saved, found = counts(FACT["content"], seen["tools"][:3])
    assert (before, "Saved: " in seen["tools"][1], found - saved) == (0, True, 1)


def test_a_forbidden_line_is_told_and_a_forbidden_command_does_not_run(seen):
    assert all(text in seen["check"][-1] for text in (AFTER_EDIT, "stubs/new.py:1", REFUSED))
    assert seen["touched"] == [False, True]


def test_there_is_one_server(seen):
    assert sum("aimemory" in row for row in seen["servers"]) == 1


def test_session_start_is_offered_once_and_leaves_the_agent_able_to_edit(seen):
    assert sum("session-start" in row for row in seen["commands"]) == 1
    assert "create_file" in tools_in(seen["session"][-1])


def test_an_agent_gets_only_its_own_memory_tools(seen):
    offered = {name.removeprefix("mcp_ai_memory_") for name in tools_in(seen["researcher"][0])}
    assert offered & set(TOOLS) == {
        "buscar_en_memoria",
        "listar_memorias",
        "mem_context",
        "mem_bootstrap",
    }


def test_the_copilot_harnesss_runtime_gets_everything_on_time(sandbox):
    """That harness asks for a sign-in, so its runtime is driven through the SDK."""
    shop, does = stock(sandbox), ASSISTANTS["copilot-runtime"]
    forbid(sandbox)
    work = (
        does.read(shop / "src/api/orders.py"),
        does.shell("sh src/ledger.sh"),
        does.memory("guardar_en_memoria", type="decision", **FACT),
        does.memory("buscar_en_memoria", query="when do tokens expire"),
        does.shell("touch forbidden"),
    )

    [requests] = talk("copilot-runtime", shop, Turn(QUESTION, work))

    assert [requests[0].count(text) for text in (PINNED, ASKED)] == [1, 1]
    assert counts(SCOPED, requests[:2]) == [0, 1]
    assert counts(FIX, requests[1:3]) == [0, 1]
    assert counts(FACT["content"], requests[2:5]) == [0, 1, 2]
    assert (REFUSED in requests[5], (shop / "forbidden").exists()) == (True, False)
