"""Pairs that a reviewer found not to be duplicates. The audit trail holds them, as decisions."""

from memories.models import AuditEntry
from memories.sql import audit
from memories.sql.database import Database
from memories.types import Actor, Memory

_DISMISSED, _RECONSIDERED = "dismiss_pair", "reconsider_pair"


def pairs(database: Database) -> frozenset[frozenset[str]]:
    """Each is the ids of its two memories."""
    entries = AuditEntry.objects.filter(action__in=(_DISMISSED, _RECONSIDERED))
    with database.use():
        rows = entries.order_by("time", "id").values_list("action", "memory_id", "other_memory_id")
        latest = {frozenset(ids): action for action, *ids in rows}
    return frozenset(pair for pair, action in latest.items() if action == _DISMISSED)


def mark(database: Database, actor: Actor, one: Memory, other: Memory, *, distinct: bool) -> None:
    if (frozenset((one.id, other.id)) in pairs(database)) == distinct:
        return
    if other.head.personal:  # The entry is as hidden as the more private of the two.
        one, other = other, one
    action = _DISMISSED if distinct else _RECONSIDERED
    audit.add(database, actor, action, other_memory_id=other.id, **audit.subject_of(one))
