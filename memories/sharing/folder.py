"""The memory files of one checkout, and which of them have changed."""

import hashlib
import logging
import os
import stat
import sys
import time
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from memories import git, limits
from memories.files import stamp_of

logger = logging.getLogger(__name__)

MARKERS = "erased"
"""The subfolder that has a file for each erased memory, named by its id."""
MOST_BYTES = limits.CONTENT_BYTES + limits.FRONTMATTER_BYTES
TOO_LARGE = "It is larger than the limit of 1 MiB. Split it."
IS_A_LINK = "It is a link, which may lead out of the repository. Put the file in its place."
_UNREADABLE = "unreadable"
_SUFFIXES = (".md", ".markdown")
_SWEEP_SECONDS = 1.9  # A file that is edited in place leaves no sign in its folder.
_RECENT_NANOSECONDS = 50_000_000  # A file this new can change again within its clock's tick.
# Others, such as NFS and the mounts of WSL and Docker Desktop, can change with no event here.
_LOCAL_SYSTEMS = {"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


class Entry(NamedTuple):
    blob: str
    data: bytes = b""
    problem: str = ""  # Why it cannot be read.


def blob_of(data: bytes) -> str:
    """The id that git gives to these bytes once their line ends are Unix's."""
    data = data.replace(b"\r\n", b"\n")
    return hashlib.sha1(b"blob %d\0%s" % (len(data), data), usedforsecurity=False).hexdigest()


def is_memory(path: str) -> bool:
    """Whether a path inside MEMORY_PATH is a memory's."""
    names = path.split("/")
    hidden = any(name.startswith((".", "~$")) for name in names)
    is_other = names[0] == "exports" or names[-1].lower() == "readme.md"
    return path.lower().endswith(_SUFFIXES) and not (is_other or hidden)


def _may_hold_memories(prefix: str) -> bool:
    return is_memory(f"{prefix}any.md")


def read_entry(path: Path) -> Entry | None:
    try:
        found = path.lstat()
        if stat.S_ISDIR(found.st_mode):
            return None
        if not stat.S_ISREG(found.st_mode):
            return Entry("link", problem=IS_A_LINK)
        if found.st_size > MOST_BYTES:
            return Entry("large", problem=TOO_LARGE)
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        return Entry(_UNREADABLE, problem=f"It cannot be read: {error.strerror}.")
    return Entry(blob_of(data), data)


class Folder:
    def __init__(self, root: Path, path: Path) -> None:
        self.path = path
        self.entries: dict[str, Entry] = {}  # By path inside the folder.
        self._stamps: dict[str, object] = {}
        own = git.git_dir(root)
        # Git rewrites its index after the files, however coarse their folder's clock is.
        self._index = [str(own / "index")] if own else []
        self._folders = [str(path)]
        self._seen: object = None
        self._swept_at = 0.0
        self._changed: set[str] = set()
        self._watch = _Watch()
        self._watched_inode = 0  # The folder's, while every change in it is told.
        self.may_watch = False  # That pays only in a process that serves many requests.

    def changes(self, *, look: bool = True) -> set[str]:
        """The paths that have come, gone or changed since the last call."""
        if look:
            self._look()
        changed, self._changed = self._changed, set()
        return changed

    def _look(self) -> None:
        if not self._watched_inode:
            if time.monotonic() > self._swept_at + _SWEEP_SECONDS or not self.is_still():
                self._sweep()
            return
        told = set(self._watch.events())
        has_other_folders = any(path.endswith("/") and _may_hold_memories(path) for path in told)
        if "" in told or has_other_folders or self._watched_inode != self._inode():
            self._sweep()
        else:
            for path in filter(is_memory, told):
                self.read_again(path)

    def _inode(self) -> int:
        """No event tells that a folder above has been replaced."""
        [stamp] = stamp_of([self.path])
        return stamp[0] if stamp else 0

    def expire(self) -> None:
        """Have the next look see every edit."""
        self._seen = None

    def is_still(self) -> bool:
        return self._seen == stamp_of([*self._index, *self._folders])

    def _sweep(self) -> None:
        self._swept_at, seen = time.monotonic(), stamp_of(self._index)
        folders, stamps = [("", str(self.path))], dict[str, object]()
        self._watched_inode = self._inode()
        self._watch.prefixes.clear()
        for prefix, folder in folders:
            if not (self.may_watch and self._watch.add(folder, prefix)):
                self._watched_inode = 0
            seen += stamp_of([folder])
            folders += _list(folder, prefix, stamps)
        if stamps != self._stamps:
            old = self._stamps
            differing = [path for path, stamp in stamps.items() if old.get(path) != stamp]
            self._stamps = stamps
            for path in differing:
                self.read_again(path)
            for path in self.entries.keys() - stamps.keys():  # Its folder may be a link by now.
                del self.entries[path]
                self._changed.add(path)
        self._folders, self._seen = [folder for _, folder in folders], seen

    def read_again(self, path: str) -> None:
        entry = read_entry(self.path / path) if is_memory(path) else None
        if entry != self.entries.get(path):
            self._changed.add(path)
        if entry is None:
            self.entries.pop(path, None)
            return
        self.entries[path] = entry
        if entry.blob == _UNREADABLE:  # The cause may pass with no event.
            self._watched_inode = 0
        stamp = self._stamps.get(path)
        is_settled = isinstance(stamp, tuple) and time.time_ns() > stamp[0] + _RECENT_NANOSECONDS
        if entry.problem or not is_settled:
            self._stamps[path] = None

    def written(self, paths: list[str], *, was_still: bool) -> None:
        """Our own write needs no sweep, unless something else had changed before it."""
        for path in paths:
            self._stamps.pop(path, None)
            self.read_again(path)
        if was_still:
            self._seen = stamp_of([*self._index, *self._folders])


def _list(folder: str, prefix: str, stamps: dict[str, object]) -> list[tuple[str, str]]:
    """Note the stamp of each file, and return the subfolders."""
    subfolders = []
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        logger.warning("The memory files in %s are left out: %s.", folder, error.strerror)
        return []
    for entry in entries:
        path = prefix + entry.name
        if entry.is_dir(follow_symlinks=False):
            if _may_hold_memories(f"{path}/"):
                subfolders.append((f"{path}/", entry.path))
            continue
        try:
            found = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            continue
        stamps[path] = found.st_mtime_ns, found.st_ctime_ns, found.st_size
    return subfolders


class _Watch:
    """Has Linux say which files have changed, so that a request need not look at each.

    Its events wait in the kernel from the moment of the change, so none is late and no thread is
    needed. On Windows a watch holds the folder open, and git could not remove its parent.
    """

    def __init__(self) -> None:
        self._inotify: Any = None
        self.prefixes: dict[int, str] = {}  # Of the watched folders, by descriptor.
        self._is_possible = True

    def add(self, folder: str, prefix: str) -> bool:
        """Returns whether each change in the folder will be told from now on."""
        if sys.platform != "linux" or not self._is_possible:
            return False
        from inotify_simple import INotify, flags

        events = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB | flags.CREATE | flags.DELETE
        events |= flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
        try:
            if not _is_local(folder):
                return False
            if self._inotify is None:
                self._inotify = INotify()
                weakref.finalize(self, self._inotify.close)
            self.prefixes[self._inotify.add_watch(folder, events)] = prefix
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as error:
            logger.warning("%s cannot be watched (%s), so it is polled.", folder, error.strerror)
            self._is_possible = False
        return self._is_possible

    def events(self) -> Iterator[str]:
        """The paths that have changed. A folder's ends in a slash, and "" may be any file."""
        from inotify_simple import flags

        for event in self._inotify.read(timeout=0):
            if not event.name:  # A watched folder has gone, or events were lost.
                yield ""
            elif event.wd in self.prefixes:
                slash = "/" if event.mask & flags.ISDIR else ""
                yield self.prefixes[event.wd] + event.name + slash


def _is_local(folder: str) -> bool:
    device = Path(folder).stat().st_dev
    for mount in Path("/proc/self/mountinfo").read_text("utf-8", "replace").splitlines():
        if mount.split()[2] == f"{os.major(device)}:{os.minor(device)}":
            return mount.partition(" - ")[2].split()[0] in _LOCAL_SYSTEMS
    return True  # A subvolume of btrfs has a number and no mount of its own.
