"""Keeps the SQL rows of open conflicts level with the store."""

from typing import Any

from memories.types import Memory
from sync.merge.conflict import Conflict, conflicts_of
from sync.models import ConflictRecord


def mirror_conflicts(memories: list[Memory], reset: bool, **signal: Any) -> None:
    if reset:
        ConflictRecord.objects.all().delete()
    else:
        listed = set(ConflictRecord.objects.values_list("memory_id", flat=True))
        for memory_id in listed.intersection(memory.id for memory in memories):
            ConflictRecord.objects.filter(memory_id=memory_id).delete()
    ConflictRecord.objects.bulk_create(
        [_record(conflict) for memory in memories for conflict in conflicts_of(memory)],
        batch_size=500,
    )


def _record(conflict: Conflict) -> ConflictRecord:
    local = conflict.local
    return ConflictRecord(
        id=conflict.id,
        memory_id=conflict.memory.id,
        project=local.project,
        type=local.type,
        kind=conflict.kind,
        file_name=local.file_name,
        title=local.title,
        incoming_author=conflict.incoming.author,
        incoming_time=conflict.incoming.time,
    )
