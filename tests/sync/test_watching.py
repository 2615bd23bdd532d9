"""A folder that is watched knows what one that looks at every file knows, and with no look."""

import errno
import os
import random
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from memories.sharing import folder as folders
from memories.sharing.folder import Folder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux is watched.")


@pytest.fixture
def path(tmp_path):
    path = tmp_path / ".github/memory"
    (path / "sub").mkdir(parents=True)
    (path / "a.md").write_bytes(b"One")
    (path / "sub/b.md").write_bytes(b"Two")
    return path


@pytest.fixture
def folder(tmp_path, path):
    if not folders._is_local(str(path)):
        pytest.skip("The temporary folder is not on a local disk.")
    folder = Folder(tmp_path, path)
    folder.may_watch = True
    assert folder.changes() == {"a.md", "sub/b.md"}
    return folder


def test_an_edit_in_place_is_seen_at_once_and_no_folder_is_listed(folder, path, monkeypatch):
    monkeypatch.delattr(folders, "_list")
    (path / "sub/b.md").write_bytes(b"2")
    assert folder.changes() == {"sub/b.md"}
    assert folder.entries["sub/b.md"].data == b"2"


def test_a_change_is_seen_after_more_events_than_linux_keeps(folder, path):
    most = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text(encoding="ascii"))
    for _ in range(most // 2 + 1):
        os.utime(path / "a.md")
        os.utime(path / "sub/b.md")
    (path / "new.md").write_bytes(b"Three")
    assert folder.changes() == {"new.md"}


@pytest.mark.parametrize("may_watch", [True, False])
def test_a_folder_that_becomes_a_link_is_not_followed(tmp_path, path, may_watch):
    folder = Folder(tmp_path, path)
    folder.may_watch = may_watch
    folder.changes()
    (path / "sub").rename(tmp_path / "outside")
    (path / "sub").symlink_to(tmp_path / "outside")
    for text in (b"Private", b"More private"):
        (tmp_path / "outside/b.md").write_bytes(text)
        folder.changes()
        assert set(folder.entries) == {"a.md"}


def test_with_no_watch_left_it_says_so_and_polls(tmp_path, path, monkeypatch, caplog):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    monkeypatch.setattr(folders, "_is_local", lambda folder: True)
    folder = Folder(tmp_path, path)
    folder.may_watch = True
    folder.changes()
    (path / "a.md").unlink()
    assert folder.changes() == {"a.md"}
    assert caplog.text.count("so it is polled") == 1


@pytest.mark.parametrize("seed", range(5))
def test_it_knows_what_a_new_look_finds_whatever_is_done(tmp_path, path, folder, seed):
    chance = random.Random(seed)

    def place():
        return chance.choice([path, path / "sub", path / "sub/deep", path / "other"])

    def file():
        return place() / chance.choice(["a.md", "b.md", "c.txt"])

    actions = [
        *[lambda: file().write_bytes(chance.randbytes(4))] * 6,
        *[lambda: place().mkdir(parents=True)] * 3,
        lambda: file().unlink(),
        lambda: file().replace(file()),
        lambda: place().rename(place()),
        lambda: shutil.rmtree(place()),
        lambda: path.parent.rename(tmp_path / f"away-{chance.random()}"),
    ]
    for _ in range(150):
        for action in chance.choices(actions, k=3):
            with suppress(OSError):
                action()
        before, changed = dict(folder.entries), folder.changes()
        fresh = Folder(tmp_path, path)
        fresh.changes()
        assert folder.entries == fresh.entries
        assert changed >= {name for name, _ in before.items() ^ fresh.entries.items()}
