"""Keeping up with git before a read. It never raises, and mostly costs a few `stat`s."""

import logging
import math
import threading
import time
from collections import Counter
from dataclasses import dataclass, field

from memories.branches.refs import stamp_of
from memories.config import REPOSITORY_FILE
from memories.runtime.workspace import Workspace

logger = logging.getLogger(__name__)

_RETRY_SECONDS = 15  # After a failure, so that a read-only disk does not slow every read.
_TROUBLE = "Shared changes may be missing: `aimemory doctor` says why."
_CAME = {"create": "new", "update": "updated", "delete": "deleted", "conflict": "in conflict"}


@dataclass
class Following:
    """How far one checkout has been followed."""

    settings: list[str]
    lock: threading.Lock = field(default_factory=threading.Lock)
    seen: object = None
    imported: object = None
    retry_at: float = math.inf
    auto: bool = False
    trouble: str = ""
    failure: str = ""  # Its cause, for people.


def _state_of(workspace: Workspace) -> Following:
    config, cache = workspace.config, workspace.store.cache
    key = ("following", config.workspace, config.memory_path, config.named_project)
    if key not in cache:
        folders = {config.workspace, config.main_checkout}
        cache.setdefault(key, Following([str(folder / REPOSITORY_FILE) for folder in folders]))
    state: Following = cache[key]
    return state


def catch_up(workspace: Workspace) -> Following:
    state = _state_of(workspace)
    with state.lock:
        try:
            with workspace.store.catalog() as catalog:  # A store that lost rows has a new catalog.
                identity = catalog.identity
            now = (workspace.refs.now(), stamp_of(state.settings), identity)
            if now == state.seen and time.monotonic() < state.retry_at:
                return state
            state.seen, state.retry_at, state.trouble, state.failure = now, math.inf, "", ""
            _follow(workspace, state)
        except Exception as error:  # The read is worth more than being up to date.
            logger.warning("Could not follow the default branch: %s", error)
            state.retry_at = time.monotonic() + _RETRY_SECONDS
            # The text of an error may quote a stranger's file, so a command shows it.
            state.trouble, state.failure = _TROUBLE, str(error) or repr(error)
    return state


def _follow(workspace: Workspace, state: Following) -> None:
    state.auto, project = workspace.config.auto_sync, workspace.config.project
    with workspace.store.catalog() as catalog:
        default = (workspace.refs.now().default_tips, project, catalog.identity)
    if state.auto and default != state.imported:
        from sync.operations import arriving  # Its file formats are slow to build.

        if came := arriving.import_default_branch(workspace, project):
            workspace.store.notices.append(_news(came))
        state.imported = default
    with workspace.store.catalog() as catalog:
        any_unmerged = bool(catalog.on_branches())
    if any_unmerged:
        from sync.operations import unmerged

        unmerged.follow_git(workspace)


def _news(came: Counter[str]) -> str:
    counts = ", ".join(f"{came[action]:,} {word}" for action, word in _CAME.items() if came[action])
    advice = " A person resolves conflicts, in the admin." * bool(came["conflict"])
    return f"Shared memories came in from the default branch: {counts}.{advice}"
