"""Git that fails, lacks objects or inherits odd settings is never read as "nothing there"."""

import os
import subprocess
import sys

import pytest

from memories import git
from memories.anchors.branch import BranchDiff
from memories.anchors.checkout import Checkout
from memories.errors import Unavailable
from tests.memories.anchors.repository import Repository, refreshed_in, stale_in

CODE = "def expiry(now):\n    return now + 15\n"
PADDING = "".join(f"value_{number} = {number}\n" for number in range(20))
ENTRIES = ["auth.py::expiry", "auth.py"]
DISTRUST = "GIT_TEST_ASSUME_DIFFERENT_OWNER"


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    files = {"auth.py": CODE + PADDING, ".gitignore": ".env\n"}
    return Repository.create(tmp_path / "shop", files)


def reasons(checkout, anchors):
    (found,) = checkout.assess([(anchors, "")])
    return [item.reason for item in (*found.stale, *found.unchecked)]


@pytest.mark.parametrize(
    ("name", "value", "reason"), [(DISTRUST, "1", "safe.directory"), ("PATH", "", "on the PATH")]
)
def test_a_failure_is_shown_and_not_remembered(
    repository, monkeypatch, caplog, name, value, reason
):
    repository.git("remote", "add", "origin", "git@example.com:team/store.git")
    checkout = Checkout(repository.root)
    anchors = checkout.capture(["auth.py"])
    repository.commit({"auth.py": None})
    with monkeypatch.context() as broken:
        broken.setenv(name, value)
        (said,) = reasons(checkout, anchors)
        assert said.startswith("auth.py cannot be checked: git could not answer")
        assert reason in said
        assert refreshed_in(checkout, anchors) == anchors
        origin = git.config_value(repository.root, "remote.origin.url")
        assert origin.endswith("team/store.git") or "taken as unset" in caplog.text
        with pytest.raises(Unavailable, match=reason):
            BranchDiff(repository.root, "main", checkout)
    assert reasons(checkout, anchors) == ["auth.py is gone"]


def test_an_edit_is_stale_while_git_cannot_show_it_to_be_harmless(repository, monkeypatch):
    checkout = Checkout(repository.root)
    anchors = checkout.capture(["auth.py"])
    repository.write({"auth.py": f"# Why.\n{CODE}{PADDING}"})
    with monkeypatch.context() as broken:
        broken.setenv(DISTRUST, "1")
        assert "dubious ownership" in stale_in(checkout, anchors)[0].ungraded
    assert stale_in(checkout, anchors) == ()


def test_a_symbol_renamed_into_a_file_with_no_grammar_cannot_be_checked(repository):
    repository.commit({"w.js": "function f() { return 1 }\n"})
    checkout = Checkout(repository.root)
    anchors = checkout.capture(["w.js::f", "w.js"])
    repository.git("mv", "w.js", "w.vue")
    assert stale_in(checkout, anchors) == ()
    assert reasons(checkout, anchors) == [
        "w.js::f cannot be checked: it is now in w.vue, where symbols cannot be found"
    ]


@pytest.mark.parametrize("omitted", ["blob:none", "tree:0"])
@pytest.mark.parametrize("edit", ["", "more = 1\n"])
def test_a_rename_in_a_partial_clone_is_not_a_deletion(repository, tmp_path, omitted, edit):
    anchors = Checkout(repository.root).capture(ENTRIES)
    repository.commit({"auth.py": None, "tokens.py": CODE + PADDING + edit})
    repository.git("config", "uploadpack.allowFilter", "true")
    clone = repository.clone(tmp_path / "clone", f"--filter={omitted}")
    objects = clone.git("count-objects", "--verbose")
    found = reasons(Checkout(clone.root), anchors)
    assert len(found) == (2 if omitted == "tree:0" else 1 if edit else 0)
    assert all("cannot be checked" in reason for reason in found)
    assert clone.git("count-objects", "--verbose") == objects
    fetched = reasons(Checkout(clone.root, may_fetch=True), anchors)
    assert fetched == ["auth.py has changed (now in tokens.py)"] * bool(edit)


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names")
def test_a_rename_to_a_name_that_is_not_utf8_is_followed(repository):
    checkout, name = Checkout(repository.root), os.fsdecode(b"a\xf1o.py")
    anchors = checkout.capture(ENTRIES)
    repository.commit({"auth.py": None, name: CODE + PADDING})
    assert reasons(checkout, anchors) == []
    repository.write({name: CODE + PADDING + "more = 1\n"})
    assert reasons(checkout, anchors) == ["auth.py has changed (now in a\ufffdo.py)"]
    refreshed = refreshed_in(checkout, anchors)
    assert [anchor.entry for anchor in refreshed] == ENTRIES
    assert reasons(checkout, refreshed) == []


@pytest.mark.parametrize(
    "name",
    [
        *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIR"),
        *("GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_OBJECT_DIRECTORY", "GIT_QUARANTINE_PATH"),
    ],
)
def test_variables_that_git_sets_for_hooks_do_not_mislead(repository, monkeypatch, name):
    repository.write({".env": "A=1"})
    anchors = Checkout(repository.root).capture([".env", *ENTRIES])
    repository.commit({".env": None, "auth.py": None, "tokens.py": CODE + PADDING})
    monkeypatch.setenv(name, "1")
    assert reasons(Checkout(repository.root), anchors) == []


def test_many_lost_anchors_take_as_many_processes_as_a_few(repository, monkeypatch):
    def processes(count):
        files = {f"{count}/{n}.py": f"def f{n}(): return {count}\n" for n in range(count)}
        emptied = {f"{count}/kept{n}.py": f"def g{n}(): return {count}\n" for n in range(count)}
        repository.commit(files | emptied)
        entries = [*files, *(f"{name}::g{n}" for n, name in enumerate(emptied))]
        anchors = Checkout(repository.root).capture(entries)
        repository.commit(dict.fromkeys(files) | dict.fromkeys(emptied, "x = 1\n"))
        ran, real = [], subprocess.run
        with monkeypatch.context() as counting:
            counting.setattr(subprocess, "run", lambda *a, **k: ran.append(a) or real(*a, **k))
            found = reasons(Checkout(repository.root), anchors)
        assert found == [f"{entry} is gone" for entry in entries]
        return len(ran)

    assert processes(150) == processes(2) < 20
