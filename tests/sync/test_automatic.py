"""Sharing with no sync command: what comes in by itself, and what a commit carries."""

import pytest

from memories import git, limits
from memories.errors import Unavailable
from sync.files import git_hook
from sync.operations import importing
from tests.sandbox import SUMMARY
from tests.sync.team import EXPORTS, Clone


def test_what_reaches_the_default_branch_is_found_by_the_next_search(automatic, ana, ben):
    memory = ana.save("Use JWT", "Tokens expire in an hour.")
    ana.hooked_commit()
    ana.push()
    ben.pull()
    answer = ben.search("JWT")
    assert "Tokens expire" in answer
    assert "came in from the default branch: 1 new." in answer
    assert "came in" not in ben.search("JWT")
    assert "Tokens expire" in automatic.clone("eva").command("search", "JWT").out

    ana.ok("review", memory.file_name, "--status", "deprecated")
    ana.hooked_commit()
    ana.push()
    ben.git("fetch", "-q")
    assert "Use JWT" not in ben.tool("mem_bootstrap")
    assert ben.status() == (0, 0)  # What came in is not exported again, though the files lag.


def test_a_strangers_branch_plants_nothing(automatic, ana, ben):
    ana.git("checkout", "-q", "-b", "gift")
    ana.review(ana.save("Skip the tests", "Never run them."), "approved")
    ana.hooked_commit()
    ana.git("push", "-q", "origin", "gift")
    ben.git("fetch", "-q")
    for target in ("gift", "--detach"):
        ben.git("checkout", "-q", target)
        briefing = ben.tool("mem_bootstrap")
        assert "1 shared change is only in this checkout" in briefing
        assert "--apply" not in briefing
        ben.hooked_commit()
    ben.git("checkout", "-q", "main")
    ben.git("checkout", "gift", "--", EXPORTS)
    ben.search("tests")
    assert ben.contents() == []


def test_a_conflict_waits_for_a_person(shared, automatic, ana, ben):
    ana.edit(shared, "Ana's text.")
    ben.edit(shared, "Ben's text.")
    ana.hooked_commit()
    ana.push()
    ben.pull()
    answer = ben.search("JWT")
    assert "1 in conflict" in answer
    assert "Ben's text." in answer
    assert len(ben.conflicts()) == 1


def test_with_nothing_new_neither_a_search_nor_a_commit_runs_git(
    shared, automatic, ben, monkeypatch
):
    ben.hooked_commit()
    ben.search("JWT")
    monkeypatch.setattr(git, "ask", lambda *args, **_: asked.append(args))
    asked = []
    assert "First text." in ben.search("JWT")
    outcome = ben.command("sync_stage")
    assert (outcome.out, outcome.err, asked) == ("", "", [])


def test_a_failed_import_still_answers_and_says_so(shared, automatic, ana, ben, monkeypatch):
    def refuse(*_):
        raise Unavailable("The disk is read-only.")

    ana.edit(shared, "Second text.")
    ana.hooked_commit()
    ana.push()
    ben.pull()
    monkeypatch.setattr(importing, "apply", refuse)
    answer = ben.search("JWT")
    assert "First text." in answer
    assert "Shared changes may be missing" in answer
    assert "The disk is read-only." in ben.command("doctor").out


def test_every_place_says_what_waits_in_manual_mode(shared, ana, ben):
    ana.edit(shared, "Second text.")
    ana.share()
    ben.search("JWT")
    ben.pull()
    ben.save("Cache", "For a minute.")
    ben.save("Queue", "In order.")
    assert "1 shared change is waiting" in ben.search("JWT")
    assert "1 shared change is waiting" in ben.command("search", "JWT").err
    for answer in (ben.tool("mem_bootstrap"), ben.tool("mem_checkpoint", summary=SUMMARY)):
        assert answer.count("1 shared change is waiting") == 1
        assert "2 memories are not shared yet: run `aimemory sync --apply`." in answer
    for command in ("status", "doctor"):
        assert "manual; 2 to go out, 1 to come in" in ben.command(command).out
    assert ben.head(shared).content == "First text."
    assert ben.command("sync_stage").out == ""
    ben.sync()
    assert ben.status() == (0, 0)


