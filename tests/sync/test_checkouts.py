"""Branches, worktrees, reverts and force-pushes: git decides, and nothing returns by itself."""

import pytest

from memories import git
from memories.serving import lost
from tests.sync.team import FOLDER

TEXT = "Tokens last 15 minutes."
ZEBRA = "ZEBRA keeps orders in flat files."


def unrelated_commit(clone):
    clone.search("anything")
    clone.write("other.txt", clone.git("rev-parse", "HEAD"))
    clone.commit("Unrelated")
    return clone.git("show", "--format=", "--name-only")


def test_an_abandoned_branch_leaves_nothing_on_main(automatic, ana):
    ana.git("switch", "-qc", "experiment")
    ana.save("Flat files", ZEBRA)
    ana.commit()
    ana.git("switch", "-q", "main")
    ana.git("branch", "-qD", "experiment")
    assert unrelated_commit(ana) == "other.txt"
    assert (ana.served(), ana.missing()) == ({}, ["Flat files"])
    ana.git("switch", "-qc", "experiment")
    assert ana.served() == {}


def test_a_branch_from_before_init_serves_none_of_mains_memories(team, ana):
    ana.git("branch", "old")
    ana.write(".aimemory.toml", 'project = "tienda"\n\n[sync]\nauto = true\n')
    ana.save("Flat files", ZEBRA)
    ana.push()
    ana.git("switch", "-q", "old")
    assert ana.served() == {}
    assert ana.restart().served() == {}


def test_a_text_that_was_force_pushed_away_stays_away(automatic, ana, ben):
    ana.save("Door", ZEBRA)
    ana.push()
    ben.pull()
    assert ZEBRA in ben.search("Door")
    ana.git("reset", "-q", "--hard", "HEAD~1")
    ana.git("push", "-qf", "origin", "main")
    ben.git("fetch", "-q")
    ben.git("reset", "-q", "--hard", "origin/main")
    assert unrelated_commit(ben) == "other.txt"
    assert (ben.served(), ben.missing()) == ({}, [])


def test_a_reverted_rule_stays_reverted(rule, ana, ben):
    assert ben.served()
    ana.git("revert", "--no-edit", "HEAD")
    ana.push()
    ben.pull()
    for clone in (ana, ben):
        assert unrelated_commit(clone) == "other.txt"
        assert (clone.served(), clone.missing()) == ({}, [])


def test_a_pull_request_that_was_tried_and_dropped_plants_nothing(automatic, ana, ben):
    ben.review(ben.save("Flat files", ZEBRA), "approved")
    ben.commit()
    ana.git("pull", "-q", ben.root, "main")
    ana.search("anything")
    ana.git("reset", "-q", "--hard", "ORIG_HEAD")
    assert unrelated_commit(ana) == "other.txt"
    assert ana.served() == {}


@pytest.mark.parametrize("options", [("--detach",), ("-b", "longer")])
def test_each_worktree_serves_its_own_text(rule, ana, options):
    other = ana.worktree("try", *options)
    other.edit(rule, ZEBRA)
    assert (ana.served(), other.served()) == ({TEXT: "approved"}, {ZEBRA: "proposed"})
    assert ZEBRA not in ana.search("orders in flat files")
    assert ana.git("status", "--porcelain") == ""


def test_a_verdict_on_main_holds_there_after_a_branch_touched_the_memory(rule, ana):
    ana.worktree("try", "-b", "longer").edit(rule, ZEBRA)
    ana.review(rule, "deprecated")
    assert ana.served() == {}


def test_exports_use_the_text_of_this_checkout(rule, ana, tmp_path):
    ana.worktree("try", "-b", "longer").edit(rule, ZEBRA)
    ana.ok("export_markdown", tmp_path / "notes")
    ana.ok("export_curated_sync")
    for text in ((tmp_path / "notes" / rule.file_name).read_text("utf-8"), ana.exported_text()):
        assert (TEXT in text, ZEBRA in text) == (True, False)


def test_a_rule_that_was_merged_into_another_branch_holds_there(automatic, ana):
    ana.git("switch", "-qc", "develop")
    ana.git("switch", "-qc", "feature")
    ana.review(ana.save("No SQL", ZEBRA), "approved")
    ana.commit()
    ana.git("switch", "-q", "develop")
    ana.git("merge", "-q", "--no-ff", "feature", "-m", "Merge")
    assert ana.served() == {ZEBRA: "approved"}


def test_the_same_save_on_two_branches_is_one_memory(automatic, ana):
    first = ana.worktree("try", "-b", "other").save("Flat files", ZEBRA)
    assert ana.save("Flat files", ZEBRA).file_name == first.file_name
    assert ana.served() == {ZEBRA: "proposed"}


