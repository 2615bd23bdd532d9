"""Diffs and grades start from the code that was fingerprinted, committed or not."""

import zlib

import pytest

from memories.anchors.checkout import Checkout
from tests.memories.anchors.repository import Repository, diff_in, stale_in

CODE = "def expiry(now):\n    return now + 15\n"
TEXT = "Tokens last 30 minutes."


@pytest.fixture
def repository(tmp_path):
    return Repository.create(tmp_path / "shop", {"auth.py": CODE})


@pytest.fixture
def checkout(repository, tmp_path):
    return Checkout(repository.root, tmp_path / "originals")


def stored(checkout, entries):
    anchors = checkout.capture(entries)
    checkout.keep_originals(anchors)
    return anchors


def test_code_that_was_never_committed_is_the_original(repository, checkout):
    repository.write({"auth.py": CODE.replace("15", "30")})
    (anchor,) = stored(checkout, ["auth.py::expiry"])
    repository.commit({"auth.py": CODE.replace("15", "60")})
    (stale,) = stale_in(checkout, [anchor], TEXT)
    assert str(stale.contradiction) == "says 30; the code now has 60"
    assert (
        checkout.evidence([anchor])[anchor].short_diff() == "- return now + 30\n+ return now + 60"
    )

    teammate = Checkout(repository.root)
    (stale,) = stale_in(teammate, [anchor], TEXT)
    assert stale.ungraded == "this clone does not have the earlier code"
    assert diff_in(teammate, anchor) == ""


def test_the_commit_is_the_one_that_changed_the_symbol(repository, checkout):
    (anchor,) = stored(checkout, ["auth.py::expiry"])
    repository.write({"auth.py": CODE.replace("15", "60")})
    assert checkout.evidence([anchor])[anchor].uncommitted
    repository.git("commit", "--all", "--message=Let tokens last an hour")
    commit = repository.git("rev-parse", "HEAD")
    repository.commit({"auth.py": CODE.replace("15", "60") + "other = 1\n"})
    found = checkout.evidence([anchor])[anchor]
    assert (found.commit, found.subject) == (commit, "Let tokens last an hour")


def test_a_copy_holds_no_secret_and_hides_no_change_of_one(repository, checkout, tmp_path):
    repository.write({"db.py": 'password = "hunter2hunter2"\n'})
    anchors = stored(checkout, ["db.py"])
    (copy,) = (tmp_path / "originals").iterdir()
    assert b"hunter2" not in zlib.decompress(copy.read_bytes())
    repository.write({"db.py": 'password = "correct9horse"\n'})
    assert len(stale_in(checkout, anchors)) == 1


def test_a_damaged_copy_gives_way_to_git(repository, checkout, tmp_path):
    (anchor,) = stored(checkout, ["auth.py"])
    (copy,) = (tmp_path / "originals").iterdir()
    copy.write_bytes(copy.read_bytes()[:-5])
    repository.write({"auth.py": CODE.replace("15", "60")})
    assert "-    return now + 15" in diff_in(checkout, anchor)


def test_copies_that_no_anchor_needs_are_deleted(repository, checkout, tmp_path):
    _, kept = stored(checkout, ["auth.py", "auth.py::expiry"])
    checkout.originals.keep_only([kept])
    assert len(list((tmp_path / "originals").iterdir())) == 1


def test_an_ignored_file_is_stale_without_being_shown(repository, checkout):
    repository.write({".gitignore": ".env\n", ".env": "HOST=one\n"})
    (anchor,) = stored(checkout, [".env"])
    repository.write({".env": "HOST=two\n"})
    (stale,) = stale_in(checkout, [anchor], "The host is `one`.")
    assert (stale.contradiction, diff_in(checkout, anchor)) == (None, "")