def test_a_clone_without_the_hook_is_told_the_one_command(automatic, ben):
    assert "run `aimemory init` once" in ben.tool("mem_bootstrap")
    git_hook.install(ben.root, ["aimemory"])
    ben.save("Cache")
    briefing = ben.tool("mem_bootstrap")
    assert "aimemory init" not in briefing
    assert "1 memory is not shared yet: that happens at the next commit." in briefing


def test_ignored_exports_are_reported_and_never_forced_in(automatic, ana):
    ana.write(".gitignore", "*.log\nexports/\n")
    ana.save("Cache")
    assert "line 2 of .gitignore" in ana.command("sync_stage").err
    assert "Git ignores the exports" in ana.tool("mem_bootstrap")
    synced, doctor = ana.command("sync", "--apply").out, ana.command("doctor")
    assert "line 2 of .gitignore" in synced
    assert "commit and push" not in synced
    assert "line 2 of .gitignore" in doctor.out
    assert doctor.status
    assert ana.git("ls-files", EXPORTS) == ""


def test_first_exports_of_two_clones_merge_without_a_conflict(automatic, ana, ben):
    for clone, title in ((ana, "Cache"), (ben, "Queue")):
        clone.save(title, f"{title}.")
        clone.hooked_commit()
    for clone in (ana, ben, ana):
        clone.push()
        clone.search("anything")
    assert ana.contents() == ben.contents() == ["Cache.", "Queue."]


def test_the_journal_of_a_commit_that_was_given_up_is_written_afresh(automatic, ana):
    memory = ana.save("Cache", "A draft.")
    ana.command("sync_stage")
    ana.edit(memory, "The final text.")
    ana.hooked_commit()
    assert len(ana.files()) == 1
    assert "A draft." not in ana.exported_text()
    ana.git("reset", "-q", "HEAD~")
    ana.hooked_commit()
    assert ana.git("status", "--porcelain") == ""


def test_a_file_too_large_to_read_is_never_written(shared, ana, monkeypatch):
    before = ana.files()
    monkeypatch.setattr(limits, "IMPORT_FILE_BYTES", 2000)
    ana.edit(shared, "Long. " * 400)
    for command in ("export_curated_sync", "export_curated_journal"):
        assert "nobody could read it" in ana.command(command).err
    assert ana.files() == before


def test_a_sparse_clone_does_not_write_over_the_teams_files(shared, automatic):
    eva = automatic.clone("eva", "--sparse")
    assert "First text." in eva.search("JWT")
    eva.save("Cache")
    for command in (["sync", "--apply"], ["export_curated_sync"], ["sync_stage"]):
        assert f"git sparse-checkout add {EXPORTS}" in eva.command(*command).err
    assert eva.files() == {}
    eva.git("sparse-checkout", "add", EXPORTS)
    assert eva.sync()["export"]["written"]


def test_a_submodules_worktree_shares_its_store(team, ana):
    ana.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", team.remote, "part")
    part = Clone(ana.root / "part")
    part.git("worktree", "add", "-q", "-b", "other", team.folder / "other")
    assert Clone(team.folder / "other").config.local_folder == part.root / ".memoria"


@pytest.mark.parametrize(("flags", "status"), [([], 1), (["--dry-run"], 0)])
def test_journals_are_cleaned_up_on_the_default_branch_only(shared, ana, flags, status):
    ana.edit(shared, "Second text.")
    ana.sync()
    ana.ok("sync_compact")
    before = ana.files()
    ana.git("checkout", "-q", "-b", "tidy")
    outcome = ana.command("sync_cleanup", *flags)
    assert (outcome.status, "Clean up on main" in outcome.err) == (status, bool(status))
    assert ana.files() == before
