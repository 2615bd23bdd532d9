import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from memories import files
from memories.errors import InvalidInput

NOTE = "# Índice\n\nLa sesión caduca al año, y cuesta 5 €.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text", ["", "a", "€ 5", "ÁÉÍ ÓÚ", "o\n\n```co", "数据库", "Привет", "charset=latin-1 é", NOTE]
)
def test_unicode_is_never_taken_for_something_else(text, encoding):
    assert files.decode(text.encode(encoding)) == (text, ())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_needs_no_byte_order_mark(encoding):
    assert files.decode(NOTE.encode(encoding)) == (NOTE, ())


@pytest.mark.parametrize("text", ["Sí", "ÁÉÍ ÓÚ", "guardó u", NOTE])
def test_short_windows_1252_is_read_with_a_notice(text):
    read, [notice] = files.decode(text.encode("cp1252"))

    assert (read, "Windows-1252" in notice) == (text, True)


@pytest.mark.parametrize("data", [b"\xef\xbb\xbfok\nm\xe1s", b"\xc3\xb1\nm\xe1s"])
def test_utf_8_mixed_with_windows_1252_is_read_with_a_notice(data):
    read, [notice] = files.decode(data)

    assert (read.endswith("\nmás"), "not UTF-8 throughout" in notice) == (True, True)


@pytest.mark.parametrize("data", [b"ok\n\x81\x8d", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"])
def test_what_is_no_text_is_refused(data):
    with pytest.raises(InvalidInput, match="binary data"):
        files.decode(data)


def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "latest.json"
    path.write_bytes(b"old")

    with pytest.raises(ZeroDivisionError), files.atomic_write(path) as file:
        file.write(b"new" * (1 // file.tell()))

    assert {p.name: p.read_bytes() for p in tmp_path.iterdir()} == {"latest.json": b"old"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits.")
def test_a_private_file_is_private_from_its_first_byte(tmp_path):
    with files.atomic_write(tmp_path / "backup.zip", 0o600) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600

    assert stat.S_IMODE((tmp_path / "backup.zip").stat().st_mode) == 0o600


def test_git_does_not_stage_a_write_that_is_under_way(tmp_path):
    def staged():
        subprocess.run(["git", "add", "."], cwd=tmp_path, check=True)
        return subprocess.check_output(["git", "ls-files"], cwd=tmp_path).split()

    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    with files.atomic_write(tmp_path / "latest.json") as file:
        file.write(b"half")
        file.flush()
        assert staged() == []

    assert staged() == [b"latest.json"]


def test_a_file_that_is_held_open_is_tried_again_for_a_while(tmp_path, monkeypatch):
    refusals, replace = [2], Path.replace

    def as_on_windows(draft, path):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError
        replace(draft, path)

    monkeypatch.setattr(files, "_RETRY_SECONDS", (0, 0))
    monkeypatch.setattr(Path, "replace", as_on_windows)
    with files.atomic_write(tmp_path / "a") as file:
        file.write(b"first")
    refusals[0] = 3
    with pytest.raises(PermissionError), files.atomic_write(tmp_path / "a") as file:
        file.write(b"second")

    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"first"]
