"""`Actor.may_see` as SQL. Every query on the mirror or the audit trail starts here."""

from django.db.models import Q, QuerySet

from memories.models import AuditEntry, MemoryRecord
from memories.types import LOCAL_OWNER, Actor


def in_projects(actor: Actor) -> Q:
    """For any model with a `project` field."""
    return Q() if actor.projects is None else Q(project__in=sorted(actor.projects))


def visible_to(actor: Actor) -> Q:
    """For any model with `project`, `personal` and `owner` fields."""
    if actor.superuser:
        return in_projects(actor)
    owners = [owner for owner in (LOCAL_OWNER, actor.owner) if actor.owns(owner)]
    return in_projects(actor) & (Q(personal=False) | Q(owner__in=owners))


def memory_records(actor: Actor) -> QuerySet[MemoryRecord]:
    """Deleted ones and erasure markers too."""
    return MemoryRecord.objects.filter(visible_to(actor))


def audit_entries(actor: Actor) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(visible_to(actor))
