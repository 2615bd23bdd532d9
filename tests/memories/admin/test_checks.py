"""What a reviewer and a REST client see of a check."""

import pytest

from tests.mcp_bridge.hooks.test_checking import edit
from tests.mcp_bridge.hooks.test_hook import hook
from tests.memories.admin.desk import QUEUE, url
from tests.memories.api.callers import Rest, make_token

CHECK = {"forbid": r"print\(", "example": "print(1)"}


@pytest.fixture
def rule(sandbox):
    sandbox.write("src/a.py", "x = 1\nprint('<b>')\n")
    return sandbox.save("No print", "Log.", "convention", **CHECK)


def test_only_a_reviewer_sees_what_it_matches_today(rule, reviewer, writer):
    for page in (QUEUE, url(rule)):
        text = reviewer.get(page).text
        assert all(part in text for part in ("print(1)", "matches 1 line", "print('<b>')"))
    assert "src/a.py" not in writer.get(url(rule)).text


def test_usage_counts_the_lines_that_broke_it_and_those_that_were_mended(sandbox, rule, reviewer):
    hook(sandbox, "start")
    edit(sandbox, "print(1)\nprint(2)", "mended.py")
    edit(sandbox, "print(3)", "reworded.py")
    sandbox.write("mended.py", "log(1)\n")
    sandbox.write("reworded.py", "print(4)\n")
    hook(sandbox, "stop")
    assert "No print2 of 3" in reviewer.get("/admin/usage/").text
    assert "and 2 mended" in sandbox.command("usage").out


def test_rest_carries_checks_and_use_when_and_refuses_a_bad_pattern(sandbox):
    rest, path = Rest(make_token()), f"memories/{sandbox.save('Tabs').file_name}"
    given = CHECK | {"use_when": ["logging"], "forbid_command": "^pip", "requires_change": ["a/**"]}
    rest.ok("PATCH", path, given)
    assert given.items() <= rest.ok("GET", path).items()
    assert "not a valid" in rest.send("PATCH", path, {"forbid": "print("}).text
