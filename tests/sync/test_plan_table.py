"""One action for each memory, and what applying it leaves."""

import pytest

from memories.write import review
from tests.sync.team import actions


def test_a_plan_names_each_change_and_writes_nothing(ana, ben, shared):
    doomed = ana.save("Use cron")
    disputed = ana.save("Pool size", "Intro.\nTen.")
    ana.share()
    ben.share()
    ana.edit(shared, "Second text.")
    ana.delete(doomed)
    ana.edit(disputed, "Intro.\nTwenty.")
    ana.save("Usar colas: año ✅")
    ana.share()
    ben.edit(disputed, "Intro.\nThirty.")
    ben.pull()
    before = ben.files(), ben.stored()

    outcome = ben.command("sync")
    assert outcome.status == 0
    lines = [" ".join(line.split()) for line in outcome.out.splitlines()]
    assert lines[0].endswith("1 create, 1 update, 1 delete, 0 skip, 1 conflict.")
    assert [line.split(" (")[0] for line in lines[1:5]] == [
        "create Usar colas: año ✅",
        "update Use JWT",
        "delete Use cron",
        "conflict Pool size",
    ]
    assert {"│ -Thirty.", "│ +Twenty.", "To export: 1 change."} <= set(lines)
    for command in (
        ["preview_curated_journal"],
        ["import_curated_journal", "--latest"],
        ["import_curated_sync", "--latest"],
        ["sync_compact", "--dry-run"],
        ["sync_cleanup", "--dry-run"],
    ):
        ben.ok(*command)
    assert (ben.files(), ben.stored()) == before

    assert ben.ok("sync")["items"] == ben.sync(status=3)["items"]
    assert ben.contents() == ["Intro.\nThirty.", "Second text.", "Some content."]


def test_an_ancestor_of_what_is_here_is_skipped(ben, shared):
    ben.edit(shared, "Second text.")
    ben.edit(shared, "Third text.")
    assert actions(ben.ok("import_curated_sync", "--latest", "--apply")) == {"skip": 1}
    assert ben.contents() == ["Third text."]


def test_the_same_text_under_another_id_is_linked(team, ana, ben):
    hers, his = ana.save("Use JWT", "Same."), ben.save("Use JWT", "Same.")
    ana.share()
    assert actions(ben.share()) == {"skip": 1}
    assert actions(ana.share()) == {"skip": 1}
    edited = ana.edit(his, "Changed.")
    assert set(edited.head.parents) == {hers.head.id, his.head.id}
    ana.share()
    assert actions(ben.share()) == {"update": 1}
    eva = team.clone("eva")
    assert actions(eva.sync()) == {"create": 1}
    for clone in (ana, ben, eva):
        assert clone.contents() == ["Changed."]
        assert clone.get(hers.file_name) == clone.get(his.file_name)
    assert (ana.head(his).file_name, ben.head(hers).file_name) == (hers.file_name, his.file_name)


def test_equal_texts_that_were_both_exported_need_no_further_file(ana, ben, shared):
    for clone in (ana, ben):
        clone.save("Use Redis", "Same.")
        clone.edit(shared, "The same edit.")
        clone.sync()
    ana.push()
    ben.push()
    files = ben.files()
    for clone in (ana, ben):
        assert actions(clone.share()) == {"skip": 3}
        assert clone.files() == files
        assert clone.get(shared.file_name).number == 2
    assert len(ana.edit(shared, "Next.").head.parents) == 2


def test_an_edit_of_one_of_two_equal_heads_follows_both(ana, ben, shared):
    ana.edit(shared, "The same edit.")
    ben.edit(shared, "The same edit.")
    ana.share()
    ben.share()
    ana.edit(shared, "Ana went on.")
    ana.share()
    assert actions(ben.share()) == {"update": 1}
    assert ben.contents() == ["Ana went on."]


def test_a_linked_text_takes_the_verdict_that_its_copy_has(ana, ben):
    ana.review(ana.save("Use JWT", "Same."), "approved")
    his = ben.save("Use JWT", "Same.")
    ana.share()
    assert actions(ben.share()) == {"skip": 1}
    assert (ben.head(his).status, ben.head(his).reviewer) == ("approved", "ana")


