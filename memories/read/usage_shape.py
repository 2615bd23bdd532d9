"""The usage report as REST and `--json` give it."""

from typing import Any

from memories.read.questions import Unanswered
from memories.read.usage import Usage
from memories.types import Memory


def of(usage: Usage, unanswered: Unanswered, limit: int) -> dict[str, Any]:
    return usage.counts | {
        "checks": [
            _named(memory) | {"broken": broken, "mended": mended}
            for memory, broken, mended in usage.checks[:limit]
        ],
        "mostRecalled": [
            _named(memory) | {"recalls": use.recalls, "lastRecalled": use.last.isoformat()}
            for memory, use in usage.most_recalled[:limit]
        ],
        "neverRecalled": list(map(_named, usage.never_recalled[:limit])),
        "neverRecalledCount": len(usage.never_recalled),
        "unanswered": [
            {
                "question": question.text,
                "wordings": question.wordings,
                "project": question.project,
                "asked": question.asked,
                "lastAsked": question.last.isoformat(),
            }
            for question in unanswered.questions[:limit]
        ],
        "groupedBy": "meaning" if unanswered.by_meaning else "words",
    }


def _named(memory: Memory) -> dict[str, Any]:
    head = memory.head
    facts = {"title": head.title, "type": head.type, "status": head.status, "project": head.project}
    return {"fileName": memory.file_name} | facts
