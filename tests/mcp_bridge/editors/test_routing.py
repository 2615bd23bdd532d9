"""The routing contract: the documented matrix, the agent files and the server's tools agree."""

import re
from pathlib import Path

import pytest
import yaml

from mcp_bridge.editors.installing import sealed
from mcp_bridge.server import tool_list

pytestmark = pytest.mark.critical

ROOT = Path(__file__).parents[3]
KIT = ROOT / "templates" / "assistant"
COORDINATOR = "Memory Coordinator"
# Other camelCase or snake_case words that the kit may quote: commands, and values.
NOT_OF_THE_TOOLS = {"erase_memory"}


def read(path):
    _, front, body = path.read_text(encoding="utf-8").split("---\n", 2)
    return yaml.safe_load(front) | {"body": body, "id": path.name.removesuffix(".agent.md")}


def table(text, heading):
    section = text.split(f"## {heading}\n")[1].split("\n## ")[0]
    names, _, *rows = (
        [cell.strip() for cell in line.strip("|").split("|")]
        for line in section.splitlines()
        if line.startswith("|")
    )
    return [dict(zip(names, row, strict=True)) for row in rows]


def quoted(text):
    return re.findall(r"`([^`\n]+)`", text)


def granted(agent):
    return {name.removeprefix("aimemory/") for name in agent["tools"]}


AGENTS = {agent["name"]: agent for agent in map(read, sorted(KIT.glob("agents/*.md")))}
SPECIALISTS = {name: agent for name, agent in AGENTS.items() if name != COORDINATOR}
ROUTES = {row["Route"]: row for row in table(AGENTS[COORDINATOR]["body"], "Routes")}
PAGE = (ROOT / "docs" / "agents.md").read_text(encoding="utf-8")
CASES = table(PAGE, "Case matrix")


@pytest.fixture(scope="module")
def tools():
    return {tool.name: tool for tool in tool_list()}


def test_the_specialists_hold_every_tool_of_the_server_and_no_other(tools):
    held = {name for agent in SPECIALISTS.values() for name in agent["tools"]}
    assert held == {f"aimemory/{name}" for name in tools}
    assert {quoted(route["Tools"])[0] for route in ROUTES.values()} == set(tools)


def test_the_researcher_only_reads(tools):
    names = granted(AGENTS["Memory Researcher"])
    assert all(tools[name].annotations.read_only_hint for name in names)


def test_the_coordinator_reaches_every_specialist_and_routes_within_their_tools():
    assert AGENTS[COORDINATOR]["tools"] == ["agent", "aimemory/*"]
    assert set(AGENTS[COORDINATOR]["agents"]) == set(SPECIALISTS)
    for route in ROUTES.values():
        assert set(quoted(route["Tools"])) <= granted(SPECIALISTS[route["Agent"]])


@pytest.mark.parametrize("name", SPECIALISTS)
def test_a_specialist_is_told_of_exactly_its_own_tools(name, tools):
    assert set(quoted(AGENTS[name]["body"])) & set(tools) == granted(AGENTS[name])


def test_the_kit_names_no_tool_or_argument_that_the_server_lacks(tools):
    known = {*tools, *(name for t in tools.values() for name in t.input_schema["properties"])}
    for path in KIT.rglob("*.md"):
        words = quoted(path.read_text(encoding="utf-8"))
        names = {word for word in words if re.fullmatch(r"[a-z]+[_A-Z]\w+", word)}
        assert names <= known | NOT_OF_THE_TOOLS, path.name


def test_the_page_describes_the_agents_as_they_are():
    rows = table(PAGE, "Agents")
    assert {row["Name"] for row in rows} == set(AGENTS)
    for row in rows:
        agent = AGENTS[row["Name"]]
        assert quoted(row["ID"]) == [agent["id"]]
        assert agent["description"].startswith(row["In Spanish"])
        assert row["Name"] == COORDINATOR or set(quoted(row["Tools"])) == granted(agent)


def test_every_case_follows_the_coordinators_routes():
    for case in CASES:
        steps = [] if case["Route"] == "none" else case["Route"].split(" → ")
        for column, no_step in (("Agent", COORDINATOR), ("Tools", "none")):
            expected = " → ".join(ROUTES[step][column] for step in steps) or no_step
            assert case[column] == expected, case["Request"]
        if "update" in steps:
            assert steps[steps.index("update") - 1] == "recall", case["Request"]
        if case["Kind"] == "unclear":
            assert steps in ([], ["recall"]), case["Request"]


def test_the_matrix_covers_every_route_and_both_languages():
    assert len(CASES) >= 20
    assert {step for case in CASES for step in case["Route"].split(" → ")} == {*ROUTES, "none"}
    assert {(case["Kind"], case["Language"]) for case in CASES} == {
        (kind, language)
        for kind in ("plain", "mixed", "unclear", "outside")
        for language in ("en", "es")
    }


def test_the_skills_are_in_the_form_that_editors_load():
    skills = {path.parent.name: read(path) for path in KIT.glob("skills/*/SKILL.md")}
    assert set(skills) >= {"session-start", "what-to-remember", "learn-from-reviews"}
    for folder, skill in skills.items():
        assert skill["name"] == folder
        assert 0 < len(skill["description"]) <= 1024


def test_this_repository_uses_the_current_kit():
    for template in KIT.rglob("*.md"):
        installed = (ROOT / ".github" / template.relative_to(KIT)).read_text(encoding="utf-8")
        assert installed == sealed(template.read_text(encoding="utf-8")), "Run manage.py init."
