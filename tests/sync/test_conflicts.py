import zipfile
from dataclasses import replace

import pytest

from memories.errors import InvalidInput, NotFound, StaleRevision
from memories.runtime import default_workspace
from sync.operations import resolving
from tests.compatibility.holdings import FIXTURES
from tests.sandbox import Sandbox
from tests.sync.team import actions


@pytest.fixture
def disputed(ana, ben, shared):
    """Both have edited it, and both have the conflict open."""
    ana.edit(shared, "Ana's.")
    ben.edit(shared, "Ben's.")
    ana.share()
    ben.share(status=3)
    ana.share(status=3)
    return shared


@pytest.fixture
def namesakes(ana, ben):
    hers, his = ana.save("Pool size", "Ana's."), ben.save("Pool size", "Ben's.")
    ana.share()
    assert actions(ben.share(status=3)) == {"conflict": 1}
    ana.share(status=3)
    assert (ana.contents(), ben.contents()) == (["Ana's."], ["Ben's."])
    return hers, his


@pytest.mark.parametrize(("keep", "text"), [("local", "Ben's."), ("incoming", "Ana's.")])
def test_a_resolution_closes_the_conflict_everywhere(ana, ben, disputed, keep, text):
    parents = {ana.head(disputed).id, ben.head(disputed).id}
    ben.resolve(disputed, keep)
    assert set(ben.head(disputed).parents) == parents
    ben.share()
    assert actions(ana.share()) == {"update": 1}
    for clone in (ana, ben):
        assert clone.contents() == [text]
        assert {"Ana's.", "Ben's."} <= set(clone.history(disputed))


@pytest.mark.parametrize(("keep", "status"), [("local", 3), ("incoming", 0)])
def test_only_resolutions_that_differ_conflict_again(ana, ben, disputed, keep, status):
    ana.resolve(disputed, "local")
    ben.resolve(disputed, keep)
    ana.share()
    assert actions(ben.share(status)) == {"conflict" if status else "skip": 1}


def test_an_open_conflict_writes_nothing_more_and_survives_a_baseline(team, ana, disputed):
    before = ana.files(), ana.stored()
    assert actions(ana.sync(status=3)) == {"conflict": 1}
    assert (ana.files(), ana.stored()) == before
    ana.ok("sync_compact")
    ana.ok("sync_cleanup")
    ana.push()
    eva = team.clone("eva")
    eva.sync(status=3)
    [conflict] = eva.conflicts()
    assert {conflict.local.content, conflict.incoming.content} == {"Ana's.", "Ben's."}


def test_an_edit_against_a_deletion_conflicts(ana, ben, shared):
    ana.delete(shared)
    ben.edit(shared, "Ben's.")
    ana.share()
    ben.share(status=3)
    ana.share(status=3)
    assert [conflict.kind for conflict in ana.conflicts()] == ["deletion"]
    ana.resolve(shared, "incoming")
    ana.share()
    ben.share()
    assert ana.contents() == ben.contents() == ["Ben's."]


def test_a_review_of_an_outdated_conflict_is_refused(ana, ben, disputed):
    [seen] = ben.conflicts()
    ben.edit(disputed, "Ben's second.")
    with pytest.raises(StaleRevision):
        resolving.resolve(
            ben.workspace, ben.actor, seen.id, keep="local", expected_revision=seen.memory.number
        )
    ana.edit(disputed, "Ana's second.")
    ana.share(status=3)
    ben.share(status=3)
    with pytest.raises(NotFound):
        resolving.resolve(ben.workspace, ben.actor, seen.id, keep="incoming")
    assert [conflict.incoming.content for conflict in ben.conflicts()] == ["Ana's second."]
    assert "Ana's." in ben.history(disputed)


def test_a_merge_by_hand_is_redacted_and_proposed(ben, disputed):
    [conflict] = ben.conflicts()
    for bad in ({}, {"keep": "both"}, {"keep": "mine"}, {"content": " "}):
        with pytest.raises(InvalidInput):
            resolving.resolve(ben.workspace, ben.actor, conflict.id, **bad)
    done = resolving.resolve(
        ben.workspace, ben.actor, conflict.id, title="Both", content="<private>x</private>!"
    )
    head = done.memory.head
    assert (head.title, head.content, head.status) == ("Both", "[REDACTED]!", "proposed")
    assert len(done.redacted) == 1
    assert "no open conflict" in ben.command("resolve_conflict", head.file_name, "--keep=local").err


