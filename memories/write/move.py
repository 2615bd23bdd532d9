"""Moves memories to another project, with their ids, handles, status and history."""

from collections.abc import Sequence
from typing import NamedTuple

from memories.errors import InvalidInput
from memories.index.catalog import Overlay, Records
from memories.read import lookup
from memories.rules import revisions, validation
from memories.runtime.workspace import Workspace
from memories.types import Actor, Memory
from memories.write.batch import Batch
from memories.write.transaction import transaction


class Moves(NamedTuple):
    moved: list[Memory]
    left: list[tuple[Memory, str]]  # Each with the reason.
    notices: list[str]


def move(
    workspace: Workspace,
    actor: Actor,
    source: str,
    target: str,
    file_names: Sequence[str] = (),
    *,
    apply: bool,
) -> Moves:
    """Move the named memories of a project, or all of them, in one commit."""
    source, target = validation.project(source), validation.project(target)
    if source == target:
        raise InvalidInput("--from and --to are the same project. Name another in --to.", "to")
    if not apply:
        rehearsal = Batch(workspace, actor, workspace.snapshot(), workspace.redactor())
        return _stage(rehearsal, source, target, file_names)
    with transaction(workspace, actor) as batch:
        return _stage(batch, source, target, file_names)


def _stage(batch: Batch, source: str, target: str, file_names: Sequence[str]) -> Moves:
    catalog, actor = batch.catalog, batch.actor
    chosen = {m.id: m for m in (lookup.resolve(catalog, actor, name) for name in file_names)}
    if any(memory.head.project != source for memory in chosen.values()):
        raise InvalidInput("A memory that you named is not in the --from project.", "from")
    moves = Moves([], [], batch.notices)
    there = _of_project(catalog, target)
    for memory in chosen.values() or _of_project(catalog, source).records():
        if memory.head.erased or memory.absent or not actor.sees(memory):
            continue
        if reason := _obstacle(there, memory, target):
            moves.left.append((memory, reason))
        else:
            note = f"Moved from project {source}."
            head = revisions.successor(memory, actor, "edit", project=target, note=note)
            moves.moved.append(batch.advance(head))
    return moves


def _of_project(catalog: Overlay, project: str) -> Records:
    records = Records()
    for memory in catalog.records():
        if memory.head.project == project and not memory.merged_into:
            records.put(memory)
    return records


def _obstacle(there: Records, memory: Memory, target: str) -> str:
    head = memory.head
    if memory.conflicting:
        return "It is in conflict with a teammate's version. Resolve that first."
    if head.topic_key:
        what, same = "topic_key", there.on_topic(target, head.type, head.topic_key)
    else:
        what, same = "title", there.titled(target, head.type, head.title)
    if other := next((m for m in same if m.served and memory.served), None):
        return (
            f"`{other.file_name}` has the same {what} there. "
            "Deprecate or delete one of the two, and run this again."
        )
    return ""
