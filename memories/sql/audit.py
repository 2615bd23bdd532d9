"""Audit entries for what is no revision: a pin, an export, an import run, a purge."""

import logging

from memories.errors import Unavailable
from memories.models import AuditEntry
from memories.rules import names, revisions
from memories.sql.database import Database
from memories.types import Actor, Memory

logger = logging.getLogger(__name__)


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
    about: dict[str, object] = {"project": project}
    if memory:
        head = memory.head
        about = {"project": head.project, "memory_id": memory.id, "revision": memory.number}
        about |= {"personal": head.personal, "owner": head.owner}
    try:
        with database.use():
            AuditEntry.objects.create(
                key=names.new_id(),
                time=revisions.now(),
                actor=actor.name,
                door=actor.door,
                action=action,
                detail=detail,
                **about,
            )
    except Unavailable as error:
        logger.warning("This %s is missing from the audit trail. %s", action, error)