@pytest.mark.parametrize(("remote", "watched"), [(False, True), (True, False)])
def test_a_merge_by_hand_starts_to_watch_only_code_that_is_its_own(ben, disputed, remote, watched):
    ben.edit(disputed, "Ours", files=["later.py"])
    ben.write("later.py", "LIMIT = 1\n")
    [conflict] = ben.conflicts()
    done = resolving.resolve(
        default_workspace(), replace(ben.actor, remote=remote), conflict.id, content="Merged"
    )
    assert [bool(anchor.fingerprint) for anchor in done.memory.head.files] == [watched]


def test_conflicts_are_listed_and_seen_only_within_ones_projects(ben, disputed):
    [conflict] = ben.conflicts()
    assert resolving.open_conflicts(ben.workspace, ben.actor, "shop") == [conflict]
    assert resolving.open_conflicts(ben.workspace, ben.actor, "other") == []
    stranger = replace(ben.actor, projects=frozenset({"other"}))
    assert resolving.open_conflicts(default_workspace(), stranger) == []
    with pytest.raises(NotFound):
        resolving.resolve(default_workspace(), stranger, conflict.id, keep="local")
    ben.resolve(disputed, "local")
    assert ben.conflicts() == []


def test_with_three_versions_the_incoming_one_must_be_named(team, ana, ben, shared):
    eva = team.clone("eva")
    eva.sync()
    for clone in (ana, ben, eva):
        clone.edit(shared, f"By {clone.root.name}.")
        clone.sync()
    for clone in (ana, ben, eva):
        clone.push()
    eva.sync(status=3)
    refused = eva.command("resolve_conflict", shared.file_name, "--keep", "incoming")
    [bens] = (conflict for conflict in eva.conflicts() if conflict.incoming.author == "ben")
    assert refused.status == 1
    assert f"{bens.id} (by ben)" in refused.err
    eva.resolve(shared, "incoming", "--conflict", bens.id)
    eva.resolve(shared, "local")
    eva.share()
    ana.share()
    assert ana.contents() == ["By ben."]


def test_keeping_both_namesakes_holds_on_every_machine(team, ana, ben, namesakes):
    hers, _ = namesakes
    ben.resolve(hers, "both")
    ben.share()
    ana.edit(hers, "Ana's second.")
    ana.share()
    ana.ok("sync_compact")
    ana.push()
    for clone in (ana, ben, team.clone("eva")):
        clone.share()
        assert clone.contents() == ["Ana's second.", "Ben's."]


def test_keeping_one_namesake_makes_the_two_one(ana, ben, namesakes):
    hers, his = namesakes
    ben.resolve(his, "local")
    ben.share()
    assert actions(ana.share()) == {"update": 1}
    for clone in (ana, ben):
        assert clone.contents() == ["Ben's."]
        assert clone.get(hers.file_name) == clone.get(his.file_name)


def test_keeping_both_here_and_one_there_conflicts_again(ana, ben, namesakes):
    hers, his = namesakes
    ana.resolve(hers, "both")
    ben.resolve(his, "local")
    ana.share()
    assert actions(ben.share(status=3)) == {"conflict": 1}


def test_renaming_a_namesake_ends_the_conflict(ana, ben, namesakes):
    ana.edit(namesakes[0], "Ana's.", title="Pool size in staging")
    ana.share()
    ben.share()
    assert ana.contents() == ben.contents() == ["Ana's.", "Ben's."]


def test_an_older_databases_copy_of_conflicts_is_dropped_with_its_titles(tmp_path):
    with zipfile.ZipFile(FIXTURES / "1.1.0" / "store.zip") as archive:
        archive.extractall(tmp_path / "shop/.memoria")
    database = Sandbox(tmp_path / "shop").workspace.database

    with database.use():
        tables = database.connection.introspection.table_names()

    assert [name for name in tables if name.startswith("sync_")] == ["sync_syncrun"]
