"""Follows changed rule files and new commits, with no work while nothing changes."""

import logging
import threading
from dataclasses import dataclass, field
from pathlib import Path

from memories import git
from memories.files import stamp_of
from memories.learning import bookmarks
from memories.runtime.workspace import Workspace

logger = logging.getLogger(__name__)


@dataclass
class _Watch:
    files: list[Path] = field(default_factory=list)
    checkout: object = None  # What can change the rules that are served.
    rest: object = None  # What can bring a new file or a new commit.
    lock: threading.Lock = field(default_factory=threading.Lock)
    busy: threading.Lock = field(default_factory=threading.Lock)


def keep_up(workspace: Workspace) -> None:
    """Call at each request. Rule files are read now, and history in a server's background."""
    config = workspace.config
    if not bookmarks.is_learning(config):
        return
    watch = workspace.store.cache.setdefault(("learning", config), _Watch())
    own = git.git_dir(config.workspace) or config.workspace
    tips = workspace.served.default_branch.now().tips
    with workspace.store.catalog() as stored:
        state = (tips, stored.identity, stamp_of([own / "HEAD", own / "logs" / "HEAD"]))
    with watch.lock:
        if watch.checkout != (now := (state, stamp_of(watch.files))):
            _follow_files(workspace, watch)
            watch.checkout = now
    folders = dict.fromkeys((config.workspace, *(file.parent for file in watch.files)))
    rest = (state, stamp_of([own / "index", *folders]))
    if workspace.long_lived and watch.rest != rest and watch.busy.acquire(blocking=False):
        watch.rest = rest
        workspace.store.background.run("learning", lambda: _follow_the_rest(workspace, watch))


def _follow_files(workspace: Workspace, watch: _Watch) -> None:
    from memories.learning import learner  # Its readers are slow to import.

    run = learner.follow_files(workspace)
    watch.files = [workspace.config.workspace / path for path in run.paths]
    for item in run.errors:
        logger.warning("Nothing was learned from %s: %s", item.source, item.reason)


def _follow_the_rest(workspace: Workspace, watch: _Watch) -> None:
    from memories.learning import learner

    try:
        with watch.lock:
            _follow_files(workspace, watch)
        learner.follow_history(workspace)
    finally:
        watch.busy.release()
