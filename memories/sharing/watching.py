"""Has Linux say which memory files have changed, so that a request need not look at each.

Its events wait in the kernel from the moment of the change, so none is late and no thread is
needed. Windows is not watched: a watch holds the folder open, and git could not remove its parent.
"""

import logging
import os
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

logger = logging.getLogger(__name__)

# Others, such as NFS and the mounts of WSL and Docker Desktop, can change with no event here.
_LOCAL_SYSTEMS = {"btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs"}


class Watch:
    def __init__(self) -> None:
        self._inotify: Any = None
        self._prefixes: dict[int, str] = {}
        self._is_possible = True

    def clear(self) -> None:
        self._prefixes.clear()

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
            self._prefixes[self._inotify.add_watch(folder, events)] = prefix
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
            elif event.wd in self._prefixes:
                slash = "/" if event.mask & flags.ISDIR else ""
                yield self._prefixes[event.wd] + event.name + slash


def _is_local(folder: str) -> bool:
    device = Path(folder).stat().st_dev
    for mount in Path("/proc/self/mountinfo").read_text("utf-8", "replace").splitlines():
        if mount.split()[2] == f"{os.major(device)}:{os.minor(device)}":
            return mount.partition(" - ")[2].split()[0] in _LOCAL_SYSTEMS
    return True  # A subvolume of btrfs has a number and no mount of its own.
