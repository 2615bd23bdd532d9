"""What a save with a check is told, and how a file's pattern is read."""

import pytest

from memories.errors import InvalidInput
from memories.markdown import memory_file
from tests.sandbox import names_in

RULE = {"title": "No print", "content": "Log.", "type": "convention"}
KEY = "AKIA" + "Q3EGRZ7XK2M4TWBN"


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"forbid": "print"}, "needs `example`"),
        ({"forbid": "print(", "example": "print(1)"}, "not a valid"),
        ({"forbid_command": "^pip", "example": "npm i"}, "does not match"),
        ({"forbid": "print|", "example": "print"}, "empty line"),
        ({"forbid": "a" * 501, "example": "a"}, "the limit is 500"),
        ({"forbid": "a\nb", "example": "a"}, "one line"),
        ({"example": "a\nb"}, "one line"),
        ({"forbid": KEY, "example": KEY}, "looks like a secret"),
        ({"forbid": r"(a|aa)+\1b$", "example": "a" * 200 + "!b!"}, "too long"),
    ],
)
def test_a_bad_pattern_is_refused_in_a_save_and_in_an_update(sandbox, given, said):
    with pytest.raises(InvalidInput, match=said):
        sandbox.tool("guardar_en_memoria", **RULE, **given)
    name = sandbox.save("Other").file_name
    with pytest.raises(InvalidInput, match=said):
        sandbox.tool("actualizar_memoria", fileName=name, content="New.", **given)


def test_the_answer_counts_todays_matches_and_shows_no_secret(sandbox):
    sandbox.write("src/a.py", f"x = 1\nkey = '{KEY}'\n" * 4)
    sandbox.write("docs/a.md", KEY)
    check = {"forbid": r"AKIA\w{16}", "example": KEY, "applies_to": ["src/**"]}
    answer = sandbox.tool("guardar_en_memoria", **RULE, **check)
    assert "matches 4 lines" in answer
    assert "src/a.py:2: key = '[REDACTED]'" in answer
    [name] = names_in(answer)
    assert "Updated" in sandbox.tool("actualizar_memoria", fileName=name, content="Use the vault.")
    assert r"forbid: `AKIA\w{16}`" in sandbox.tool("buscar_en_memoria", query=name)


def test_only_the_word_off_removes_a_pattern(sandbox):
    name = sandbox.save("No print", forbid="print", example="print(1)").file_name
    sandbox.tool("actualizar_memoria", fileName=name, content="New.", forbid="")
    assert sandbox.get(name).head.forbid == "print"
    answer = sandbox.tool("actualizar_memoria", fileName=name, forbid="off")
    assert (sandbox.get(name).head.forbid, "nothing is checked" in answer) == ("", True)


def test_a_space_at_the_end_of_a_pattern_is_kept(sandbox):
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    memory = sandbox.save("No print", forbid="print ", example="\tprint 1")
    read = memory_file.read((sandbox.root / memory.file.path).read_bytes(), "a.md")
    assert (memory.head.forbid, read.forbid, read.example) == ("print ", "print ", "\tprint 1")


@pytest.mark.parametrize(
    ("typed", "pattern"),
    [
        (r'"\bprint\("', r"\bprint\("),
        (r'"\\bprint\\("', r"\bprint\("),
        (r"'\bprint\('  # Why", r"\bprint\("),
        ("!important", "!important"),
        (r"#\s*type: ignore # Why", r"#\s*type: ignore"),
        ("[Tt]odo", "[Tt]odo"),
        (">-\n  print", "print"),
        ("# None yet", ""),
    ],
)
def test_a_pattern_in_a_file_is_read_as_typed(typed, pattern):
    text = f"---\nforbid: {typed}\ntype: convention\n---\n# A\n"
    assert memory_file.read(text.encode(), "a.md").forbid == pattern


def test_a_scope_that_covers_no_file_is_named(sandbox):
    check = {"forbid": "print", "example": "print(1)", "applies_to": ["scr/**"]}
    assert "No file is under `applies_to`" in sandbox.tool("guardar_en_memoria", **RULE, **check)


@pytest.mark.parametrize("typed", ["a" * 1500, "|\n  one\n  two", "\n  - one\n  - two"])
def test_a_file_whose_pattern_is_past_a_limit_is_served_and_keeps_it(sandbox, typed):
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    sandbox.write(".github/memory/rule.md", f"---\nforbid: {typed}\n---\n# No print\n")
    sandbox.commit()
    assert "Updated" in sandbox.tool("actualizar_memoria", fileName="rule.md", content="Log.")
    assert typed in (sandbox.config.memory_path / "rule.md").read_text("utf-8")
    [bad] = sandbox.command("check_memories", "--json").json["badFiles"]
    assert bad["message"].startswith("Not checked. `forbid`")
