"""What reaches the model in each real assistant, after `init`. `.ci/clients` installs them."""

import os
from dataclasses import replace

import pytest

from mcp_bridge.answers.checks import SENT_BACK
from mcp_bridge.editors.installing import install
from mcp_bridge.editors.launch import Launch
from mcp_bridge.hooks.capture import CHECKPOINT, LESSON
from mcp_bridge.server import INSTRUCTIONS
from mcp_bridge.tools.registry import TOOLS
from tests.clients.assistants import ASSISTANTS
from tests.clients.isolated import ROOT, Turn, converse
from tests.clients.shop import (
    ASKED,
    FIX,
    INJECTED,
    LEFT_OUT,
    PINNED,
    QUESTION,
    SCOPED,
    counts,
    forbid,
    stock,
    talk,
)

pytestmark = pytest.mark.skipif(
    not os.environ.get("AIMEMORY_TEST_CLIENTS"), reason='Needs `eval "$(.ci/clients)"`.'
)


@pytest.fixture
def shop(sandbox):
    return stock(sandbox)


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "copilot"])
def test_memories_arrive_when_they_matter_and_only_once(shop, name):
    does, orders = ASSISTANTS[name], shop / "src/api/orders.py"
    work = (
        does.shell(f"cd {shop / 'src'}"),  # Claude Code then runs its hooks from there.
        does.read(orders),
        does.shell(f"cat {orders}"),
        does.shell(f"sh {shop / 'src/ledger.sh'}"),
        *(does.create(shop / f"src/new_{number}.py") for number in range(3)),
    )

    first, second = talk(name, shop, Turn("ok, go on", work), Turn(QUESTION))

    if name == "codex":  # It hides the tools behind a search, and shows this line in their place.
        assert INSTRUCTIONS.splitlines()[0][:60] in second[0]
    else:
        assert all(f'{tool}"' in first[0] for tool in TOOLS)
    assert counts(PINNED, first[:8]) == [1] * 8
    assert counts(INJECTED, first[:2]) == [0, 0]
    assert counts(SCOPED, first[:5]) == [0, 0, 1, 1, 1]
    assert counts(FIX, first[:5]) == [0, 0, 0, 0, 1]
    assert counts(ASKED, [first[-1], second[0]]) == [0, 1]
    assert [second[0].count(text) for text in (PINNED, SCOPED, FIX)] == [1, 1, 1]
    assert counts(CHECKPOINT, first[6:]) == [0, 1]  # With the third edit, and no turn after it.
    assert counts(LESSON, [first[-1], *second]) == [0, 1]


@pytest.mark.parametrize("name", ["claude", "codex", "opencode", "copilot"])
def test_bootstrap_is_short_and_a_compaction_brings_the_rules_back(shop, name):
    does = ASSISTANTS[name]
    read, bootstrap = does.read(shop / "src/api/orders.py"), does.memory("mem_bootstrap")
    if does.full_window:
        filling = replace(does.shell("true"), context_tokens=does.full_window)
        # Copilot CLI compacts in the background, so a command waits for its hook.
        forgotten = f"grep -qs 'due.: true' {shop}/.memoria/hooks/*.json"
        waiting = does.shell(f"for i in $(seq 100); do {forgotten} && break; sleep 0.2; done")
        work = (read, bootstrap, filling, *[waiting] * (name == "copilot"), read)
        turns = [Turn("ok, go on", work)]
    else:
        turns = [Turn("ok, go on", (read, bootstrap)), Turn("/compact"), Turn("ok, go on", (read,))]

    requests = [request for turn in talk(name, shop, *turns, folder="src") for request in turn]

    assert (requests[2].count(PINNED), LEFT_OUT in requests[2]) == (1, True)
    since = requests[-1].rpartition(LEFT_OUT)[2]  # All of it, once the summary has replaced that.
    assert (since.count(PINNED), since.count(SCOPED)) == (1, 1)


def test_claude_works_on_when_the_checkout_has_moved(sandbox):
    moved = Launch(("python", str(sandbox.root / "moved/manage.py")))
    install(sandbox.root, ROOT / "templates/assistant", ["claude"], moved)
    (sandbox.root.parent / "home").mkdir()
    [requests] = converse("claude", sandbox.root, [Turn(QUESTION)])
    assert QUESTION in requests[0]


def test_opencode_is_sent_back_to_a_broken_check_when_it_stays_open(shop, sandbox):
    forbid(sandbox)
    edit = ASSISTANTS["opencode"].create(shop / "src/stubs/new.py")
    [requests] = talk("opencode-server", shop, Turn("ok, go on", (edit,), until=SENT_BACK))
    assert counts(SENT_BACK, requests) == [0, 0, 1]
