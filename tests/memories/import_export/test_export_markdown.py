from dataclasses import replace

from memories.read import lookup
from memories.write import review, save
from tests.sandbox import SUMMARY, Sandbox

TITLES = ["Auth: tokens #2", "no", "2026-04-20", "Ported to C #", "a &amp; *b*", "README", "✅"]
CONTENTS = [
    "---\ntitle: not frontmatter\n---\n# Another heading",
    "Date: 01/02/2020\n\n## Status\n\nRejected\n\n## Context\n\nx\n\n## Decision\n\ny",
    "\x1b[1m año \u2028 \x85 \x0c \ufeff end  \n\n\n    indented",
]


def states(sandbox):
    """All that a memory is, apart from how its current revision came to be."""
    return {
        m.id: replace(m.head, id="", parents=(), action="", origin="", source="", writer="")
        for m in lookup.records(sandbox.workspace, sandbox.actor)
        if m.exists
    }


def test_an_export_imports_into_an_empty_store_as_the_same_memories(sandbox, tmp_path):
    for number, title in enumerate(TITLES):
        sandbox.save(title, CONTENTS[number % 3], "general", project=["no", "1.10"][number % 2])
    old = sandbox.save("Old", topic_key="null", files=["src/a, b.py::f"])
    new = sandbox.save("New", supersedes=old.file_name)
    review.review(sandbox.workspace, sandbox.actor, new.file_name, "approved")
    review.delete(sandbox.workspace, sandbox.actor, sandbox.save("Deleted").file_name)
    sandbox.tool("mem_checkpoint", summary=SUMMARY, prompt="Move sessions to Redis")
    sandbox.write("notes/mine.local.md", "# Mine\nText")
    sandbox.command("import_markdown", "notes", "--apply")
    out = tmp_path / "out"
    assert (
        len(sandbox.command("export_markdown", out, "--include-personal", "--json").json["written"])
        == 12
    )

    other = Sandbox(tmp_path / "other")
    assert other.command("import_markdown", out, "--apply").status == 0
    assert states(other) == states(sandbox)
    assert (
        other.command("export_markdown", out, "--include-personal", "--json").json["written"] == []
    )


def test_personal_memories_stay_out_unless_asked_for(sandbox):
    sandbox.tool("mem_checkpoint", summary=SUMMARY, prompt="Move sessions to Redis")
    shared = sandbox.save("Shared")
    assert "left out: 2" in sandbox.command("export_markdown", "out").out
    assert [path.name for path in (sandbox.root / "out").iterdir()] == [shared.file_name]


def test_an_old_export_does_not_undo_later_work_but_an_edited_one_is_imported(sandbox):
    name = sandbox.save("Pool", "Size 10").file_name
    sandbox.command("export_markdown", "out")
    save.update(sandbox.workspace, sandbox.actor, name, content="Size 20")
    sandbox.command("import_markdown", "out", "--apply")
    assert sandbox.get(name).head.content == "Size 20"

    assert sandbox.command("export_markdown", "out").status == 0
    file = sandbox.root / "out" / name
    sandbox.write(file, file.read_text(encoding="utf-8").replace("Size 20", "Size 30"))
    refused = sandbox.command("export_markdown", "out")
    assert (refused.status, name in refused.out) == (1, True)
    sandbox.command("import_markdown", "out", "--apply")
    assert sandbox.get(name).head.content == "Size 30"


def test_a_copied_file_cannot_take_its_originals_place(sandbox):
    name = sandbox.save("Pool", "Size 10").file_name
    sandbox.command("export_markdown", "out")
    text = (sandbox.root / "out" / name).read_text(encoding="utf-8")
    sandbox.write("out/z.md", text.replace("Size 10", "Another matter"))
    assert "same `id`" in sandbox.command("import_markdown", "out", "--apply").out
    assert sandbox.get(name).head.content == "Size 10"


def test_files_of_deleted_memories_are_pointed_out(sandbox):
    name = sandbox.save("Pool").file_name
    sandbox.command("export_markdown", "out")
    review.delete(sandbox.workspace, sandbox.actor, name)
    assert sandbox.command("export_markdown", "out", "--json").json["outdated"] == [name]
