"""Where a user's resident process is found, and the checks that it is theirs alone."""

import os
import pathlib
import stat
import sys
import zlib

WINDOWS = sys.platform == "win32"
ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
PROTOCOL = 1  # Raise it when the messages change, since a client can outlive an upgrade.
_LONGEST_SOCKET_PATH = 100  # The limit is 104 bytes on macOS and 108 on Linux.


class NoResident(Exception):
    """The resident cannot do this work. The text says why."""


def user_folder() -> str:
    """AIMEMORY_HOME, or the platform's place for an application's data."""
    named = os.environ.get("AIMEMORY_HOME", "").strip()
    if named:
        return os.path.abspath(os.path.expanduser(named))
    home = os.path.expanduser("~")
    if WINDOWS:
        base = os.environ.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local")
    elif sys.platform == "darwin":
        base = os.path.join(home, "Library", "Application Support")
    else:
        # Not XDG_DATA_HOME: some assistants hide it from a server, and sandboxes redirect it.
        base = os.path.join(home, ".local", "share")
    return os.path.join(base, "aimemory")


class Address:
    """The files of one resident. Each installation of AI Memory has its own."""

    def __init__(self, name: str = "") -> None:
        self.home = user_folder()
        self.folder = os.path.join(self.home, "resident")
        self.name = name or f"{PROTOCOL}-{_digest(os.path.normcase(ROOT))}"
        stem = os.path.join(self.folder, self.name)
        self.lock, self.log = f"{stem}.lock", f"{stem}.log"
        self.card = f"{stem}.pid"  # Its process id, and on Windows its pipe and key.
        self.socket = f"{stem}.sock"
        self._private = [self.folder]
        if sys.platform != "win32" and len(os.fsencode(self.socket)) > _LONGEST_SOCKET_PATH:
            self._private.append(f"/tmp/aimemory-{os.geteuid()}")
            self.socket = f"{self._private[-1]}/{_digest(self.home)}-{self.name}.sock"

    @classmethod
    def all(cls) -> "list[Address]":
        """Those of every installation that has left a resident in the user's folder."""
        folder = cls().folder
        names = os.listdir(folder) if pathlib.Path(folder).is_dir() else []
        return [cls(name[:-4]) for name in sorted(names) if name.endswith(".pid")]

    def prepare(self) -> None:
        if "${" in self.home or not pathlib.Path(self.home).is_absolute():
            raise NoResident(f"set AIMEMORY_HOME to a real folder, in place of {self.home}")
        self.check()
        for folder in (self.home, *self._private):
            pathlib.Path(folder).mkdir(mode=0o700, exist_ok=True, parents=True)
        self.check()

    def check(self) -> None:
        """Refuse what another user could have planted. On Windows the key does this."""
        if sys.platform == "win32":
            return
        for path in (self.home, *self._private, self.socket):
            try:
                found = os.stat(path) if path == self.home else os.lstat(path)
            except FileNotFoundError:
                continue
            if found.st_uid != os.geteuid():
                raise NoResident(f"{path} belongs to another user")
            if path in self._private and not stat.S_ISDIR(found.st_mode):
                raise NoResident(f"{path} is not a real folder")
            if path in self._private and found.st_mode & 0o077:
                pathlib.Path(path).chmod(0o700)

    def read_card(self) -> "list[str]":
        return pathlib.Path(self.card).read_text(encoding="ascii").split()


def _digest(text: str) -> str:
    return f"{zlib.crc32(os.fsencode(text)):08x}"
