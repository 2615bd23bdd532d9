"""What is written on a branch belongs to it until it merges."""

import os
import time
from pathlib import Path

import pytest

from memories.read import left_behind, recall
from memories.write.erase import erase
from sync.operations import unmerged

MARK = "branch `trial`"


def start(clone, name="trial"):
    clone.git("checkout", "-q", "-b", name, "main")


def work(clone, name):
    clone.write(name, name)
    clone.commit(f"Add {name}")


def left(clone):
    clone.workspace.catch_up()
    found = left_behind.by_branch(clone.workspace, clone.actor)
    return {branch: [m.head.content for m in memories] for branch, memories in found.items()}


def test_elsewhere_it_is_marked_comes_last_and_is_never_given_unasked(ana):
    ana.save("Cache entries", "The cache keeps entries for a day, among other things.")
    start(ana)
    ana.save("Cache", "The cache.", applies_to=["src/**"])
    there = ana.search("the cache")
    assert there.index("**Cache**") < there.index("**Cache entries**")
    assert MARK not in there
    assert ana.tool("mem_bootstrap").count("Cache") == 2
    assert recall.for_files(ana.workspace, ana.actor, ["src/a.py"])

    ana.git("checkout", "-q", "main")
    here = ana.search("the cache")
    assert here.index("**Cache entries**") < here.index(MARK) < here.index("**Cache**")
    assert ana.ok("search", "the cache")["items"][1]["unmergedBranch"] == "trial"
    briefing = ana.tool("mem_bootstrap", query="the cache")
    assert ana.tool("mem_bootstrap").count("Cache") == 1
    assert "**Cache**" not in briefing + ana.tool("mem_context")
    assert not recall.for_files(ana.workspace, ana.actor, ["src/a.py"])


def test_the_approved_text_is_served_and_found_instead_of_a_branchs_edit(team, ana):
    memory = ana.save("Sessions", "Sessions live in Redis.", applies_to=["src/**"])
    ana.review(memory, "approved")
    ana.git("worktree", "add", "-q", "-b", "trial", team.folder / "trial")
    trial = type(ana)(team.folder / "trial")
    trial.edit(memory, "Keep them in cookies.", title="Logins", applies_to=[])
    assert "cookies" in trial.search("cookies")
    for answer in (
        ana.search("Redis"),
        ana.search(memory.file_name),
        ana.search("Sessions"),
        ana.tool("mem_bootstrap", query="Redis"),
        ana.tool("mem_context"),
    ):
        assert "Sessions live in Redis." in answer
        assert "status: approved" in answer
        assert "cookies" not in answer
    [choice] = recall.for_files(ana.workspace, ana.actor, ["src/a.py"])
    assert choice.hit.section == "Sessions live in Redis."
    assert "cookies" in trial.restart().search("Logins")


def test_what_a_branch_supersedes_still_holds_elsewhere(ana):
    old = ana.save("Use Redis", "Redis.")
    start(ana)
    ana.save("Use cookies", "Cookies.", supersedes=old.file_name)
    assert "Use Redis" not in ana.search("Redis") + ana.tool("mem_bootstrap")
    work(ana, "a")
    ana.git("checkout", "-q", "main")
    assert "Use Redis" in ana.search("Redis")
    assert "Use Redis" in ana.tool("mem_bootstrap")
    ana.git("merge", "-q", "trial")
    assert "Use Redis" not in ana.search("Redis")


def merge(clone, how):
    if how != "fast-forward":
        work(clone, "meanwhile")
    if how == "rebase":
        clone.git("cherry-pick", "main..trial")
    elif how == "squash":
        clone.git("merge", "-q", "--squash", "trial")
        clone.git("commit", "-q", "-m", "Squashed")
    else:
        clone.git("merge", "-q", "--no-edit", "trial")


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("how", ["merge", "fast-forward", "squash", "rebase"])
def test_it_is_everyones_once_the_branch_merges_even_if_never_exported(ana, how, deleted):
    edited = ana.save("Queue", "In order.")
    start(ana)
    ana.save("Cache", "For a minute.")
    ana.edit(edited, "By priority.")
    work(ana, "a")
    work(ana, "b")
    ana.git("checkout", "-q", "main")
    merge(ana, how)
    if deleted:
        ana.git("branch", "-q", "-D", "trial")
    answer = ana.tool("mem_context")
    assert "For a minute." in answer
    assert "By priority." in answer
    assert MARK not in answer
    assert left(ana) == {}


