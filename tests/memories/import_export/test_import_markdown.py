"""Importing, importing again, and what the store's own changes are worth against a source."""

import shutil

import pytest

from memories.import_export import importer
from memories.read import lookup
from memories.runtime import default_workspace, vectors
from memories.write import review, save
from memories.write.erase import erase
from tests.sandbox import Sandbox, names_in

NAME = "0007-queue.md"
PATH = f"docs/adr/{NAME}"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def adr(status="Accepted", decision="Use SKIP LOCKED."):
    return (
        f"# 7. Queue jobs in Postgres\n\nDate: 2024-03-09\n\n## Status\n\n{status}\n\n"
        f"## Context\n\nOne broker fewer.\n\n## Decision\n\n{decision}\n"
    )


def run(sandbox, *arguments):
    """The counts that are not zero."""
    done = sandbox.command("import_markdown", "docs", "--apply", "--json", *arguments)
    assert done.status == (1 if done.json["counts"]["error"] else 0)
    return {action: count for action, count in done.json["counts"].items() if count}


@pytest.fixture
def imported(sandbox):
    sandbox.write(PATH, adr())
    assert run(sandbox) == {"create": 1}
    return sandbox


def test_a_plan_writes_nothing_and_is_what_applying_does(sandbox):
    source = sandbox.write(PATH, adr())
    plan = sandbox.command("import_markdown", "docs", "--json").json
    assert lookup.records(sandbox.workspace, sandbox.actor) == []
    assert "--apply" in sandbox.command("import_markdown", "docs").out
    done = sandbox.command("import_markdown", "docs", "--apply", "--json").json
    assert done == plan | {"applied": True}
    assert source.read_text(encoding="utf-8") == adr()
    found = names_in(sandbox.tool("buscar_en_memoria", query="postgres queue"))
    assert found == [sandbox.get(NAME).file_name] == [done["items"][0]["fileName"]]


def test_the_default_folder_is_the_memory_path(sandbox):
    assert "MEMORY_PATH" in sandbox.command("import_markdown").err
    sandbox.write(".github/memory/a.md", "# A\nText")
    sandbox.write(".github/memory/exports/shop/b.md", "# B\nText")
    assert [i["title"] for i in sandbox.command("import_markdown", "--json").json["items"]] == ["A"]


def test_a_pattern_that_the_shell_left_alone_is_expanded(sandbox):
    for name in ("a.md", "b.md", "~c.md"):
        sandbox.write(name, f"# {name}\nText")
    items = sandbox.command("import_markdown", "[ab].md", "~c.md", "--json").json["items"]
    assert [item["title"] for item in items] == ["a.md", "b.md", "~c.md"]


def test_again_adds_nothing_and_an_edit_is_a_revision(imported):
    imported.write(PATH, adr().replace("\n", "\r\n"))
    assert run(imported) == {"skip": 1}
    for text in (adr(decision="Use advisory locks."), adr()):
        imported.write(PATH, text)
        assert run(imported) == {"update": 1}
    history = lookup.history(default_workspace(), imported.get(NAME))
    assert [p.revision.content.split()[-1] for p in history] == ["LOCKED.", "locks.", "LOCKED."]
    assert len({past.revision.id for past in history}) == 3


@pytest.mark.parametrize("status", ["Rejected", "Superseded by [9](0009.md)"])
def test_a_retired_record_is_not_served(imported, status):
    imported.write(PATH, adr(status))
    run(imported)
    assert names_in(imported.tool("buscar_en_memoria", query="postgres queue")) == []
    assert names_in(imported.tool("mem_bootstrap")) == []
    assert "SKIP LOCKED" in imported.tool("buscar_en_memoria", query=NAME)


@pytest.mark.parametrize(
    "change",
    [
        lambda actor: save.update(default_workspace(), actor, NAME, content="Ours now."),
        lambda actor: review.review(default_workspace(), actor, NAME, "deprecated"),
        lambda actor: review.delete(default_workspace(), actor, NAME),
    ],
    ids=["edit", "review", "deletion"],
)
def test_a_change_made_here_stands_until_the_source_changes(imported, change):
    change(imported.actor)
    ours = imported.get(NAME)
    assert run(imported) == {"skip": 1}
    assert imported.get(NAME) == ours
    imported.write(PATH, adr(decision="Use a broker."))
    assert run(imported) == {"update": 1}
    assert imported.get(NAME).served
    assert imported.get(NAME).head.parents == (ours.head.id,)


def test_a_review_outlives_a_change_of_the_files_date(sandbox):
    sandbox.write(PATH, "---\ndate: 2024-01-01\n---\n# A\nText")
    run(sandbox)
    review.review(sandbox.workspace, sandbox.actor, NAME, "approved")
    sandbox.write(PATH, "---\ndate: 2024-02-02\n---\n# A\nText")
    assert run(sandbox) == {"update": 1}
    head = sandbox.get(NAME).head
    assert (str(head.date), head.status) == ("2024-02-02", "approved")


def test_an_erased_memory_never_returns(imported):
    erase(imported.workspace, imported.actor, NAME)
    imported.write(PATH, adr(decision="Changed."))
    assert run(imported) == {"skip": 1}
    assert [
        memory.head.content for memory in lookup.records(imported.workspace, imported.actor)
    ] == [""]


def test_a_change_of_type_replaces_the_memory_unless_it_was_erased(sandbox):
    for name in ("general", "bugfix", "general"):
        sandbox.write(PATH, f"---\ntype: {name}\n---\n# A\nText")
        run(sandbox)
        assert run(sandbox) == {"skip": 1}
        assert [
            m.head.type for m in lookup.records(sandbox.workspace, sandbox.actor) if m.exists
        ] == [name]
        assert sandbox.get(NAME).head.type == name
    erase(sandbox.workspace, sandbox.actor, NAME)
    sandbox.write(PATH, "---\ntype: config\n---\n# A\nText")
    assert run(sandbox) == {"skip": 1}


