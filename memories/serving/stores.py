"""The stores that recall reads beside the workspace's own: the user's, and included checkouts'."""

import hashlib
from dataclasses import replace
from pathlib import Path

from django.dispatch import Signal

from memories.errors import AIMemoryError, InvalidInput, Misconfigured, Notice
from memories.rules import validation
from memories.runtime.combined import Combined
from memories.runtime.view import View
from memories.runtime.workspace import Workspace
from memories.serving import includes
from memories.types import SCOPES, USER, USER_PROJECT, Actor

include_opened = Signal()
"""Sent with an include's `workspace`, for sync to bring it level with its default branch."""


def for_scope(workspace: Workspace, actor: Actor, scope: str | None) -> Workspace:
    if not scope or validation.one_of(scope, "scope", SCOPES) != USER:
        return workspace
    if actor.owner or actor.remote:
        raise InvalidInput(
            "This is a team server, which keeps no user's own store, so `scope` cannot be `user`. "
            "Nothing was done. Use an AI Memory that runs on your machine, or leave `scope` out.",
            "scope",
        )
    if workspace.config.home is None:
        raise Misconfigured("A user's own memory needs a folder. Name one in AIMEMORY_HOME.")
    return _beside(workspace, workspace.config.home / "memory", named_project=USER_PROJECT)


def with_others(workspace: Workspace, actor: Actor) -> tuple[View, list[Notice]]:
    """A view that reads all the stores as one, and a notice for each that it cannot read."""
    parts, notices = {"": workspace}, []
    home = workspace.config.home
    has_own = home and not (actor.owner or actor.remote) and (home / "memory").exists()
    labels = [USER] if has_own else []
    try:
        labels += [f"include {path}" for path in workspace.config.includes]
    except Misconfigured as error:
        notices.append(Notice("The includes were left out.", str(error), "store_left_out"))
    for label in labels:
        try:
            parts[label] = _part(workspace, actor, label)
        except (AIMemoryError, OSError) as error:
            what = "Your own memory" if label == USER else f"The {label}"
            notices.append(Notice(f"{what} was left out.", str(error), "store_left_out"))
    if len(parts) == 1:
        return workspace, notices
    key = ("combined", workspace.config, *parts)
    combined = workspace.store.cache.get(key)
    if combined is None or combined.stores() != [part.store for part in parts.values()]:
        combined = workspace.store.cache[key] = Combined(parts)
    combined.parts = parts
    return combined, notices


def _part(workspace: Workspace, actor: Actor, label: str) -> Workspace:
    if label == USER:
        part = for_scope(workspace, actor, USER)
    else:
        checkout = includes.checkout_of(workspace, label.removeprefix("include "))
        digest = hashlib.sha256(bytes(checkout)).hexdigest()[:16]
        part = _beside(
            workspace,
            workspace.config.local_folder / "includes" / digest,
            workspace=checkout,
            main_checkout=checkout,
            memory_path=checkout / ".github/memory",
            named_project="",
        )
        include_opened.send(Workspace, workspace=part)
    part.store.read(lambda table: None)  # One that cannot be read must not fail the others.
    return part


def _beside(workspace: Workspace, folder: Path, /, **changes: object) -> Workspace:
    store = {
        "store_uri": str(folder),
        "local_folder": folder,
        "spare_folder": None,
        "has_files": False,
    }
    config = replace(workspace.config, **store, database_url="", s3_endpoint="", **changes)  # type: ignore[arg-type]
    with workspace.host.using(config) as other:  # So that it is closed once it has been idle.
        other.long_lived = other.long_lived or workspace.long_lived
        return other
