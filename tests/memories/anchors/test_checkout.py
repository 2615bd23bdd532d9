"""Where anchors may point, and what is said when the code is not there to look at."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from memories.anchors import worktree
from memories.anchors.checkout import Checkout
from memories.anchors.entries import parse_entry
from memories.errors import InvalidInput
from memories.types import Anchor
from tests.memories.anchors.repository import Repository, diff_in, refreshed_in, stale_in

CODE = "def expiry(now):\n    return now + 15\n"
CHANGED = CODE.replace("15", "60")
ENTRIES = ["src/auth.py::expiry", "src/auth.py"]
needs_links = pytest.mark.skipif(os.name == "nt", reason="Windows restricts symbolic links")


@pytest.fixture
def repository(tmp_path):
    (tmp_path / "outside.py").write_text(CODE, encoding="utf-8")
    return Repository.create(tmp_path / "shop", {"src/auth.py": CODE, "README": "Shop"})


@pytest.fixture
def checkout(repository):
    return Checkout(repository.root)


def reasons(root, anchors):
    return [stale.reason for stale in stale_in(Checkout(root), anchors)]


def test_spellings_of_one_place_make_one_anchor(repository, checkout):
    spellings = ["src\\auth.py", " ./src//auth.py ", "src/x/../auth.py", "src/auth.py:12-20"]
    (anchor,) = checkout.capture([*spellings, str(repository.root / "src" / "auth.py")])
    assert (anchor.entry, anchor.commit) == ("src/auth.py", repository.git("rev-parse", "HEAD"))


@pytest.mark.parametrize(
    "entry",
    [
        *("../outside.py", "src/../../outside.py", "..\\outside.py::f", "/elsewhere/a.py", "~/a"),
        *("C:\\code\\a.py", "C:a.py", ".git/config", "src/.GIT./x", ":(top)a", "a.py:stream"),
        *("", ".", "::f", "a\0b", "a\nb", "a.py::f\n## Key Decisions", "\ud800", "a" * 1001),
    ],
    ids=lambda entry: ascii(entry[:30]),
)
def test_a_bad_entry_is_refused(checkout, entry):
    for read in (parse_entry, lambda entry: checkout.capture([entry])):
        with pytest.raises(InvalidInput) as refusal:
            read(entry)
        assert refusal.value.field == "files"


@needs_links
def test_no_link_leads_outside(repository, checkout, tmp_path, monkeypatch):
    anchors = checkout.capture(ENTRIES)
    (repository.root / "up").symlink_to(tmp_path)
    (repository.root / "settings").symlink_to(".git/config")
    (repository.root / "src/auth.py").unlink()
    (repository.root / "src/auth.py").symlink_to(tmp_path / "outside.py")
    monkeypatch.setattr(Path, "read_bytes", lambda path: pytest.fail(f"read {path}"))
    for entry in ("up/outside.py", "up", "settings", "src/auth.py", str(tmp_path / "outside.py")):
        with pytest.raises(InvalidInput):
            checkout.capture([entry])
    assert stale_in(checkout, anchors) == ()
    assert refreshed_in(checkout, anchors) == anchors
    assert diff_in(checkout, anchors[0]) == ""


@needs_links
def test_odd_files_are_anchored_without_being_read(repository, checkout):
    os.mkfifo(repository.root / "pipe")
    (repository.root / "loop").symlink_to("loop")
    repository.write({"big": b"a" * (worktree.MAX_FILE_BYTES + 1)})
    anchors = checkout.capture(["pipe", "loop", "big", "README/x", "a" * 900])
    assert [anchor.fingerprint for anchor in anchors] == [""] * 5


def test_damaged_anchors_from_sync_are_harmless(repository, checkout, tmp_path):
    (good,) = checkout.capture(["src/auth.py::expiry"])
    repository.write({"src/auth.py": CHANGED})
    paths = ["../outside.py", str(tmp_path / "outside.py"), "", "a\0", "\ud800", ":(top)*"]
    unusable = [replace(good, path=path) for path in paths]
    unusable.append(replace(good, fingerprint="v2:a-later-format"))
    assert stale_in(checkout, unusable) == ()
    assert set(refreshed_in(checkout, unusable)) == set(unusable)
    output = tmp_path / "written"
    odd = [
        *(replace(good, commit=commit) for commit in (f"--output={output}", "\0", "f" * 40)),
        *(replace(good, symbol=symbol) for symbol in ("", "(", "--all", "a." * 400)),
        *(replace(good, path=path) for path in ("--all", "*", "src", "a/" * 400 + "b")),
    ]
    for anchor in odd:
        diff_in(checkout, anchor)
    assert all(
        stale.trace.file_remains for stale in stale_in(checkout, refreshed_in(checkout, odd))
    )
    assert not output.exists()


def test_nothing_is_stale_outside_git_or_in_another_repository(checkout, tmp_path):
    anchors = checkout.capture(ENTRIES)
    plain = Repository(tmp_path / "plain")
    plain.write({"src/auth.py": CHANGED})
    server = Repository.create(tmp_path / "server", {"compose.yml": "services:"})
    for root in (plain.root, server.root, tmp_path / "missing"):
        assert reasons(root, anchors) == []
        assert refreshed_in(Checkout(root), anchors) == anchors


def test_code_of_another_branch_is_not_gone(repository, checkout):
    repository.git("switch", "--create", "feature")
    repository.write({"src/new.py": "x = 1", "src/auth.py": CODE + "def renew(): pass\n"})
    anchors = checkout.capture(["src/new.py", "src/auth.py::renew"])
    repository.commit()
    repository.git("switch", "main")
    assert stale_in(checkout, anchors) == ()
    assert refreshed_in(checkout, anchors) == anchors
    repository.git("merge", "--squash", "feature")
    repository.commit()
    repository.commit({"src/new.py": None, "src/auth.py": CODE})
    assert len(stale_in(checkout, anchors)) == 2


def test_code_that_was_never_committed_can_be_gone(repository, checkout):
    repository.write({"draft.py": "x = 1\n"})
    anchors = checkout.capture(["draft.py"])
    repository.write({"draft.py": None})
    assert reasons(repository.root, anchors) == ["draft.py is gone"]


def test_ignored_sparse_and_submodule_files_are_not_gone(repository, checkout, tmp_path):
    repository.commit({".gitignore": ".env\n"})
    repository.write({".env": "A=1", "vendor/lib/a.py": "x = 1"})
    anchors = checkout.capture([".env", "vendor/lib/a.py", *ENTRIES])
    commit = anchors[0].commit
    repository.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor/lib")
    repository.git("commit", "--message=Add a submodule")
    assert reasons(repository.clone(tmp_path / "clone", "--sparse").root, anchors) == []


def test_a_teammate_with_other_line_ends_sees_the_same(repository, checkout, tmp_path):
    anchors = checkout.capture(ENTRIES)
    clone = repository.clone(tmp_path / "clone", "--config=core.autocrlf=true", "--depth=1")
    assert b"\r\n" in (clone.root / "src/auth.py").read_bytes()
    assert Checkout(clone.root).capture(ENTRIES) == anchors


def test_a_partial_clone_is_not_made_to_fetch(repository, checkout, tmp_path):
    (anchor,) = checkout.capture(["src/auth.py"])
    repository.commit({"src/auth.py": CHANGED})
    repository.git("config", "uploadpack.allowFilter", "true")
    clone = repository.clone(tmp_path / "clone", "--filter=blob:none")
    objects = clone.git("count-objects", "--verbose")
    assert reasons(clone.root, [anchor]) == ["src/auth.py has changed"]
    assert diff_in(Checkout(clone.root), anchor) == ""
    assert clone.git("count-objects", "--verbose") == objects


def test_worktrees_packed_refs_and_subfolders(repository, tmp_path):
    repository.git("worktree", "add", str(tmp_path / "second"))
    repository.git("pack-refs", "--all")
    checkout = Checkout(tmp_path / "second" / "src")
    anchors = checkout.capture(["auth.py"])
    assert anchors[0].commit == repository.git("rev-parse", "HEAD")
    Repository(tmp_path / "second").commit({"src/auth.py": None, "src/tokens.py": CODE + "x\n"})
    assert stale_in(checkout, anchors)[0].reason == "auth.py has changed (now in tokens.py)"
    assert "+x" in diff_in(checkout, anchors[0])


def test_a_chain_of_renames_is_followed(repository, checkout):
    anchors = checkout.capture(["src/auth.py::expiry"])
    grown = CODE + "".join(f"value_{number} = {number}\n" for number in range(40))
    repository.commit({"src/auth.py": None, "b.py": CODE})
    repository.commit({"b.py": grown})
    repository.commit({"b.py": None, "c.py": grown.replace("+ 15", "+ 60")})
    assert reasons(repository.root, anchors) == ["src/auth.py::expiry has changed (now in c.py)"]


def test_a_copy_that_was_always_there_is_no_move(repository, checkout):
    repository.commit({"copy.py": CODE})
    anchors = checkout.capture(ENTRIES)
    repository.commit({"src/auth.py": None, "copy.py": CODE + "x = 1\n"})
    assert reasons(repository.root, anchors) == [f"{entry} is gone" for entry in ENTRIES]


def test_a_folder_is_stale_only_when_gone(repository, checkout):
    anchors = checkout.capture(["src/"])
    repository.commit({"src/auth.py": CHANGED})
    repository.git("mv", "src", "lib")
    assert [anchor.path for anchor in refreshed_in(checkout, anchors)] == ["lib"]
    repository.commit()
    assert stale_in(checkout, anchors) == ()
    repository.git("rm", "-r", "lib")
    assert reasons(repository.root, anchors) == ["src is gone"]


def test_missing_code_is_watched_from_the_next_refresh(repository, checkout):
    anchors = checkout.capture(["later.py", "src/auth.py::typo"])
    assert anchors[0] == Anchor("later.py")
    repository.write({"later.py": CODE, "src/auth.py": CHANGED})
    assert reasons(repository.root, anchors) == ["src/auth.py has changed"]
    anchors = refreshed_in(checkout, anchors)
    repository.write({"later.py": CHANGED})
    assert reasons(repository.root, anchors) == ["later.py has changed"]


def test_the_diff_starts_from_the_anchored_text_and_is_bounded(repository, checkout):
    repository.write({"src/auth.py": CODE.replace("15", "30")})
    symbol, whole = checkout.capture(ENTRIES)
    repository.commit()
    repository.write({"src/auth.py": CHANGED + 'password = "hunter2"\n' * 5000})
    assert diff_in(checkout, symbol).endswith("-    return now + 30\n+    return now + 60")
    diff = diff_in(checkout, whole)
    assert len(diff.splitlines()) == 201
    assert "hunter2" not in diff


def test_an_edit_that_keeps_size_and_times_is_seen(repository, checkout, monkeypatch):
    anchors = checkout.capture(ENTRIES)
    coarse = (repository.root / "src/auth.py").stat()
    real = worktree.Worktree._stat
    monkeypatch.setattr(
        worktree.Worktree,
        "_stat",
        lambda self, path: coarse if path == "src/auth.py" else real(self, path),
    )
    monkeypatch.setattr(worktree, "_SETTLED_NS", 10**12)
    assert stale_in(checkout, anchors) == ()
    repository.write({"src/auth.py": CHANGED})
    assert len(stale_in(checkout, anchors)) == 2


def test_saving_runs_no_process_and_warm_recall_reads_nothing(repository, checkout, monkeypatch):
    monkeypatch.setattr(worktree, "_SETTLED_NS", -1)
    repository.commit({"old.txt": "a", "lost.txt": "b"})
    anchors = checkout.capture([*ENTRIES, "old.txt", "lost.txt"])
    repository.commit({"old.txt": None, "new.txt": "a", "lost.txt": None})
    cold = stale_in(checkout, anchors)
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("ran a process"))
    assert checkout.capture(ENTRIES)[0].fingerprint == anchors[0].fingerprint
    monkeypatch.setattr(Path, "read_bytes", lambda path: pytest.fail(f"read {path}"))
    assert stale_in(checkout, anchors) == cold != ()


def test_threads_share_a_checkout(repository, checkout):
    anchors = checkout.capture(ENTRIES)
    repository.write({"src/auth.py": CHANGED})
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(
            lambda _: stale_in(checkout, anchors + checkout.capture(ENTRIES)), range(32)
        )
    assert {len(answer) for answer in answers} == {2}
