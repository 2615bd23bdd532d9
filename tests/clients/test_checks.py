"""Checks in each real assistant, after `init`. `.ci/clients` installs them."""

import os

import pytest

from mcp_bridge.answers.checks import AFTER_EDIT, REFUSED, SENT_BACK
from mcp_bridge.editors.installing import install, install_hooks
from mcp_bridge.editors.launch import Launch
from tests.clients.assistants import ASSISTANTS
from tests.clients.isolated import ROOT, Turn, converse
from tests.clients.shop import CHECKED, LAUNCH, counts, forbid, stock, talk

pytestmark = [
    pytest.mark.skipif(
        not os.environ.get("AIMEMORY_TEST_CLIENTS"), reason='Needs `eval "$(.ci/clients)"`.'
    ),
    pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode", "copilot"]),
]


@pytest.fixture
def shop(sandbox):
    root = stock(sandbox)
    forbid(sandbox)
    return root


def test_a_forbidden_line_is_told_and_a_forbidden_command_does_not_run(shop, name):
    does = ASSISTANTS[name]
    touches = (does.shell(f"touch {shop / file}") for file in ("forbidden", "allowed"))

    [requests] = talk(
        name, shop, Turn("ok, go on", (does.create(shop / "src/stubs/new.py"), *touches))
    )

    assert counts(AFTER_EDIT, requests[:4]) == [0, 1, 1, 1]
    assert counts("src/stubs/new.py:1", requests[:2]) == [0, 1]
    first, after_edit, after_command = counts(CHECKED, requests[:3])
    assert first < after_edit < after_command
    assert [REFUSED in request for request in requests[1:3]] == [False, True]
    assert [(shop / file).exists() for file in ("forbidden", "allowed")] == [False, True]
    if name != "opencode":  # `opencode run` ends before a plugin hears that the session is idle.
        assert [SENT_BACK in request for request in requests[3:]] == [False, True]


@pytest.mark.parametrize(
    "words", [("aimemory-is-missing",), ("python", "/moved/manage.py")], ids=["missing", "failing"]
)
def test_a_hook_that_cannot_run_refuses_nothing(shop, name, words):
    does, templates = ASSISTANTS[name], ROOT / "templates/assistant"
    install(shop, templates, does.clients, LAUNCH)  # Codex waits for its server.
    for client in does.clients:
        install_hooks(shop, templates, client, Launch(words), replace=True)

    converse(name, shop, [Turn("ok, go on", (does.shell(f"touch {shop / 'forbidden'}"),))])

    assert (shop / "forbidden").exists()
