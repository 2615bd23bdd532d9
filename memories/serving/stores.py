"""The stores that recall reads beside the workspace's own: the user's, and included checkouts'."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.dispatch import Signal

from memories import git
from memories.anchors.staleness import Assessment
from memories.config import REPOSITORY_FILE, Config
from memories.errors import AIMemoryError, InvalidInput, Misconfigured, Notice
from memories.index.catalog import Catalog, Position
from memories.rules import validation
from memories.runtime.open_store import OpenStore
from memories.runtime.workspace import View, Workspace
from memories.sharing import commits
from memories.store.locking import StateLock
from memories.types import SCOPES, USER, USER_PROJECT, Actor, Revision

include_opened = Signal()
"""Sent with an include's `workspace`, for sync to bring it level with its default branch."""


class Combined(View):
    """Several workspaces that share a catalog and an index, so that they rank as one store.

    `parts` are by label, the workspace's own first as "". Of two copies, the first is read.
    """

    def __init__(self, parts: Mapping[str, Workspace]) -> None:
        own = parts[""]
        super().__init__(own.config, own.models, own.checkout)
        self.parts = parts
        self._lock = StateLock(own.config)
        self._catalog = Catalog()
        self._positions = {label: Position() for label in parts}

    @property
    def own(self) -> Workspace:
        return self.parts[""]

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self._lock:
            if not self._follow():  # A store has lost rows, so all start again.
                self._catalog = Catalog()
                self._positions = {label: Position() for label in self.parts}
                self._follow()
            yield self._catalog

    def _follow(self) -> bool:
        order, was_empty = list(self.parts), not self._catalog.changes
        for label, part in self.parts.items():
            with part.catalog() as catalog:
                is_new, ids = self._positions[label].advance(catalog)
                if is_new and not was_empty:
                    return False
                for memory in filter(None, map(catalog.get, ids)):
                    held = self._catalog.get(memory.id)
                    if held is None or order.index(label) <= order.index(held.found_in):
                        self._catalog.put(replace(memory, found_in=label) if label else memory)
        return True

    def _label(self, memory_id: str) -> str:
        memory = self._catalog.get(memory_id)
        return memory.found_in if memory else ""

    def stores(self) -> list[OpenStore]:
        return [part.store for part in self.parts.values()]

    def store_of(self, memory_id: str) -> OpenStore:
        return self.parts[self._label(memory_id)].store

    def assess(self, revisions: Iterable[Revision]) -> list[Assessment]:
        """Each memory's anchors are judged in its own checkout."""
        given = [(self._label(each.memory_id), each) for each in revisions]
        found = {
            label: iter(part.assess(each for holder, each in given if holder == label))
            for label, part in self.parts.items()
        }
        return [next(found[label]) for label, _ in given]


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
        checkout = _checkout_of(workspace, label.removeprefix("include "))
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


def _beside(workspace: Workspace, folder: Path, /, **changes: Any) -> Workspace:
    changes |= {"store_uri": str(folder), "local_folder": folder, "spare_folder": None}
    changes |= {"has_files": False, "database_url": "", "s3_endpoint": ""}
    config = replace(workspace.config, **changes)
    with workspace.host.using(config) as other:  # So that it is closed once it has been idle.
        other.long_lived = other.long_lived or workspace.long_lived
        return other


def _checkout_of(workspace: Workspace, named: str) -> Path:
    """The folder that an include names. A pull request that is only looked at adds none."""
    config = workspace.config
    key = ("include", named, config.workspace)
    if key not in workspace.store.cache and not _is_ours(workspace, named):
        raise Misconfigured("Only this branch names it. It counts once that has been merged.")
    workspace.store.cache[key] = True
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


def _is_ours(workspace: Workspace, named: str) -> bool:
    """Whether the default branch names it, or a person here did: by an edit or by a commit."""
    config, root = workspace.config, workspace.config.workspace
    if not git.git_dir(root) or not _is_named_in(config, "HEAD", named):
        return True
    if any(_is_named_in(config, tip, named) for tip in workspace.served.default_branch.now().tips):
        return True
    made_here = git.text(root, "log", "--walk-reflogs", "--format=%H", "--grep-reflog=^commit")
    changing = git.text(root, "rev-list", "HEAD", "--", REPOSITORY_FILE).split()
    return any(
        _is_named_in(config, commit, named) and not _is_named_in(config, f"{commit}^", named)
        for commit in set(changing).intersection(made_here.split())
    )


def _is_named_in(config: Config, commit: str, named: str) -> bool:
    found = commits.settings_in(config, f"{commit}:{REPOSITORY_FILE}")
    return any(include.path == named for settings in found for include in settings.include)
