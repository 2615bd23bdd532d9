"""What an assistant is told when it saves a rule that exists."""

import pytest

from mcp_bridge.answers.writes import for_assistants
from memories.errors import Collision

RULE = {
    "title": "Amounts are whole cents",
    "content": "Store every invoice amount as integer cents, since floats lose money.",
    "type": "convention",
}
AGAIN = RULE | {"title": "Invoice amounts are integer cents"}


@pytest.mark.parametrize("second", [RULE, AGAIN])
def test_a_repeated_rule_is_said_not_to_have_been_followed(sandbox, second):
    assert "not followed" not in sandbox.tool("guardar_en_memoria", **RULE)
    answer = sandbox.tool("guardar_en_memoria", **second)
    assert all(words in answer for words in ("not followed", "a check", "use_when"))


def test_so_is_one_whose_title_is_taken(sandbox):
    sandbox.save(**RULE)
    with pytest.raises(Collision) as refused:
        sandbox.tool("guardar_en_memoria", **RULE | {"content": "No floats."})
    assert "not followed" in for_assistants(refused.value)


def test_a_repeated_fix_is_no_broken_rule(sandbox):
    sandbox.save(**RULE | {"type": "bugfix"})
    answer = sandbox.tool("guardar_en_memoria", **AGAIN | {"type": "bugfix"})
    assert ("Related memories" in answer, "not followed" in answer) == (True, False)


def test_a_rule_takes_a_better_use_when_and_keeps_its_text(sandbox):
    name = sandbox.save(**RULE).file_name
    sandbox.tool("actualizar_memoria", fileName=name, use_when=["add a discount"])
    head = sandbox.get(name).head
    assert (head.content, head.use_when) == (RULE["content"], ("add a discount",))


def test_deleting_the_second_file_as_advised_leaves_one_rule(sandbox):
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    sandbox.commit()
    sandbox.save(**RULE)
    assert "delete its file" in sandbox.tool("guardar_en_memoria", **AGAIN)
    [second] = sandbox.config.memory_path.rglob("invoice-amounts*.md")
    second.unlink()
    listed = sandbox.tool("listar_memorias")
    assert (RULE["title"] in listed, AGAIN["title"] in listed) == (True, False)
