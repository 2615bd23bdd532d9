"""Globs and pins, through the doors, and the format that holds them."""

import pytest

from memories.errors import InvalidInput
from memories.rules import globs
from tests.sandbox import Sandbox, names_in


@pytest.mark.parametrize(
    ("glob", "covered", "other"),
    [
        ("src/api/**/*.py", "src/api/users.py", "src/apis/users.py"),
        ("src/api/**/*.py", "SRC/api/v1/deep/users.py", "lib/src/api/users.py"),
        ("src/*", "src/a.py", "src/deep/a.py"),
        ("*.{ts,tsx}", "web/card.tsx", "web/card.tsx.snap"),
        ("src/api", "src/api/v1/users.py", "src/api.py"),
        ("migrations/", "shop/migrations/0001.py", "shop/migrations.py"),
        ("./setup.py", "setup.py", "tools/setup.py"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("{src, lib}/(auth)/*", "lib/(auth)/.env", "lib/auth/.env"),
        ("{1..9999999999}", "{1..9999999999}", "2"),
        ("**/a/" * 4 + "b", "a/" * 99 + "b", "b/" + "a/" * 99 + "c"),
        ("**/" * 200 + "*a" * 100 + "b", "a" * 100 + "b", "x/" * 50 + "a" * 250),
    ],
)
def test_what_a_glob_covers(glob, covered, other):
    assert globs.matches(glob, covered)
    assert not globs.matches(glob, other)


@pytest.mark.parametrize(
    "entries",
    [
        ["/etc/*"],
        ["C:\\code\\*"],
        ["a/../../b"],
        ["!*.py"],
        ["a\nb"],
        ["."],
        ["{a,b}" * 40],
        ["**/a/" * 5],
    ],
)
def test_a_bad_glob_is_refused(sandbox, entries):
    with pytest.raises(InvalidInput, match="applies_to"):
        sandbox.save("Rule", applies_to=entries)


def test_changing_approved_globs_is_an_edit_to_review(sandbox):
    saved = sandbox.tool(
        "guardar_en_memoria",
        title="Rule",
        content="Text.",
        type="convention",
        applies_to=["src\\api\\**, *.{ts,tsx}"],
    )
    [name] = names_in(saved)
    sandbox.command("review", name, "--status", "approved")
    sandbox.tool("actualizar_memoria", fileName=name, content="Text.")
    assert sandbox.get(name).head.status == "approved"
    sandbox.tool("actualizar_memoria", fileName=name, content="Text.", applies_to=[])
    assert (sandbox.get(name).head.status, sandbox.get(name).head.applies_to) == ("proposed", ())
    sandbox.command("review", name, "--status", "rejected")
    assert sandbox.get(name).head.applies_to == ("src/api/**", "*.{ts,tsx}")


def test_a_pin_keeps_the_approval_and_outlives_an_edit(sandbox):
    name = sandbox.save("Rule").file_name
    sandbox.command("review", name, "--status", "approved")
    shown = sandbox.command("pin", name, "--json").json
    assert (shown["pinned"], shown["status"], shown["revision"]) == (True, "approved", 2)
    sandbox.tool("actualizar_memoria", fileName=name, content="Other text.")
    assert sandbox.restart().get(name).pinned
    assert not sandbox.command("pin", name, "--off", "--json").json["pinned"]


def test_markdown_carries_both(sandbox, tmp_path):
    sandbox.write("in/rule.md", "---\napplies_to: *.{ts,tsx}, web/**\npinned: true\n---\n# R\n\nT.")
    assert sandbox.command("import_markdown", "in", "--apply").status == 0
    sandbox.command("export_markdown", tmp_path / "out")
    [name] = [path.name for path in (tmp_path / "out").iterdir()]
    other = Sandbox(tmp_path / "other")
    other.command("import_markdown", tmp_path / "out", "--apply")
    assert other.get(name).head.applies_to == ("*.{ts,tsx}", "web/**")
    assert other.get(name).pinned
    sandbox.command("pin", name, "--off")
    sandbox.command("import_markdown", "in", tmp_path / "out", "--apply")
    assert not sandbox.get(name).pinned
