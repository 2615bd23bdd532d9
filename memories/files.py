"""Reads text files as editors and Windows tools save them, and replaces files atomically."""

import math
import os
import re
import shutil
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from memories.errors import InvalidInput
from memories.limits import IMPORT_FILE_BYTES

_UTF8_SIGN = re.compile(rb"\A\xef\xbb\xbf|[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")
_SAVE_AGAIN = "Save it as UTF-8 and import it again."
TOO_LARGE = f"It is larger than the limit of {IMPORT_FILE_BYTES >> 20} MiB for an import file."
# Windows refuses to replace a file while an editor, git or a virus scanner has it open.
_RETRY_SECONDS = (0.05, 0.1, 0.2, 0.4, 0.8) if sys.platform == "win32" else ()


def stamp_of(paths: Iterable[str | Path]) -> list[tuple[int, int, int] | None]:
    """It changes when a file is replaced, or when a folder gains or loses an entry."""
    found: list[tuple[int, int, int] | None] = []
    for path in paths:
        try:
            stat = os.stat(path)  # noqa: PTH116 - This runs before every read, and `Path` is slower.
            found.append((stat.st_ino, stat.st_mtime_ns, stat.st_size))
        except OSError:
            found.append(None)
    return found


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > IMPORT_FILE_BYTES:
            raise InvalidInput(f"{TOO_LARGE} Split it.")
        return path.read_bytes()
    except OSError as error:
        raise InvalidInput(f"It cannot be read: {error.strerror}.") from error


def decode(data: bytes) -> tuple[str, tuple[str, ...]]:
    """The text with Unix line ends, and a notice if its encoding had to be assumed."""
    from charset_normalizer import from_bytes

    # The candidates are narrowed first, because the library takes some short UTF-8 for UTF-16,
    # and damaged UTF-8 for Windows-1252, which turns every good accent into two letters.
    sample = data[:4096].rstrip(b"\0")
    if sample.count(0) > len(sample) // 4:
        encodings, fault = ["utf_16_le", "utf_16_be"], "It is not valid UTF-16 or UTF-32."
    else:
        line = _first_line_not_utf8(data)
        encodings = ["cp1252" if line and not _UTF8_SIGN.search(data) else "utf_8"]
        fault = f"Line {line} is not valid UTF-8, and the file is not Windows-1252 either."
    match = from_bytes(
        data, cp_isolation=[*encodings, "utf_16", "utf_32"], threshold=math.inf
    ).best()
    if match is None:
        raise InvalidInput(f"{fault} {_SAVE_AGAIN}")
    text = str(match).lstrip("\ufeff").rstrip("\x00\x1a")  # Padding, and DOS's end-of-file mark.
    if "\x00" in text:
        raise InvalidInput(f"It holds binary data, or mixes encodings. {_SAVE_AGAIN}")
    notice = "It is not UTF-8, and was read as Windows-1252. Check its accents."
    return re.sub(r"\r{1,2}\n|\r", "\n", text), (notice,) if match.encoding == "cp1252" else ()


def _first_line_not_utf8(data: bytes) -> int:
    try:
        data.decode("utf-8")
    except UnicodeDecodeError as error:
        return data.count(b"\n", 0, error.start) + 1
    return 0


@contextmanager
def atomic_write(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that replaces `path` once it is whole and on disk. The umask applies to `mode`."""
    # The draft's folder ignores itself, so git never stages what a killed process leaves.
    folder = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    draft = folder / "draft"
    folder.mkdir()
    try:
        (folder / ".gitignore").write_bytes(b"*\n")
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "darwin":  # There, fsync leaves the data in the drive's cache.
                import fcntl

                with suppress(OSError):  # Network volumes do not support it.
                    fcntl.fcntl(file, fcntl.F_FULLFSYNC)
        _replace(draft, path)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _replace(draft: Path, path: Path) -> None:
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)


def remove_drafts(folder: Path) -> None:
    """Delete what killed writers left under a folder. Release 1.0.0 left files, not folders."""
    for path in list(folder.rglob(f".{'[0-9a-f]' * 12}.tmp")):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
