"""Notices when a repository's memory is being split between two names of one project."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from memories.errors import Notice
from memories.files import atomic_write
from memories.read import lookup
from memories.runtime.workspace import Workspace
from memories.types import Actor

_ALIKE = 0.8
_FILE = "projects.json"


def split_notices(workspace: Workspace, actor: Actor) -> list[Notice]:
    """One for each project of the store that seems to be this workspace's under another name."""
    own, counts = workspace.config.project, lookup.projects(workspace, actor)
    earlier = _earlier_project(workspace, counts)
    alike = [name for name in counts if name != earlier and _is_near_miss(name, own)]
    apart = [_apart(f"Project `{name}` has {_memories(counts[name])}", name, own) for name in alike]
    return [_renamed(earlier, own, counts), *apart] if earlier else apart


def save_notices(workspace: Workspace, actor: Actor, projects: Collection[str]) -> list[Notice]:
    """Call before new memories go to these projects. It also remembers the workspace's own."""
    counts = lookup.projects(workspace, actor)
    if actor.owner:  # A server's checkout says nothing of a web account's project.
        return [
            Notice(f"Project `{name}` is new.", f"Did you mean `{meant}`?", "new_project")
            for name in projects
            for meant in [other for other in counts if _is_near_miss(name, other)][:1]
            if name not in counts
        ]
    own = workspace.config.project
    notices = [
        _apart(f"This went to project `{name}`", name, own)
        for name in sorted(projects)
        if name != own and (name not in counts or _is_near_miss(name, own))
    ]
    if earlier := _earlier_project(workspace, counts):
        return [*notices, _renamed(earlier, own, counts)]
    remembered, path = _remembered(workspace), workspace.config.local_folder / _FILE
    if not workspace.config.named_project and remembered.get(_checkout(workspace)) != own:
        with suppress(OSError), atomic_write(path) as file:  # The save will say why.
            file.write(json.dumps(remembered | {_checkout(workspace): own}).encode())
    return notices


def _is_near_miss(name: str, other: str) -> bool:
    """A typo, or other punctuation. `api1` and `api2` are two names."""
    if name == other or re.findall(r"\d+", name) != re.findall(r"\d+", other):
        return False
    one, two = (re.sub(r"[\W_]+", "", text.removesuffix(".git")) for text in (name, other))
    return sorted(one) == sorted(two) or difflib.SequenceMatcher(None, one, two).ratio() >= _ALIKE


def _earlier_project(workspace: Workspace, counts: Counter[str]) -> str:
    """The name that this checkout saved under before, while memories still have it."""
    earlier = _remembered(workspace).get(_checkout(workspace), "")
    changed = earlier != workspace.config.project and not workspace.config.named_project
    return earlier if changed and earlier in counts else ""


def _checkout(workspace: Workspace) -> str:
    """Several repositories can share a store. The one that holds it is `.`, wherever it moves."""
    config = workspace.config
    holds_it = config.local_folder.is_relative_to(config.main_checkout)
    return "." if holds_it else str(config.main_checkout)


def _remembered(workspace: Workspace) -> dict[str, str]:
    try:
        return dict(json.loads((workspace.config.local_folder / _FILE).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def _memories(count: int) -> str:
    return "1 memory" if count == 1 else f"{count:,} memories"


def _move(name: str) -> str:
    quoted = name if re.fullmatch(r"[\w.-]+", name) else json.dumps(name, ensure_ascii=False)
    return f"`aimemory move_project --from {quoted} --apply`"


def _apart(fact: str, name: str, own: str) -> Notice:
    return Notice(
        f"{fact}, which will not be synced from here: this workspace's project is `{own}`.",
        f"If that is the same project, join them with {_move(name)}.",
        "other_project",
    )


def _renamed(earlier: str, own: str, counts: Counter[str]) -> Notice:
    return Notice(
        f"This workspace's project has changed from `{earlier}` to `{own}`, and `{earlier}` still "
        f"has {_memories(counts[earlier])}, which will not be synced from here.",
        f"Move them with {_move(earlier)}, or put that name in .aimemory.toml as `project`.",
        "project_changed",
    )
