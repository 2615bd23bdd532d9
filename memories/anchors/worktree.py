"""The only reader of anchored files. It reads nothing outside the workspace."""

import os
import stat
import time
from collections.abc import Hashable
from pathlib import Path

from memories.anchors.entries import is_valid, printable
from memories.anchors.tokens import decoded
from memories.types import Anchor

MAX_FILE_BYTES = 4 * 1024 * 1024
# Some file systems round times to two seconds, so the stamp of a newer file includes its content.
_SETTLED_NS = 2_100_000_000


class Worktree:
    def __init__(self, root: Path) -> None:
        self.root = Path(os.path.realpath(root))
        self._prefix = f"{self.root}{os.sep}"

    def inside(self, path: str) -> str | None:
        """The path from the root once links are followed, or None if it leads outside."""
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            return None
        relative = real.relative_to(self.root).as_posix()
        return relative if relative == "." or is_valid(Anchor(printable(relative))) else None

    def exists(self, path: str) -> bool:
        return os.path.lexists(self._prefix + path)

    def is_folder(self, path: str) -> bool:
        mode = self._stat(path)
        return bool(mode and stat.S_ISDIR(mode.st_mode) and self.inside(path))

    def read(self, path: str) -> bytes | None:
        """Decoded source, or None for anything but a readable file of a sensible size."""
        real = self.inside(path)
        found = self._stat(real) if real else None
        if not (real and found and stat.S_ISREG(found.st_mode)) or found.st_size > MAX_FILE_BYTES:
            return None
        try:
            return decoded((self.root / real).read_bytes())
        except OSError:
            return None

    def stamp(self, path: str) -> Hashable:
        """A value that changes whenever the file, or the folder's list of names, does."""
        found = self._stat(path)
        if found is None:
            return None
        stamp = (found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino)
        now = time.time_ns()
        if min(abs(now - found.st_mtime_ns), abs(now - found.st_ctime_ns)) > _SETTLED_NS:
            return stamp
        return stamp, hash(self._names(path) if stat.S_ISDIR(found.st_mode) else self.read(path))

    def _names(self, path: str) -> frozenset[Path] | None:
        try:
            return frozenset((self.root / path).iterdir()) if self.inside(path) else None
        except OSError:
            return None

    def _stat(self, path: str) -> os.stat_result | None:
        try:
            return os.stat(self._prefix + path)  # noqa: PTH116 - a Path triples the cost of recall
        except (OSError, ValueError):
            return None
