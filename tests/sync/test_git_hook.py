"""The pre-commit hook as git runs it, and how it is installed."""

import os
import subprocess
import sys

import pytest

from sync.files import git_hook
from tests.sandbox import MANAGE, names_in
from tests.sync.team import EXPORTS


@pytest.fixture
def hooked(resident, monkeypatch):
    """Git's hooks reach a resident process, with the clones' settings."""
    monkeypatch.setenv("USE_VECTOR_SEARCH", "false")
    monkeypatch.delenv(
        "TZ", raising=False
    )  # Django sets it, and `init` starts a server without it.
    monkeypatch.setenv("AIMEMORY_NO_INSTALL", "1")


def carried(clone):
    """How many export files the last commit added. Nothing may be left over."""
    assert clone.git("status", "--porcelain", "--", ".github/memory") == ""
    return len(clone.git("diff", "--name-only", "HEAD~", "HEAD", "--", EXPORTS).split())


def save(clone, title):
    answer = clone.tool("guardar_en_memoria", title=title, content=f"{title}.", type="decision")
    return names_in(answer)[0]


def finds(clone, title):
    return f"**{title}**" in clone.tool("buscar_en_memoria", query=title.lower())


def test_after_init_two_clones_need_only_git_the_tools_and_review(hooked, ana, ben):
    assert ana.command("init").status == 0
    name = save(ana, "Tokens expire hourly")
    ana.commit()
    ana.git("push", "-q")
    ben.git("pull", "-q")
    assert finds(ben, "Tokens expire hourly")

    ana.ok("review", name, "--status", "deprecated")
    ana.git("commit", "-q", "--allow-empty", "-m", "Retire a decision")
    ana.git("push", "-q")
    ben.git("pull", "-q")
    assert not finds(ben, "Tokens expire hourly")

    for branch in ("merged", "abandoned"):
        ana.git("checkout", "-q", "-b", branch, "main")
        save(ana, f"Work {branch}")
        ana.write(f"{branch}.txt", branch)
        ana.commit()
        ana.git("push", "-q", "origin", branch)
    ana.git("checkout", "-q", "main")
    ana.git("merge", "-q", "--squash", "merged")
    ana.git("commit", "-q", "-m", "Squashed")
    ana.git("branch", "-q", "-D", "merged", "abandoned")
    ana.git("commit", "-q", "--allow-empty", "-m", "Later")
    ana.git("push", "-q")
    ben.git("pull", "-q")
    assert finds(ben, "Work merged")
    assert "Work abandoned." not in ben.contents()


def test_the_hook_is_right_under_every_way_to_commit(hooked, automatic, ana):
    git_hook.install(ana.root, [sys.executable, str(MANAGE)])
    for name in "ab":
        ana.write(name, "0")
    ana.commit()
    assert carried(ana) == 0

    for number, how in enumerate((["-a"], ["a"], ["-i", "a"]), 1):
        save(ana, f"Rule {number}")
        ana.write("a", str(number))
        ana.git("commit", "-q", "-m", "Change", *how)
        assert carried(ana) == 1
    save(ana, "Amended")
    ana.git("commit", "-q", "--amend", "--no-edit")
    assert carried(ana) == 2

    ana.git("checkout", "-q", "-b", "side", "HEAD~")
    ana.write("b", "side")
    ana.git("commit", "-q", "--no-verify", "-am", "Side")
    ana.git("checkout", "-q", "main")
    save(ana, "Waiting")
    ana.git("merge", "-q", "--no-commit", "side")
    ana.git("commit", "-q", "--no-edit")
    assert carried(ana) == 0
    ana.git("rebase", "-q", "HEAD~", "--exec", "git commit -q --amend --no-edit")
    assert carried(ana) == 0
    ana.git("commit", "-q", "--allow-empty", "-m", "What waited")
    assert carried(ana) == 1

    next(ana.exports.rglob("journal-*")).write_text("damaged", encoding="utf-8")
    save(ana, "Blocked")
    ana.git("commit", "-q", "--allow-empty", "-m", "It still commits")


@pytest.mark.skipif(os.name == "nt", reason="It needs executable files and links.")
@pytest.mark.parametrize("kind", ["shell", "python", "link"])
def test_an_existing_hook_keeps_running_and_can_still_refuse(sandbox, kind):
    script = "#!/bin/sh\necho theirs\nexit 1\n"
    if kind == "python":
        script = f"#!{sys.executable}\nprint('theirs')\nraise SystemExit(1)\n"
    sandbox.git("config", "core.hooksPath", "hooks")
    hook = sandbox.write("hooks/pre-commit", script)
    hook.chmod(0o755)
    if kind == "link":
        hook.rename(sandbox.root / "check")
        hook.symlink_to("../check")
    sandbox.write(".aimemory.toml", "")
    assert not git_hook.is_installed(sandbox.root)
    launches = (["false"], ["echo", "ours"], ["echo", "ours"])
    states = [git_hook.install(sandbox.root, launch).state for launch in launches]
    assert states == ["updated", "updated", "unchanged"]
    assert git_hook.is_installed(sandbox.root)
    commit = ["git", "commit", "--allow-empty", "-m", "Try"]
    done = subprocess.run(commit, cwd=sandbox.root, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "ours sync_stage\ntheirs\n")


def test_a_missing_program_does_not_fail_a_commit(sandbox):
    sandbox.write(".aimemory.toml", "")
    assert git_hook.install(sandbox.root, ["not-installed-here"]).state == "created"
    sandbox.commit()


@pytest.mark.parametrize("file", [".husky/pre-commit", "lefthook.yml", ".pre-commit-config.yaml"])
def test_a_hook_manager_is_left_alone_and_told_what_to_add(sandbox, file):
    path = sandbox.write(file, "# Theirs.\n")
    told = git_hook.install(sandbox.root, ["aimemory"])
    assert (told.path, told.state) == (path, "kept")
    assert "aimemory sync_stage" in told.to_add
    assert not (sandbox.root / ".git/hooks/pre-commit").exists()
    sandbox.write(".aimemory.toml", "[sync]\nauto = true\n")
    assert f"{file} must have the lines" in sandbox.tool("mem_bootstrap")
    sandbox.write(file, told.to_add)
    assert git_hook.install(sandbox.root, ["aimemory"]).state == "unchanged"


@pytest.mark.parametrize(
    ("settings", "flags", "suggested"), [(None, ["--manual-sync"], False), ("", [], True)]
)
def test_init_leaves_sharing_manual_when_asked_or_already_set_up(
    sandbox, monkeypatch, settings, flags, suggested
):
    from mcp_bridge.management.commands.init import Command

    monkeypatch.setattr(Command, "_finish_local", lambda *_: None)
    if settings is not None:
        sandbox.write(".aimemory.toml", settings)
    assert ("auto = true" in sandbox.command("init", *flags).out) == suggested
    assert not (sandbox.config.auto_sync)
    assert not (git_hook.is_installed(sandbox.root))


def test_a_hook_whose_program_has_moved_counts_as_missing(sandbox, tmp_path):
    program = tmp_path / "an install" / "manage.py"
    program.parent.mkdir()
    program.touch()
    git_hook.install(sandbox.root, ["python", program.as_posix()])
    assert git_hook.is_installed(sandbox.root)
    program.unlink()
    assert not git_hook.is_installed(sandbox.root)
