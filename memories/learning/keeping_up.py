"""Lets a server follow new commits and changed files, with no work while it is idle."""

import logging
import threading
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from memories import git
from memories.errors import AIMemoryError
from memories.learning import bookmarks
from memories.learning.bookmarks import Bookmark
from memories.runtime.workspace import Workspace

logger = logging.getLogger(__name__)

# Git replaces a ref by renaming a file, which changes the time of the ref's folder.
_REFS = ("packed-refs", "refs/heads", "refs/remotes/origin", "reftable")
_Stamps = dict[Path, tuple[int, int] | None]


@dataclass
class _Watch:
    stamps: _Stamps = field(default_factory=dict)
    busy: threading.Lock = field(default_factory=threading.Lock)


def keep_up(workspace: Workspace) -> None:
    """Call at each request. It only looks at files' times, and works in the background."""
    if not workspace.long_lived:
        return
    with suppress(AIMemoryError):  # The request itself will tell of bad settings.
        file = bookmarks.path(workspace.config)
        watch = workspace.store.cache.setdefault(file, _Watch())
        if _stamp(file) is None or (watch.stamps and watch.stamps == _stamps(watch.stamps)):
            return
        if watch.busy.acquire(blocking=False):
            workspace.store.background.run("learning", lambda: _learn(workspace, watch))


def _learn(workspace: Workspace, watch: _Watch) -> None:
    from memories.learning import learner  # Its readers are slow to import.

    config = workspace.config
    try:
        watch.stamps = _stamps([bookmarks.path(config)])
        if bookmark := bookmarks.load(config):
            if not Path(bookmark.checkout).is_dir():
                bookmark = replace(bookmark, checkout=str(config.workspace))
            # The stamps come first, so that a change made during the run brings another run.
            watch.stamps = watch.stamps | _stamps(_watched(bookmark))
            for _, item in learner.catch_up(workspace, bookmark).items:
                if item.action == "error":
                    logger.warning("Nothing was learned from %s: %s", item.source, item.reason)
    finally:
        watch.busy.release()


def _watched(bookmark: Bookmark) -> set[Path]:
    root = Path(bookmark.checkout)
    files = {root / path for path in bookmark.files}
    watched = {root, *files, *(file.parent for file in files)}
    top = git.find_root(root)
    own, common = (git.git_dir(top), git.common_dir(top)) if top else (None, None)
    if own and common:
        watched |= {own / "HEAD", own / "index", *(common / name for name in _REFS)}
    return watched


def _stamps(paths: Iterable[Path]) -> _Stamps:
    return {path: _stamp(path) for path in paths}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
