"""A query that is a memory's name, at every door."""

from memories.write import review
from tests.memories.api.callers import Rest, make_token
from tests.sandbox import names_in


def test_a_name_that_two_memories_have_shows_both_and_searches_on(sandbox):
    sandbox.write("api/CLAUDE.md", "# API rules\n\nVersion every route.\n")
    sandbox.write("web/CLAUDE.md", "# Web rules\n\nUse the design tokens.\n")
    sandbox.command("import_markdown", "api/CLAUDE.md", "web/CLAUDE.md", "--apply")
    about = sandbox.save("Rule files", "Keep CLAUDE.md short.")

    found = names_in(sandbox.tool("buscar_en_memoria", query="CLAUDE.md"))
    in_terminal = sandbox.command("search", "CLAUDE.md", "--json").json["items"]

    assert {sandbox.get(name).head.title for name in found[:2]} == {"API rules", "Web rules"}
    assert found[2:] == [about.file_name]
    assert [item["fileName"] for item in in_terminal] == found
    assert [
        item["fileName"] for item in Rest(make_token()).get("search?query=CLAUDE.md")["items"]
    ] == found


def test_each_door_keeps_its_released_mode_and_its_rule_for_deleted_memories(sandbox):
    name, rest = sandbox.save("Pool").file_name, Rest(make_token())
    assert rest.get(f"search?query={name}")["mode"] == "name"
    assert sandbox.command("search", name, "--json").json["mode"] == "fileName"

    review.delete(sandbox.workspace, sandbox.actor, name)

    assert rest.get(f"search?query={name}")["items"] == []
    assert "status: deleted" in sandbox.tool("buscar_en_memoria", query=name)
