"""Audit entries for what is no revision: a pin, an export, an import run, a purge."""

import logging

from django.db.models import Q

from memories.errors import Unavailable
from memories.models import AuditEntry
from memories.rules import names, revisions
from memories.sql.database import Database
from memories.types import STATUSES, Actor, Memory

logger = logging.getLogger(__name__)


def about(memory: Memory) -> Q:
    ids = [memory.id, *(link.id for link in memory.links)]
    return Q(memory_id__in=ids) | Q(other_memory_id__in=ids)


def doing(action: str) -> Q:
    """A status stands for the reviews that gave it, so `approved` finds the approvals."""
    return Q(action="review", detail__startswith=action) if action in STATUSES else Q(action=action)


def record(
    database: Database,
    actor: Actor,
    action: str,
    *,
    project: str = "",
    detail: str = "",
    memory: Memory | None = None,
) -> None:
    """`detail` holds no memory's title or text. A failure only warns: the action is over."""
    subject = {**subject_of(memory), "revision": memory.number} if memory else {"project": project}
    try:
        add(database, actor, action, detail=detail, **subject)
    except Unavailable as error:
        logger.warning("This %s is missing from the audit trail. %s", action, error)


def add(database: Database, actor: Actor, action: str, **fields: object) -> None:
    made = {"key": names.new_id(), "time": revisions.now(), "actor": actor.name, "door": actor.door}
    with database.use():
        AuditEntry.objects.create(action=action, **made, **fields)


def subject_of(memory: Memory) -> dict[str, object]:
    head = memory.head
    visibility = {"project": head.project, "personal": head.personal, "owner": head.owner}
    return {"memory_id": memory.id, **visibility}