@pytest.mark.parametrize("deleted", [False, True])
def test_keeping_up_with_the_default_branch_is_not_merging(ana, deleted):
    start(ana)
    ana.save("Cache", "For a minute.")
    ana.git("checkout", "-q", "main")
    work(ana, "a")
    ana.git("checkout", "-q", "trial")
    ana.git("rebase", "-q", "main")
    ana.git("checkout", "-q", "main")
    work(ana, "b")
    if deleted:
        ana.git("branch", "-q", "-D", "trial")
    assert MARK in ana.search("cache")


def test_a_squash_is_seen_after_the_worktree_is_gone(team, ana):
    ana.git("worktree", "add", "-q", "-b", "trial", team.folder / "trial")
    trial = type(ana)(team.folder / "trial")
    trial.save("Cache", "For a minute.")
    work(trial, "a")
    trial.search("cache")
    merge(ana, "squash")
    ana.git("worktree", "remove", "--force", trial.root)
    ana.git("branch", "-q", "-D", "trial")
    assert "For a minute." in ana.tool("mem_context")


def test_a_renamed_branch_keeps_its_memories(ana):
    start(ana)
    ana.save("Cache", "For a minute.")
    ana.git("branch", "-m", "feature/cache")
    assert "For a minute." in ana.tool("mem_context")
    ana.git("checkout", "-q", "main")
    assert "branch `feature/cache`" in ana.search("cache")
    assert left(ana) == {}


def test_edits_on_two_branches_are_both_kept_and_meet_as_a_conflict(shared, automatic, ana):
    start(ana)
    ana.edit(shared, "The trial's text.")
    ana.hooked_commit()
    ana.git("checkout", "-q", "main")
    ana.edit(shared, "Main's text.")
    ana.hooked_commit()
    assert "The trial's" not in ana.exported_text()
    ana.git("checkout", "-q", "trial")
    assert ana.head(shared).content == "The trial's text."
    ana.git("checkout", "-q", "main")
    ana.git("merge", "-q", "--no-edit", "trial")
    ana.search("JWT")
    [conflict] = ana.conflicts()
    assert (conflict.local.content, conflict.incoming.content) == (
        "Main's text.",
        "The trial's text.",
    )


def test_a_teammates_change_reaches_main_and_leaves_the_branchs_edit(shared, automatic, ana, ben):
    start(ana)
    ana.edit(shared, "The trial's text.")
    ben.edit(shared, "Ben's text.")
    ben.hooked_commit()
    ben.push()
    ana.git("fetch", "-q")
    assert "The trial's text." in ana.search("JWT")
    ana.git("checkout", "-q", "main")
    assert "Ben's text." in ana.search("JWT")
    assert not ana.conflicts()


@pytest.mark.parametrize("adopt", [True, False])
def test_what_a_deleted_branch_left_waits_for_a_person(shared, automatic, ana, adopt):
    start(ana)
    ana.edit(shared, "The trial's text.")
    new = ana.save("Cache", "For a minute.")
    ana.hooked_commit()
    ana.git("checkout", "-q", "main")
    assert left(ana) == {}
    ana.git("branch", "-q", "-D", "trial")
    assert ana.ok("sync")["export"]["records"] == 0
    assert not ana.sync()["export"]["written"]
    assert left(ana) == {"trial": ["The trial's text.", "For a minute."]}

    assert unmerged.decide(ana.workspace, ana.actor, "trial", adopt=adopt) == 2
    assert left(ana) == {}
    ana.hooked_commit()
    for text in ("The trial's text.", "For a minute."):
        assert (text in ana.exported_text()) == (text in ana.tool("mem_context")) == adopt
    assert "The trial's text." in ana.history(shared)
    assert ana.history(new)[0] == "For a minute."


def a_minute_later(monkeypatch):
    """Git notes a branch's creation in whole seconds."""
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 60} +0000")


