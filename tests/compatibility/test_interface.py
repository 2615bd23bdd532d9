import json

import pytest

from tests.compatibility import holdings, interface
from tests.compatibility.containment import breaks

RELEASES = sorted(folder.name for folder in holdings.FIXTURES.iterdir() if folder.is_dir())


def released(release, part):
    return json.loads((interface.RELEASES / release / f"{part}.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("part", interface.PARTS)
@pytest.mark.parametrize("release", RELEASES)
def test_each_releases_interface_is_contained_in_todays(sandbox, release, part):
    assert breaks(part, released(release, part), json.loads(interface.describe(part))) == []


def search(tools):
    return tools[0]["inputSchema"]


def argument(name):
    return lambda tools: search(tools)["properties"][name]


def listing(api):
    return api["paths"]["/api/v1/memories"]["get"]


def limit(api):
    return listing(api)["parameters"][1]


def problem(api):
    return api["components"]["schemas"]["Problem"]


def replacing(command, index, text):
    return lambda commands: commands[command].__setitem__(index, text)


TEXT, NULL = {"type": "string"}, {"type": "null"}
BREAKING = [
    ("tools", lambda t: t.pop(), "is gone"),
    ("tools", lambda t: t[0].update(name="search"), "buscar_en_memoria is gone"),
    ("tools", lambda t: t[1]["inputSchema"]["properties"].pop("title"), "title is gone"),
    ("tools", lambda t: search(t)["required"].append("project"), "project is now required"),
    ("tools", lambda t: argument("type")(t)["enum"].pop(), "enum was"),
    ("tools", lambda t: argument("limit")(t).update(default=6), "default was 5"),
    ("tools", lambda t: argument("limit")(t).pop("default"), "default was 5"),
    ("tools", lambda t: argument("limit")(t).update(TEXT), "type was 'integer'"),
    ("tools", lambda t: argument("query")(t).update(maxLength=9), "gained a maxLength"),
    ("tools", lambda t: t[0]["annotations"].update(readOnlyHint=False), "readOnlyHint"),
    ("openapi", lambda a: a["paths"].pop("/api/v1/stats"), "stats is gone"),
    ("openapi", lambda a: limit(a).update(name="size"), "limit in query is gone"),
    ("openapi", lambda a: limit(a).update(required=True), "now required"),
    ("openapi", lambda a: limit(a)["schema"].update(maximum=999), "maximum was 1000"),
    ("openapi", lambda a: limit(a)["schema"].update(minimum=2), "minimum was 1"),
    ("openapi", lambda a: listing(a)["security"].pop(), "security was"),
    ("openapi", lambda a: problem(a)["properties"].pop("message"), "message is gone"),
    ("openapi", lambda a: problem(a)["required"].remove("error"), "no longer always sent"),
    ("openapi", lambda a: problem(a)["properties"].update(error={"anyOf": [TEXT, NULL]}), "types"),
    ("commands", lambda c: c.pop("doctor"), "doctor is gone"),
    ("commands", lambda c: c["show"].append("positional"), "positional 2 is now required"),
    ("commands", lambda c: c["show"].append("--as required"), "--as is now required"),
    ("commands", replacing("doctor", 0, "--fix switch"), "--repair is gone"),
    ("commands", replacing("doctor", 0, "--repair"), "minItems"),
    ("commands", replacing("search", 0, "positional"), "maxItems"),
    ("commands", replacing("serve", 1, "--port default=80"), "default was 8000"),
    ("commands", replacing("init", 0, '--client choices=["vscode"]'), "enum was"),
]
HARMLESS = [
    ("tools", lambda t: t.reverse()),
    ("tools", lambda t: t[0].update(description="Reworded.", title="Find")),
    ("tools", lambda t: search(t)["properties"].update(store=TEXT)),
    ("tools", lambda t: search(t)["properties"].update(project={"anyOf": [TEXT, NULL]})),
    ("tools", lambda t: search(t)["required"].clear()),
    ("tools", lambda t: argument("type")(t)["enum"].append("runbook")),
    ("openapi", lambda a: limit(a)["schema"].update(maximum=2000, minimum=0)),
    ("openapi", lambda a: listing(a)["parameters"].insert(0, {"name": "q", "in": "query"})),
    ("openapi", lambda a: problem(a)["required"].append("advice")),
    ("openapi", lambda a: a.update(json.loads(json.dumps(a).replace("Problem", "Fault")))),
    ("commands", lambda c: c.update(learn=["positional"])),
    ("commands", replacing("doctor", 0, "--fix --repair switch")),
    ("commands", replacing("show", 0, 'positional nargs="*"')),
]


def breaks_after(part, change):
    changed = released("1.0.0", part)
    change(changed)
    return breaks(part, released("1.0.0", part), changed)


@pytest.mark.parametrize(("part", "change", "report"), BREAKING)
def test_a_change_that_could_break_a_caller_is_reported(part, change, report):
    assert report in breaks_after(part, change)[0]


@pytest.mark.parametrize(("part", "change"), HARMLESS)
def test_additions_and_rewording_pass(part, change):
    assert breaks_after(part, change) == []