def test_a_topic_that_only_this_machine_knew_is_continued(ana, ben):
    hers = ana.save("Auth", "Ana's.", topic_key="auth/model")
    his = ben.save("Login", "Ben's.", topic_key="Auth/Model")
    ana.share()
    assert actions(ben.share()) == {"update": 1}
    assert ben.contents() == ["Ana's."]
    assert ben.history(his) == ["Ben's.", "Ana's."]
    assert ben.head(his).file_name == hers.file_name
    assert "Ben's." not in ben.exported_text()
    ana.share()
    assert ana.get(his.file_name).id == hers.id
    ben.save("Auth", "Next.", topic_key="auth/model")
    ben.share()
    assert actions(ana.share()) == {"update": 1}


@pytest.mark.parametrize(
    "claim", ["review {} --status approved", "sync --apply", "export_curated_sync --out x.json"]
)
def test_a_topic_that_is_approved_or_exported_here_conflicts(ana, ben, shared, claim):
    ana.save("Auth", "Ana's.", topic_key="auth/model")
    his = ben.save("Login", "Ben's.", topic_key="auth/model")
    ben.ok(*claim.format(his.file_name).split())
    ana.share()
    assert ben.share(status=3)["counts"]["conflict"] == 1
    assert ben.contents() == ["Ben's.", "First text."]
    assert [conflict.kind for conflict in ben.conflicts()] == ["topic"]


def test_namesakes_that_one_machine_holds_apart_are_no_conflict(ana, ben):
    first = ana.save("Use JWT", "Old.")
    ana.share()
    ben.share()
    ana.save("Use JWT", "New.", supersedes=first.file_name)
    ana.save("Use JWT", "A topic.", topic_key="auth")
    ana.save("Use JWT", "Another type.", type="pattern")
    ana.share()
    assert actions(ben.share()) == {"create": 3, "update": 1}


def test_an_edit_beats_a_concurrent_approval(team, ana, ben, shared):
    ana.edit(shared, "Edited.")
    ben.review(shared, "deprecated")
    ben.review(shared, "approved")
    ben.share()
    assert actions(ana.share()) == {"skip": 1}
    assert actions(ben.share()) == {"update": 1}
    eva = team.clone("eva")
    eva.sync()
    for clone in (ana, ben, eva):
        memory = clone.get(shared.file_name)
        assert (memory.head.content, memory.head.status) == ("Edited.", "proposed")
        assert (memory.approved.content, memory.approved.reviewer) == ("First text.", "ben")


def test_a_pending_edit_of_approved_text_is_one_on_every_machine(team, ana, shared):
    ana.review(shared, "approved")
    ana.edit(shared, "Edited.")
    ana.ok("sync_compact")
    ana.push()
    eva = team.clone("eva")
    eva.sync()
    assert eva.get(shared.file_name).approved.content == "First text."
    eva.review(shared, "rejected")
    eva.share()
    ana.share()
    head = ana.head(shared)
    assert (head.content, head.status, head.reviewer) == ("First text.", "approved", "ana")


def test_a_withdrawn_approval_is_not_brought_back(ana, ben, shared):
    ana.review(shared, "approved")
    ana.share()
    ben.share()
    ana.review(shared, "proposed")
    ana.edit(shared, "Edited.")
    ana.share()
    ben.share()
    assert ben.get(shared.file_name).approved is None


def test_a_deletion_can_be_undone_on_another_machine(ana, ben, shared):
    ana.edit(shared, "Never shared.")
    ana.delete(shared)
    ana.share()
    assert actions(ben.share()) == {"delete": 1}
    review.undelete(ben.workspace, ben.actor, shared.file_name)
    ben.share()
    assert actions(ana.share()) == {"update": 1}
    assert ana.contents() == ["First text."]


def test_an_older_file_does_not_revive_a_deleted_memory(ana, ben, tmp_path):
    memory = ana.save("Use JWT")
    ana.ok("export_curated_sync", "--out", tmp_path / "old.json")
    ana.delete(memory)
    ana.ok("export_curated_sync", "--out", tmp_path / "new.json")
    for name in ("new.json", "old.json"):
        done = ben.ok("import_curated_sync", "--file", tmp_path / name, "--apply")
        assert actions(done) == {"skip": 1}
    assert ben.contents() == []


def test_rejecting_an_edit_restores_approved_text_that_only_its_author_had(ana, ben):
    memory = ana.save("Use JWT", "Approved.")
    ana.review(memory, "approved")
    ana.edit(memory, "Wrong.")
    ana.share()
    ben.share()
    ben.review(memory, "rejected")
    ben.share()
    assert actions(ana.share()) == actions(ben.share()) == {"update": 1}
    for clone in (ana, ben):
        head = clone.head(memory)
        assert (head.content, head.status, head.reviewer) == ("Approved.", "approved", "ana")
        assert not clone.share()["export"]["written"]
