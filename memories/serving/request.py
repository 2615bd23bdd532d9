"""What every door does once for a request, before anything is read."""

import logging
from contextlib import suppress
from typing import Any

from django.dispatch import Signal

from memories import git
from memories.errors import AIMemoryError, Forbidden, Misconfigured, Notice, Unavailable
from memories.learning.keeping_up import keep_up
from memories.read import lookup
from memories.rules import validation
from memories.runtime.workspace import View, Workspace
from memories.serving import stores
from memories.store.reader import reading_once
from memories.types import USER, Actor
from memories.write.keeping import keep_before_reading

logger = logging.getLogger(__name__)

refreshed = Signal()
"""Sent with a `workspace`, for sync to look at its snapshots and journals. It returns notices."""

_MOST_PROBLEMS_NAMED = 3


def resolve(workspace: Workspace, actor: Actor) -> tuple[View, list[Notice]]:
    """All that the actor may recall, as one view, and what they should know is missing from it."""
    notices = refresh(workspace)
    if actor.remote or not (notices and actor.may_use(workspace.config.project)):
        notices = []
    view, left_out = stores.with_others(workspace, actor)
    return view, notices + left_out


@reading_once()
def refresh(workspace: Workspace) -> list[Notice]:
    """Bring the store level with the checkout. It may write, so never call it in a transaction."""
    if workspace.is_users_own:
        return []
    if not (workspace.config.on_s3 or workspace.config.workspace.exists()):
        problem = f"{workspace.config.workspace} was moved or deleted. Nothing was read or saved."
        raise Unavailable(problem, advice="Open the repository where it is now.")
    notices: list[Notice] = []
    try:
        keep_before_reading(workspace)
        answers: list[tuple[Any, Any]] = refreshed.send(Workspace, workspace=workspace)
        notices = [notice for _, told in answers for notice in told]
        keep_up(workspace)
    except Misconfigured:
        pass  # Whatever needs the setting says what is wrong with it.
    except (AIMemoryError, OSError) as error:  # The read is worth more.
        logger.warning("The store is behind the checkout: %s", error)
        problem = "What came through git could not all be stored:"
        notices = [Notice(problem, "`aimemory doctor` says why.", "not_stored", cause=str(error))]
    return notices + _about_files(workspace)


def _about_files(workspace: Workspace) -> list[Notice]:
    with workspace.store.reader.lock:
        served = workspace.served
        problems, doubt = sorted(served.problems.values()), served.doubt
        committed = served.default.blobs
        is_hidden = committed and served.folder.entries.keys().isdisjoint(committed)
    notices = [
        Notice(f"{path}:{line} is left out.", message, "bad_file")
        for path, line, message in problems[:_MOST_PROBLEMS_NAMED]
    ]
    if rest := problems[_MOST_PROBLEMS_NAMED:]:
        advice = "`aimemory check_memories` lists them."
        notices.append(Notice(f"{len(rest)} more memory files are left out:", advice, "bad_file"))
    prefix = workspace.config.memory_prefix
    with suppress(git.GitError):  # `doubt` tells of that.
        if is_hidden and git.hides(workspace.config.workspace, prefix):
            advice = f"Run `git sparse-checkout add {prefix}`."
            notices.append(Notice("This sparse checkout hides the memories.", advice, "sparse"))
    if doubt:
        notices.append(Notice(doubt, code="no_default_branch"))
    return notices


def holder(workspace: Workspace, actor: Actor, file_name: str) -> Workspace:
    """Where a change to the named memory goes: the workspace, or the user's own store."""
    name = validation.file_name(file_name)
    refresh(workspace)
    with reading_once():
        with workspace.catalog() as catalog:
            if lookup.named(catalog, actor, name):
                return workspace
        with stores.with_others(workspace, actor)[0].catalog() as catalog:
            label = next((memory.found_in for memory in lookup.named(catalog, actor, name)), "")
    if label not in ("", USER):
        raise Forbidden(
            f"That memory comes from the {label}, and is read-only here. "
            "Change it in that repository.",
            "fileName",
        )
    return stores.for_scope(workspace, actor, label)
