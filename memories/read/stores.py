"""The stores that recall reads beside the workspace's own: the user's, and included checkouts'."""

import hashlib
from dataclasses import replace
from pathlib import Path

from django.dispatch import Signal

from memories.errors import AIMemoryError, Forbidden, InvalidInput, Misconfigured, Notice
from memories.read import lookup
from memories.rules import validation
from memories.runtime.combined import CombinedStore, CombinedWorkspace
from memories.runtime.workspace import Workspace
from memories.store.reader import reading_once
from memories.types import SCOPES, USER, USER_PROJECT, Actor

include_opened = Signal()
"""Sent with an include's `workspace`, for sync to bring it level with its exports."""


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


def for_recall(workspace: Workspace, actor: Actor) -> tuple[Workspace, list[Notice]]:
    """A workspace that reads all the stores as one, and a notice for each that it cannot read."""
    parts = {"": workspace}
    notices = [Notice(line, code="not_imported") for line in workspace.catch_up(actor)]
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
    stores = {label: part.store for label, part in parts.items()}
    key = ("combined", *stores)
    combined = workspace.store.cache.get(key)
    if combined is None or combined.parts != stores:
        combined = workspace.store.cache[key] = CombinedStore(stores)
    return CombinedWorkspace(parts, combined), notices


def holder(workspace: Workspace, actor: Actor, file_name: str) -> Workspace:
    """Where a change to the named memory goes: the workspace, or the user's own store."""
    name = validation.file_name(file_name)
    workspace.catch_up()
    with reading_once():
        with workspace.store.catalog() as catalog:
            if lookup.named(catalog, actor, name):
                return workspace
        with for_recall(workspace, actor)[0].store.catalog() as catalog:
            label = next((memory.found_in for memory in lookup.named(catalog, actor, name)), "")
    if label not in ("", USER):
        raise Forbidden(
            f"That memory comes from the {label}, and is read-only here. "
            "Change it in that repository.",
            "fileName",
        )
    return for_scope(workspace, actor, label)


def _part(workspace: Workspace, actor: Actor, label: str) -> Workspace:
    if label == USER:
        part = for_scope(workspace, actor, USER)
    else:
        checkout = _included_checkout(workspace, label.removeprefix("include "))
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


def _included_checkout(workspace: Workspace, named: str) -> Path:
    config = workspace.config
    # Merely resolving another machine's share would send it this user's Windows login.
    if named.replace("\\", "/").startswith("//"):
        raise Misconfigured("It is on another machine. Clone it, and name the clone.")
    path = Path(named.replace("\\", "/"))
    in_home = path.parts[:1] == ("~",)
    checkout = (config.main_checkout / (path.expanduser() if in_home else path)).resolve()
    if not checkout.is_dir():
        raise Misconfigured("There is no such folder. Clone it there, or correct .aimemory.toml.")
    ours = (config.workspace, config.main_checkout)
    # A pull request can add files and an include that names them, but it cannot add a `.git`.
    is_planted = any(map(checkout.is_relative_to, ours)) and not (checkout / ".git").exists()
    if checkout in ours or is_planted:
        raise Misconfigured("It is part of this repository. Name another checkout.")
    return checkout


def _beside(workspace: Workspace, folder: Path, /, **changes: object) -> Workspace:
    store = {"store_uri": str(folder), "local_folder": folder, "spare_folder": None}
    config = replace(workspace.config, **store, database_url="", s3_endpoint="", **changes)  # type: ignore[arg-type]
    with workspace.host.using(config) as other:  # So that it is closed once it has been idle.
        other.long_lived = other.long_lived or workspace.long_lived
        return other
