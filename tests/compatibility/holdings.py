"""What a store holds, as plain data that a fixture can keep beside it."""

import json
from dataclasses import asdict
from pathlib import Path

from django.contrib.auth.models import User

from memories.models import AuditEntry, Token
from memories.read import lookup

FIXTURES = Path(__file__).parent / "fixtures"


def _plain(value):
    return json.loads(json.dumps(value, default=str))


def heads(sandbox):
    """An erasure travels as a bare id, with no author or time."""
    found = [memory.head for memory in lookup.records(sandbox.workspace, sandbox.actor)]
    return _plain({h.memory_id: {"erased": True} if h.erased else asdict(h) for h in found})


def _as_recorded(memory):
    """Fixtures keep two fields under the names that they have in the store."""
    fields = asdict(memory)
    return fields | {"rivals": fields.pop("conflicting"), "twins": fields.pop("equivalent_heads")}


def _past(past):
    return {"number": past.number, "revision": asdict(past.revision)}


def everything(sandbox):
    memories = lookup.records(sandbox.workspace, sandbox.actor)
    histories = lookup.histories(sandbox.workspace, memories)
    sandbox.workspace.store.mirror.catch_up()
    audit = AuditEntry.objects.exclude(action__in=("backup", "restore_backup"))
    return _plain(
        {
            "memories": {memory.id: _as_recorded(memory) for memory in memories},
            "histories": {key: list(map(_past, history)) for key, history in histories.items()},
            "audit": {entry["key"]: entry for entry in audit.values()},
            "users": list(User.objects.values("username", "date_joined", "groups__name")),
            "tokens": list(Token.objects.values("user__username", "digest", "scope", "projects")),
        }
    )


def limited_to(recorded, found):
    """What was found, less the fields that versions later than the record have added."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        return {key: limited_to(recorded[key], found[key]) for key in recorded if key in found}
    if isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        return list(map(limited_to, recorded, found))
    return found
