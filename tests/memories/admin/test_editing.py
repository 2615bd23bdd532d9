from dataclasses import replace

import pytest

from memories.errors import Unavailable
from memories.read import lookup
from memories.types import Link
from memories.write import save
from memories.write.erase import erase
from memories.write.transaction import transaction
from tests.memories.admin.desk import LIST, approve, update, url

NEW = {"title": "Índice ✅", "content": "Uno\r\ndos", "type": "decision", "project": "Shop"}
SECRET = "ghp_" + "a1B2c3" * 6


def test_a_new_memory_is_proposed_and_found_by_assistants(sandbox, writer):
    sandbox.write("src/a.py", "x = 1\n")

    writer.post(LIST + "add/", **NEW, files="src/a.py\r\n\r\n", topic_key="db/index")

    (memory,) = lookup.records(sandbox.workspace, sandbox.actor)
    head = memory.head
    assert (head.title, head.content, head.project) == ("Índice ✅", "Uno\ndos", "shop")
    assert (head.status, head.author, head.origin) == ("proposed", "developer", "admin")
    assert (head.topic_key, [anchor.entry for anchor in head.files]) == ("db/index", ["src/a.py"])
    assert memory.file_name in sandbox.tool("buscar_en_memoria", query="indice")


def test_a_refused_form_says_why_beside_the_field_and_keeps_the_text(sandbox, writer):
    sandbox.save("Taken")
    refusals = [
        ("title", "Taken", "has that title"),
        ("title", "x" * 301, "at most 300"),
        ("title", "a\0b", "Null characters"),
        ("content", "é" * 600_000, "at most 1 MiB"),
        ("project", "a/b", "no slashes"),
        ("type", "prompt", "valid choice"),
        ("files", "../outside.py", "inside the repository"),
    ]
    for field, value, advice in refusals:
        page = writer.post(LIST + "add/", **NEW | {"topic_key": "", field: value})
        assert advice in page.response.context["form"].errors[field][0]
        assert ("é" * 600_000 if field == "content" else "Uno dos") in page.text
    assert len(lookup.records(sandbox.workspace, sandbox.actor)) == 1


def test_a_store_that_fails_keeps_the_text(sandbox, writer, monkeypatch):
    memory = sandbox.save("Pool")

    def fail(*arguments, **options):
        raise Unavailable("The disk is full.")

    monkeypatch.setattr(save, "update", fail)
    page = writer.edit(memory, content="An hour's work.")

    assert page.order_of("An hour's work.", "unavailable") == ["unavailable", "An hour's work."]


def test_a_secret_is_taken_out_and_the_page_says_so(sandbox, writer):
    page = writer.post(LIST + "add/", **NEW | {"content": f"Use {SECRET} or <private>x</private>"})

    assert "2 secrets were replaced" in page.text
    assert "Use [REDACTED] or [REDACTED]" in page.text
    assert SECRET not in page.html
    assert writer.post(LIST + "preview/", content=f"**{SECRET}**").text == "[REDACTED]"


def test_saving_names_close_memories_and_an_existing_topic(sandbox, writer):
    sandbox.save("Token expiry", "Tokens expire after 15 minutes", topic_key="auth")
    form = NEW | {"title": "Token lifetime", "content": "Tokens expire after 60 minutes"}

    assert "contradict it: Token expiry" in writer.post(LIST + "add/", **form).text
    assert "nothing was written" in writer.post(LIST + "add/", **form).text
    assert "new revision of its memory" in writer.post(LIST + "add/", **NEW, topic_key="auth").text


def test_a_stale_form_keeps_what_was_typed_and_shows_the_other_change(sandbox, writer):
    memory = sandbox.save("Pool", "The pool size is 10.")
    update(sandbox, memory, "The pool size is 20.")

    page = writer.edit(memory, title="My title", content="My own words.")

    assert page.status == 409
    assert "revision 2" in page.text
    assert "<ins>20</ins>" in page.html
    assert "My own words." in page.text
    assert (page.values("title"), page.values("revision")) == (["My title"], ["2"])
    assert sandbox.get(memory.file_name).head.content == "The pool size is 20."
    writer.edit(memory, content="My own words.", revision=2)
    assert sandbox.get(memory.file_name).head.content == "My own words."