def test_a_read_asks_git_no_more_for_many_branches(rule, ana, monkeypatch):
    for number in range(30):
        ana.git("branch", f"b{number}")
    ana.search("tokens")
    unrelated_commit(ana)
    asked, ask = [], git.ask
    monkeypatch.setattr(git, "ask", lambda *a, **k: asked.append(a) or ask(*a, **k))
    ana.search("tokens")
    assert 0 < len(asked) < 10
    asked.clear()
    ana.search("tokens")
    assert asked == []


def test_a_cleaned_file_is_listed_shown_and_recovered(automatic, ana):
    memory = ana.save("Flat files", ZEBRA)
    before = ana.file_of(memory).read_bytes()
    ana.git("clean", "-fdq")
    assert ZEBRA not in ana.search(memory.file_name)
    assert ana.missing() == ["Flat files"]
    assert ZEBRA in ana.command("show", memory.file_name).out
    ana.ok("recover", memory.file_name)
    assert (ana.file_of(memory).read_bytes(), ana.missing()) == (before, [])


def test_a_discarded_edit_is_listed_shown_and_recovered(rule, ana):
    ana.edit(rule, ZEBRA)
    ana.git("checkout", "--", ".")
    assert (ana.served(), ana.missing()) == ({TEXT: "approved"}, ["Tokens expire"])
    assert ZEBRA in ana.command("show", rule.file_name).out
    ana.ok("recover", rule.file_name)
    assert ana.served() == {ZEBRA: "proposed"}


def test_a_dismissed_text_leaves_the_list_and_changes_no_file(rule, ana):
    ana.edit(rule, ZEBRA)
    new = ana.save("Other")
    ana.git("checkout", "--", ".")
    ana.git("clean", "-fdq")
    for memory in (rule, new):
        lost.dismiss(ana.workspace, ana.actor, memory.file_name)
    assert (ana.missing(), ana.git("status", "--porcelain")) == ([], "")
    assert ana.served() == {TEXT: "approved"}


def test_turning_auto_off_does_not_bring_back_a_removed_file(rule, ana):
    ana.write(".aimemory.toml", 'project = "shop"\n')
    assert ana.served() == {TEXT: "approved"}
    ana.file_of(rule).unlink()
    assert ana.served() == {}
    ana.ok("recover", rule.file_name)
    assert (ana.served(), ana.file_of(rule).exists()) == ({TEXT: "approved"}, False)


def test_an_erase_leaves_a_marker_with_only_an_id(rule, ana):
    ana.ok("erase_memory", rule.file_name, "--apply")
    [marker] = [path for path in (ana.root / FOLDER).rglob("*") if path.is_file()]
    assert (marker.name, marker.read_text(encoding="utf-8")) == (rule.id, f"{rule.id}\n")


def test_an_old_commit_does_not_bring_erased_text_back(rule, ana):
    ana.ok("erase_memory", rule.file_name, "--apply")
    ana.git("checkout", "--", ".")
    assert "was erased" in ana.restart().search("tokens")
    assert "15 minutes" not in str(ana.stored())


def test_a_teammate_is_told_of_an_erase_until_they_erase_too(rule, ana, ben):
    ben.search("tokens")
    ana.ok("erase_memory", rule.file_name, "--apply")
    ana.push()
    ben.pull()

    def told():
        said = (ben.command("status").err, ben.command("doctor").out, ben.tool("mem_bootstrap"))
        return [f"erase_memory {rule.file_name}" in text for text in said]

    assert told() == [True] * 3
    ben.ok("erase_memory", rule.file_name, "--apply")
    assert told() == [False] * 3
    assert ben.git("status", "--porcelain") == ""


def test_what_a_teammate_erased_is_not_recovered_into_git(rule, ana, ben):
    ben.search("tokens")
    ana.ok("erase_memory", rule.file_name, "--apply")
    ana.push()
    ben.pull()
    assert "A teammate erased" in ben.command("recover", rule.file_name).err
    assert ben.git("status", "--porcelain") == ""


def test_a_sparse_checkout_that_hides_the_memories_says_so(rule, automatic):
    cleo = automatic.clone("cleo", "--sparse")
    assert f"git sparse-checkout add {FOLDER}" in cleo.search("tokens")
    cleo.git("sparse-checkout", "add", f"{FOLDER}/")
    assert "sparse" not in cleo.search("tokens")
    assert cleo.served() == {TEXT: "approved"}


def test_a_file_that_was_renamed_before_its_commit_is_not_missing(automatic, ana):
    file = ana.file_of(ana.save("Orders", ZEBRA))
    file.rename(file.with_name("orders.md"))
    assert not ana.missing()
