import json

from memories.runtime import default_workspace
from memories.write import erase as destroying
from sync.files import inspection
from tests.sync.team import actions


def erase(clone, memory):
    return destroying.erase(clone.workspace, clone.actor, memory.file_name)


def stored_text(clone):
    return " ".join(row.content + row.details for row in clone.stored())


def test_a_marker_holds_only_ids_and_plans_a_delete(ana, ben, shared):
    erase(ana, shared)
    ana.share()
    [journal] = ana.files("journal-*").values()
    [marker] = json.loads(journal)["records"]
    assert set(marker) == {"type", "erased", "id", "revision", "parents"}

    [item] = ben.share()["items"]
    assert item["action"] == "delete"
    assert f"erase_memory {shared.file_name} --apply" in item["reason"]
    assert ben.contents() == []
    files = ben.files()
    erase(ben, shared)
    assert "First text." not in stored_text(ben)
    assert actions(ben.sync()) == {"skip": 1}
    assert ben.files() == files


def test_erased_text_stays_out_of_imports_and_new_baselines(team, ana, ben, shared):
    erase(ana, shared)
    ana.share()
    eva = team.clone("eva")
    assert actions(eva.ok("import_curated_sync", "--latest", "--apply")) == {"skip": 1}
    assert "First text." not in stored_text(eva)

    [old] = ben.files("snapshot-*")
    ben.pull()
    new = (ben.root / ben.ok("sync_compact")["export"]["file"]).read_text(encoding="utf-8")
    assert "First text." not in new
    assert "jwt" not in new.lower()
    assert [
        name.rpartition("/")[2]
        for name in inspection.files_holding(default_workspace().config, "shop", [shared.id])
    ] == [old]


def test_a_marker_wins_against_a_concurrent_edit(ana, ben, shared):
    ben.edit(shared, "Ben's edit.")
    ben.share()
    erase(ana, shared)
    assert actions(ana.share()) == {"skip": 1}
    assert "Ben's edit." not in stored_text(ana)
    ben.edit(shared, "Ben's second edit.")
    ben.pull()
    assert not ben.ok("export_curated_journal")["written"]
    assert actions(ben.sync()) == {"delete": 1}


def test_erasing_a_namesake_leaves_none_of_it_where_it_waited(ana, ben):
    hers = ana.save("Pool size", "Ana's.")
    ben.save("Pool size", "Ben's.")
    ana.share()
    ben.share(status=3)
    ben.resolve(hers, "both")
    erase(ben, hers)
    assert "Ana's." not in stored_text(ben)
    assert ben.contents() == ["Ben's."]


def test_a_marker_for_a_namesake_that_waits_here_names_the_command(ana, ben):
    hers = ana.save("Pool size", "Ana's.")
    ben.save("Pool size", "Ben's.")
    ana.share()
    ben.share(status=3)
    erase(ana, hers)
    ana.share()
    assert f"erase_memory {hers.file_name}" in ben.share()["items"][0]["reason"]
    erase(ben, hers)
    assert "Ana's." not in stored_text(ben)