def test_a_new_branch_of_the_same_name_does_not_share_what_was_left(
    shared, automatic, ana, monkeypatch
):
    start(ana)
    ana.edit(shared, "The trial's text.")
    ana.save("Cache", "For a minute.")
    ana.hooked_commit()
    ana.git("checkout", "-q", "main")
    ana.git("branch", "-q", "-D", "trial")
    a_minute_later(monkeypatch)
    start(ana)
    work(ana, "a")
    ana.hooked_commit()
    for text in ("The trial's text.", "For a minute."):
        assert text not in ana.exported_text() + ana.tool("mem_context")
    ana.git("checkout", "-q", "main")
    ana.git("merge", "-q", "trial")
    assert left(ana) == {"trial (deleted)": ["The trial's text.", "For a minute."]}
    assert unmerged.decide(ana.workspace, ana.actor, "trial (deleted)", adopt=True) == 2
    assert "For a minute." in ana.tool("mem_context")


def test_a_recovered_branch_keeps_its_memories(ana, monkeypatch):
    start(ana)
    ana.save("Cache", "For a minute.")
    work(ana, "a")
    tip = ana.git("rev-parse", "HEAD")
    ana.git("checkout", "-q", "main")
    ana.git("branch", "-q", "-D", "trial")
    a_minute_later(monkeypatch)
    ana.git("checkout", "-q", "-b", "trial", tip)
    assert "For a minute." in ana.tool("mem_context")


def test_an_import_of_old_notes_belongs_to_its_new_branch(ana):
    start(ana)
    note = ana.write("notes/cache.md", "---\nupdated: 2020-01-02\n---\n# Cache\n\nFor a minute.\n")
    os.utime(note, (1e9, 1e9))
    ana.ok("import_markdown", note.parent, "--apply")
    work(ana, "a")
    assert left(ana) == {}


def test_an_edit_that_was_rejected_on_its_branch_leaves_nothing_to_decide(ana):
    memory = ana.save("Cache", "For a minute.")
    ana.review(memory, "approved")
    start(ana)
    ana.edit(memory, "For ever.")
    ana.review(memory, "rejected")
    ana.git("checkout", "-q", "main")
    ana.git("branch", "-q", "-D", "trial")
    assert left(ana) == {}


def test_a_squash_keeps_the_journal_that_the_hook_wrote_last(automatic, ana):
    start(ana)
    ana.save("Cache", "For a minute.")
    ana.hooked_commit()
    ana.git("checkout", "-q", "main")
    ana.git("merge", "-q", "--squash", "trial")
    ana.git("branch", "-q", "-D", "trial")
    ana.hooked_commit()
    assert "For a minute." in ana.exported_text()
    assert left(ana) == {}


def test_saving_it_again_on_main_makes_it_mains(ana):
    start(ana)
    ana.save("Cache", "For a minute.")
    ana.git("checkout", "-q", "main")
    ana.save("Cache", "For a minute.")
    assert "For a minute." in ana.tool("mem_context")


def test_without_auto_a_sync_exports_from_any_branch_as_before(shared, ana):
    start(ana)
    ana.edit(shared, "The trial's text.")
    ana.save("Cache", "For a minute.")
    ana.git("checkout", "-q", "main")
    assert ana.sync()["export"]["records"] == 2
    assert "trial" not in ana.exported_text().replace("trial's", "")


def test_an_erase_reaches_every_branchs_version(ana):
    memory = ana.save("Cache", "Main's secret.")
    start(ana)
    ana.edit(memory, "The trial's secret.")
    erase(ana.workspace, ana.actor, memory.file_name)
    assert "secret" not in repr(ana.stored())


def clone_of(ana, folder, *flags):
    remote = Path(ana.root, ana.git("remote", "get-url", "origin"))
    ana.git("-C", remote, "config", "uploadpack.allowFilter", "true")
    ana.git("clone", "-q", *flags, remote.as_uri(), folder)
    return type(ana)(folder)


def test_a_partial_clone_shares_while_it_is_behind_what_it_fetched(automatic, ana, tmp_path):
    partial = clone_of(ana, tmp_path / "partial", "--filter=blob:none")
    start(partial)
    ana.save("Queue", "In order.")
    ana.hooked_commit()
    ana.push()
    partial.git("fetch", "-q")
    partial.save("Cache", "For a minute.")
    partial.command("sync_stage")
    assert "For a minute." in partial.git("diff", "--cached")


def test_a_search_says_why_a_clone_of_one_branch_imports_nothing(automatic, ana, tmp_path):
    start(ana)
    ana.save("Cache", "For a minute.")
    ana.hooked_commit()
    ana.git("push", "-q", "origin", "trial")
    narrow = clone_of(ana, tmp_path / "narrow", "--single-branch", "-b", "trial")
    assert "no default branch is known" in narrow.search("cache")
