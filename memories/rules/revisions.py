"""How one revision follows another. This module uses neither the store nor Django."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from memories.rules import names
from memories.types import APPROVED, FROM_HISTORY, PROPOSED, Actor, Anchor, Memory, Revision

_WORDING = ("title", "content", "forbid", "forbid_command", "example")
_WORDING_LISTS = ("applies_to", "requires_change", "use_when")
WORDING = (*_WORDING, *_WORDING_LISTS)
"""The fields that say what a memory means. A change of any is an edit to review."""


def now() -> dt.datetime:
    return dt.datetime.now(dt.UTC)


def first(actor: Actor, *, title: str, memory_id: str = "", **fields: Any) -> Revision:
    """The first revision of a new memory. `fields` override any default."""
    memory_id = memory_id or names.new_id()
    time = now()
    defaults: dict[str, Any] = {
        "id": names.new_id(),
        "action": "create",
        "author": actor.name,
        "origin": actor.door,
        "time": time,
        "date": time.astimezone(actor.zone).date(),
        "file_name": names.file_name(title, memory_id),
        "owner": actor.owner,
    }
    return Revision(memory_id=memory_id, title=title, **(defaults | fields))


def successor(
    memory: Memory, actor: Actor, action: str, *, other_parents: Iterable[str] = (), **changes: Any
) -> Revision:
    """A revision that follows the memory's head and every head equivalent to it."""
    defaults: dict[str, Any] = {
        "id": names.new_id(),
        "parents": tuple(dict.fromkeys((memory.head.id, *memory.equivalent_heads, *other_parents))),
        "ancestors": (),
        "action": action,
        "author": actor.name,
        "origin": actor.door,
        "time": now(),
        "note": "",
        "writer": memory.head.written_by,
        "learned": _still_learned(memory, changes.get("status")),
    }
    return replace(memory.head, **(defaults | changes))


def _still_learned(memory: Memory, status: str | None) -> str:
    """Any change makes a rule the team's own. What came from history needs an approval."""
    if APPROVED in (status, memory.head.status) or memory.approved or memory.conflicting:
        return ""
    return FROM_HISTORY if memory.head.learned == FROM_HISTORY else ""


def rewrite(memory: Memory, actor: Actor, action: str = "edit", **changes: Any) -> Revision:
    """A successor with new text, which nobody has reviewed yet."""
    reset: dict[str, Any] = {"status": PROPOSED, "reviewer": "", "deleted": False, "writer": ""}
    return successor(memory, actor, action, **(reset | changes))


def text_of(revision: Revision) -> dict[str, Any]:
    """The fields that a review approves, for copying into another revision."""
    fields = {name: getattr(revision, name) for name in (*WORDING, "files")}
    return fields | {"writer": revision.written_by}


def wording(text: object) -> tuple[object, ...]:
    """What a revision or a file says: its text, its scope and its checks."""
    lists = (frozenset(getattr(text, name) or ()) for name in _WORDING_LISTS)
    return *(getattr(text, name) or "" for name in _WORDING), *lists


def same_text(one: Revision, other: Revision) -> bool:
    """Whether the two have equal wording and anchors. The anchors' commits may differ."""
    return wording(one) == wording(other) and watched(one.files) == watched(other.files)


def watched(anchors: Iterable[Anchor]) -> list[tuple[str, str]]:
    return [(anchor.entry, anchor.fingerprint) for anchor in anchors]


def advance(memory: Memory | None, head: Revision) -> Memory:
    """The memory with a new head. Open conflicts and links stay."""
    if memory is None:
        return Memory(head=head)
    known = {head.id, *head.parents, *head.ancestors}
    return replace(
        memory,
        head=head,
        number=max(memory.number, memory.last_number) + 1,
        absent=False,
        approved=_approved_text_behind(memory, head),
        equivalent_heads=tuple(i for i in memory.equivalent_heads if i not in known),
    )


def with_pin(memory: Memory, pinned: bool) -> Memory:
    return replace(memory, pin_changes=memory.pin_changes + (memory.pinned != pinned))


def _approved_text_behind(memory: Memory, head: Revision) -> Revision | None:
    old = memory.head
    withdrawn = head.action == "review"
    starts_afresh = (old.deleted or memory.absent) and head.action != "undelete"
    if head.status != PROPOSED or head.erased or withdrawn or starts_afresh:
        return None
    return old if old.status == APPROVED else memory.approved