def test_an_invalid_form_does_not_pick_up_a_revision_that_it_never_showed(sandbox, writer):
    memory = sandbox.save("Pool")
    update(sandbox, memory, "Theirs.")

    assert writer.edit(memory, title="").values("revision") == ["1"]


def test_a_form_for_a_memory_that_was_merged_away_does_not_overwrite_the_other(sandbox, writer):
    kept, merged = sandbox.save("Kept"), sandbox.save("Merged")
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        batch.put(replace(kept, links=(Link(merged.id, merged.file_name),)))
        batch.put(replace(merged, merged_into=kept.id))

    assert writer.edit(merged, content="Blind.").status == 409
    assert sandbox.get(kept.file_name).head == kept.head


def test_anchors_are_edited_as_lines(sandbox, writer):
    sandbox.write("a.py", "def f():\n    pass\n")
    memory = sandbox.save("Anchored", files=["a.py"])

    for typed, expected in [("a.py::f\nb.py", ["a.py::f", "b.py"]), ("", [])]:
        writer.edit(memory, files=typed)
        memory = sandbox.get(memory.file_name)
        assert [anchor.entry for anchor in memory.head.files] == expected


@pytest.mark.parametrize(("button", "status"), [({}, "proposed"), ({"approve": ""}, "approved")])
def test_an_edit_is_proposed_unless_a_reviewer_approves_it(sandbox, reviewer, button, status):
    memory = approve(sandbox, sandbox.save("Pool"))

    reviewer.edit(memory, content="New.", **button)

    head = sandbox.get(memory.file_name).head
    assert (head.content, head.status) == ("New.", status)


def test_delete_and_undelete_name_the_revision_seen(sandbox, writer):
    memory = sandbox.save("Pool size")
    update(sandbox, memory, "Newer.")

    assert "nothing was done" in writer.post(url(memory, "delete/"), revision=1).text
    assert writer.post(url(memory, "delete/")).status == 400
    writer.post(url(memory, "delete/"), revision=2)
    assert "Pool size" not in writer.get(LIST).text
    assert "Pool size" in writer.get(LIST, status="deleted", q="pool").text
    writer.post(url(memory, "undelete/"), revision=3)
    assert "Pool size" in writer.get(LIST).text


def test_history_shows_each_change_and_restores_older_text(sandbox, writer):
    memory = sandbox.save("Pool", "The pool size is 10.")
    update(sandbox, memory, "The pool size is 20.")

    page = writer.get(url(memory, "history/"))

    assert "<del>10</del>" in page.html
    assert page.values("restore") == [memory.head.id]
    assert writer.post(url(memory, "restore/"), revision=2, restore="unknown").status == 404
    writer.post(url(memory, "restore/"), revision=2, restore=memory.head.id)
    now = sandbox.get(memory.file_name)
    assert (now.number, now.head.content) == (3, "The pool size is 10.")


def test_the_admin_keeps_no_title_that_erasing_would_miss(sandbox, reviewer):
    reviewer.post(LIST + "add/", **NEW | {"title": "zanzibar plan"})
    (memory,) = lookup.records(sandbox.workspace, sandbox.actor)
    reviewer.edit(memory, content="More.", approve="")
    reviewer.client.post(url(memory, "delete/"), {"revision": 3})  # Its message stays unread.

    erase(sandbox.workspace, sandbox.actor, memory.file_name)

    files = [path for path in sandbox.config.local_folder.rglob("*") if path.is_file()]
    assert [path for path in files if b"zanzibar" in path.read_bytes()] == []
    page = reviewer.get("/admin/memories/auditentry/")
    assert page.order_of("Deleted.", "erased", "zanzibar") == ["Deleted.", "erased"]
    assert reviewer.get(url(memory)).status == 404
    assert "Nothing matches" in reviewer.get(LIST, status="deleted").text


def test_a_deletion_that_arrived_without_text_is_named_and_cannot_be_undone(sandbox, writer):
    memory = sandbox.save("Pool")
    with transaction(sandbox.workspace, sandbox.actor) as batch:
        batch.put(replace(memory, head=replace(memory.head, title="", content="", deleted=True)))

    assert memory.file_name in writer.get(LIST, status="deleted").text
    assert writer.get(url(memory)).order_of(memory.file_name, "Undelete") == [memory.file_name]