def test_teammates_get_the_same_memory_and_revisions(imported, tmp_path):
    other = Sandbox(tmp_path / "elsewhere" / "shop")
    for text in (adr(), adr(decision="Use advisory locks.")):
        for clone in (imported, other):
            clone.write(PATH, text)
            run(clone)
    ours, theirs = imported.get(NAME).head, other.get(NAME).head
    assert (ours.id, ours.parents, ours.file_name) == (theirs.id, theirs.parents, theirs.file_name)
    assert run(other, "--project", "blog") == {"create": 1}


def test_a_moved_file_keeps_its_memory_and_a_copy_gets_its_own(imported):
    memory_id = imported.get(NAME).id
    (imported.root / PATH).rename(imported.root / "docs/moved.md")
    assert run(imported) == {"update": 1}
    imported.write("docs/copy.md", adr())
    assert run(imported) == {"skip": 2}
    imported.write("docs/copy.md", adr(decision="Something else."))
    assert run(imported) == {"create": 1, "skip": 1}
    assert imported.get("moved.md").id == memory_id != imported.get("copy.md").id
    assert imported.get("moved.md").head.content.endswith("SKIP LOCKED.")


def test_a_note_that_was_already_saved_is_not_doubled_even_after_an_edit(sandbox):
    saved = sandbox.save("A", "Text", "general")
    sandbox.write("docs/a.md", "# A\nText")
    assert run(sandbox) == {"skip": 1}
    save.update(sandbox.workspace, sandbox.actor, saved.file_name, content="Better")
    assert run(sandbox) == {"skip": 1}
    assert [memory.head.content for memory in lookup.records(sandbox.workspace, sandbox.actor)] == [
        "Better"
    ]


def test_notes_on_one_topic_are_revisions_by_date_and_then_rest(sandbox, monkeypatch):
    monkeypatch.setattr(importer, "_NOTES_PER_COMMIT", 2)
    for name, year in (("a", 2025), ("b", 2023), ("c", 2024)):
        sandbox.write(f"docs/{name}.md", f"---\ntopic_key: t\ndate: {year}-01-01\n---\n{year}")
    assert run(sandbox) == {"create": 1, "update": 2}
    assert run(sandbox) == {"skip": 3}
    history = lookup.history(sandbox.workspace, sandbox.get("b.md"))
    assert [past.revision.content for past in history] == ["2023", "2024", "2025"]


def test_titles_come_back_as_typed_and_a_bad_file_blocks_no_other(sandbox):
    titles = ["Auth: tokens #2", "no", "2026-04-20"]
    for number, title in enumerate(titles):
        sandbox.write(f"docs/{number}.md", f"---\ntitle: {title}\n---\nText")
    bad = {
        "docs/yaml.md": "---\ntype: [decision\n---\nText",
        "docs/date.md": "---\ndate: 03/04/2026\n---\nText",
        "docs/long.md": f"# {'x' * 301}\nText",
        "docs/anchor.md": "---\nfiles: ../outside.py\n---\nText",
    }
    for path, text in bad.items():
        sandbox.write(path, text)
    done = sandbox.command("import_markdown", "docs", "missing.md", "--apply")
    assert done.status == 1
    assert all(f"error  {path}" in done.out for path in [*bad, "missing.md"])
    assert [sandbox.get(f"{number}.md").head.title for number in range(3)] == titles
    assert run(sandbox, "--date-order", "day-first") == {"create": 1, "skip": 3, "error": 3}


def test_secrets_are_redacted_and_counted(sandbox):
    sandbox.write(
        "docs/a.md",
        f"---\ntype: {TOKEN}\n---\n# Token {TOKEN}\nUse it. <private>Ana's phone</private>",
    )
    done = sandbox.command("import_markdown", "docs", "--apply", "--json")
    assert len(done.json["items"][0]["redacted"]) == 2
    stored = repr(sandbox.get("a.md")).lower() + done.out.lower()
    assert TOKEN[4:].lower() not in stored
    assert "phone" not in stored
    assert run(sandbox) == {"skip": 1}


def test_a_files_own_project_stands_unless_renamed(sandbox):
    sandbox.write("docs/a.md", "---\nproject: Old_Shop\n---\n# A\nText")
    assert '--rename-project "old_shop=shop"' in sandbox.command("import_markdown", "docs").out
    run(sandbox, "--rename-project", "old_shop=shop")
    assert sandbox.get("a.md").head.project == "shop"


def test_imported_memories_get_their_vectors(hybrid):
    hybrid.write(PATH, adr(decision="Long. " * 5000))
    run(hybrid)
    assert vectors.lacking_vectors(hybrid.workspace) == []


def test_teammates_who_import_the_same_records_agree_when_they_sync(imported, tmp_path):
    def pull(source, target):
        assert source.command("sync", "--apply").status == 0
        exports = ".github/memory/exports"
        shutil.copytree(source.root / exports, target.root / exports, dirs_exist_ok=True)
        assert target.command("sync", "--apply").status == 0

    early, late = (Sandbox(tmp_path / name / "shop") for name in ("early", "late"))
    early.write(PATH, adr())
    run(early)
    save.update(imported.workspace, imported.actor, NAME, content="Ours now.")
    for teammate in (early, late):
        pull(imported, teammate)
        teammate.write(PATH, adr())
        assert run(teammate) == {"skip": 1}
        assert [m.head.content for m in lookup.records(teammate.workspace, teammate.actor)] == [
            "Ours now."
        ]
