"""Faults that users of other memory servers have met."""

import datetime as dt

from memories.rules import revisions
from tests.sync.team import actions


def test_importing_one_file_twice_skips_everything(ana, ben, tmp_path):
    ana.save("Use JWT")
    ana.save("Use Redis")
    ana.ok("export_curated_sync", "--out", tmp_path / "hand-off.json")
    command = ("import_curated_sync", "--file", tmp_path / "hand-off.json", "--apply")
    assert actions(ben.ok(*command)) == {"create": 2}
    before = ben.stored()
    assert actions(ben.ok(*command)) == {"skip": 2}
    assert ben.stored() == before


def test_an_edit_in_the_same_instant_is_exported(team, ana, monkeypatch):
    instant = revisions.now()
    monkeypatch.setattr(revisions, "now", lambda: instant)
    memory = ana.save("Use JWT", "First.")
    ana.sync()
    ana.edit(memory, "Second.")
    ana.share()
    fresh = team.clone("eva")
    fresh.sync()
    assert fresh.contents() == ["Second."]


def test_a_deletion_reaches_a_clone_that_was_away(ana, ben, shared):
    ana.delete(shared)
    ana.sync()
    ana.ok("sync_compact")
    assert len(ana.ok("sync_cleanup")["delete"]) == 1
    ana.push()
    assert actions(ben.share()) == {"delete": 1}
    assert ben.contents() == []


def test_clones_that_sync_in_turn_do_not_echo(ana, ben):
    ana.save("Use JWT")
    ben.save("Use Redis")
    ana.share()
    ben.share()
    files = ben.files()
    for _ in range(4):
        for clone in (ana, ben):
            clone.share()
            assert clone.files() == files


def test_a_memory_with_every_optional_field_empty_loads(ana, ben):
    memory = ana.save("x", "y")
    ana.share()
    ben.share()
    assert ben.head(memory) == memory.head


def test_a_clock_that_is_ahead_wins_nothing(ana, ben, shared, monkeypatch):
    def tomorrow():
        return dt.datetime.now(dt.UTC) + dt.timedelta(days=1)

    ana.edit(shared, "Second text.")
    ana.share()
    with monkeypatch.context() as clock:
        clock.setattr(revisions, "now", tomorrow)
        ben.sync()
        ben.share()
    ana.share()
    assert ana.contents() == ben.contents() == ["Second text."]

    ana.edit(shared, "Ana's third.")
    ana.share()
    with monkeypatch.context() as clock:
        clock.setattr(revisions, "now", tomorrow)
        ben.edit(shared, "Ben's third.")
        ben.share(status=3)
    ana.share(status=3)
    [conflict] = ana.conflicts()
    assert (conflict.local.content, conflict.incoming.content) == ("Ana's third.", "Ben's third.")


def test_a_baseline_includes_what_was_pulled_and_not_imported(team, ana, ben, shared):
    ben.save("Use Redis", "Ben's.")
    ben.delete(shared)
    ben.share()
    ana.pull()
    ana.ok("sync_compact")
    ana.ok("sync_cleanup")
    ana.push()
    assert ana.contents() == ["First text."]
    assert not ana.files("journal-*")
    fresh = team.clone("eva")
    fresh.ok("import_curated_sync", "--latest", "--apply")
    assert fresh.contents() == ["Ben's."]
    assert actions(ana.sync()) == {"create": 1, "delete": 1}


def test_absence_on_another_branch_is_not_deletion(ana, ben, shared):
    ana.git("switch", "-q", "-c", "feature")
    ana.save("Use Redis", "From the branch.")
    ana.sync()
    ana.commit()
    ana.git("switch", "-q", "main")
    assert actions(ana.sync()) == {"skip": 1}
    assert ana.contents() == ["First text.", "From the branch."]
    ana.commit()
    ana.git("merge", "-q", "--no-edit", "feature")
    ana.push()
    assert actions(ben.share()) == {"create": 1, "skip": 1}


def test_conflict_markers_stop_the_sync_before_any_write(ana, ben, shared):
    ana.save("Use Redis")
    ana.share()
    ben.pull()
    ben.save("Use Celery")
    [journal] = ben.exports.glob("journal/journal-*")
    journal.write_bytes(b"<<<<<<< HEAD\n" + journal.read_bytes() + b"=======\n>>>>>>> other\n")
    before = ben.files(), ben.stored()
    outcome = ben.command("sync", "--apply")
    assert outcome.status == 1
    assert f"{journal.name} holds git conflict markers" in outcome.err
    assert (ben.files(), ben.stored()) == before
