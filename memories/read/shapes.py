"""Memories as JSON, for commands and REST. Fields are named as the tools' arguments are."""

from typing import Any

from memories.read import lookup
from memories.read.lookup import Past
from memories.read.search import Hit
from memories.types import Memory


def summary(memory: Memory) -> dict[str, Any]:
    head = memory.head
    return {
        "id": memory.id,
        "fileName": head.file_name,
        "title": head.title,
        "type": head.type,
        "project": head.project,
        "topic_key": head.topic_key,
        "date": head.date.isoformat(),
        "changedAt": head.time.isoformat(),
        "status": head.status,
        "revision": memory.number,
        "author": head.author,
        "reviewer": head.reviewer,
        "personal": head.personal,
        "deleted": head.deleted,
        "files": [anchor.entry for anchor in head.files],
        "stale": [stale.reason for stale in lookup.staleness(memory)],
        "replacesApproved": memory.approved is not None,
        "inConflict": bool(memory.conflicting),
    }


def whole(memory: Memory) -> dict[str, Any]:
    approved = memory.approved
    return summary(memory) | {
        "content": memory.head.content,
        "aliases": [*memory.head.aliases, *(link.file_name for link in memory.links)],
        "approved": approved and {"title": approved.title, "content": approved.content},
    }


def hit(found: Hit) -> dict[str, Any]:
    score = round(found.score, 4)
    return summary(found.memory) | {"score": score, "weak": found.weak, "section": found.section}


def past(entry: Past) -> dict[str, Any]:
    revision = entry.revision
    return {
        "revision": entry.number,
        "id": revision.id,
        "parents": list(revision.parents),
        "action": revision.action,
        "author": revision.author,
        "origin": revision.origin,
        "time": revision.time.isoformat(),
        "status": revision.status,
        "reviewer": revision.reviewer,
        "note": revision.note,
        "deleted": revision.deleted,
        "title": revision.title,
        "content": revision.content,
    }
