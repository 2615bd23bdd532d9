"""Which memories assistants are given, how often, and at what cost."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Max, QuerySet, Sum
from django.utils import timezone

from memories.index.catalog import Group
from memories.models import Recall, RecalledMemory
from memories.read import lookup, questions
from memories.read.hits import Results
from memories.read.search import Wanted
from memories.rules import validation
from memories.runtime.workspace import View, Workspace
from memories.sql import usage_log
from memories.types import DURABLE_TYPES, Actor, Memory

WEEKS = 13
_FLUSH_SECONDS = 3.0
# What a hook may ask an assistant to save. The request and a save that follows are occasions.
_ASKED_FOR = ("lesson", "fix", "checkpoint")
_CAPTURE = [f"{step}_{kind}" for kind in _ASKED_FOR for step in ("asked", "saved")]
_CHECKS = ("broken", "mended")  # These name a memory once for each finding.


def record(
    view: View,
    actor: Actor,
    occasion: str,
    memory_ids: Iterable[str],
    text: str,
    *,
    project: str | None = None,
    question: str = "",
) -> None:
    """Note that `text` gave these memories. It is written later, with others."""
    own, ids = view.own, tuple(memory_ids if occasion in _CHECKS else dict.fromkeys(memory_ids))
    is_worth_noting = ids or question or (text and occasion == "briefing") or occasion in _CAPTURE
    if not is_worth_noting or own.config.usage_off or own.is_users_own:
        return
    if project or actor.project or actor.projects:
        project = validation.project(project) if project else own.default_project(actor)
    entry = usage_log.Entry(
        config=own.config,
        time=timezone.now(),
        door=actor.door,
        occasion=occasion,
        project=project or "",
        size=len(text.encode("utf-8", "replace")),
        memory_ids=ids,
        question=question,
        owner=actor.owner if question else "",
    )
    if own.store.usage_log.add(entry):
        own.store.background.run("usage log", own.store.usage_log.flush, after=_FLUSH_SECONDS)


def record_search(view: View, actor: Actor, wanted: Wanted, results: Results, text: str) -> None:
    """The hits that `text` names are recalled, unless weak. Only an unanswered query is kept."""
    found = [hit.memory for hit in results.hits if not hit.weak]
    shown = [memory.id for memory in found if memory.exists and memory.file_name in text]
    question = "" if found or wanted.offset else wanted.query.strip()
    record(view, actor, "search", shown, text, project=wanted.project, question=question)


class Use(NamedTuple):
    recalls: int
    last: dt.datetime


class Usage(NamedTuple):
    counts: dict[str, Any]  # What names no memory, as REST gives it.
    checks: list[tuple[Memory, int, int]]  # How many findings the hooks told, and how many mended.
    most_recalled: list[tuple[Memory, Use]]
    never_recalled: list[Memory]  # Served knowledge, the oldest first.


def by_memory(workspace: Workspace, actor: Actor) -> dict[str, Use]:
    """By id. What was merged into a memory counts for it."""
    workspace.store.usage_log.flush()
    kept = _logged().exclude(occasion="mended")
    with workspace.database.use():
        rows = kept.values_list("memory_id").annotate(Count("id"), Max("time"))
        logged = {key: Use(count, last) for key, count, last in rows}
    found: dict[str, Use] = {}
    for key, memory in lookup.by_ids(workspace, actor, logged).items():
        use, other = logged[key], found.get(memory.id, Use(0, logged[key].last))
        found[memory.id] = Use(use.recalls + other.recalls, max(use.last, other.last))
    return found


def of_memory(workspace: Workspace, memory: Memory) -> tuple[Use | None, list[dict[str, Any]]]:
    """With how often each door recalled it, on each occasion."""
    workspace.store.usage_log.flush()
    ids = [memory.id, *(link.id for link in memory.links)]
    kept = _logged().filter(memory_id__in=ids).exclude(occasion="mended")
    with workspace.database.use():
        ways, last = _by_door(kept), kept.aggregate(last=Max("time"))["last"]
    return Use(sum(way["recalls"] for way in ways), last) if ways else None, ways


def report(workspace: Workspace, actor: Actor, project: str | None = None) -> Usage:
    uses, admits = by_memory(workspace, actor), lookup.within(actor, project=project)
    with workspace.catalog() as catalog:
        served = list(catalog.newest(admits))
    recalled = [(memory, uses[memory.id]) for memory in served if memory.id in uses]
    knowledge = (m for m in served if m.head.type in DURABLE_TYPES)
    never = [m for m in knowledge if m.id not in uses and not Group.of(m).from_history]
    findings = _logged().filter(occasion__in=_CHECKS).values_list("memory_id", "occasion")
    with workspace.database.use():
        counts, times = _counts(usage_log.recalls_for(actor, project)), Counter(findings)
    checks = [(m, n, times[m.id, "mended"]) for m in served if (n := times[m.id, "broken"])]
    return Usage(
        {"enabled": workspace.config.logs_usage, "days": usage_log.KEPT_DAYS} | counts,
        sorted(checks, key=lambda row: row[1], reverse=True),
        sorted(recalled, key=lambda row: row[1], reverse=True),
        never[::-1],
    )


def as_json(
    workspace: Workspace, actor: Actor, project: str | None, limit: int, *, reviewer: bool
) -> dict[str, Any]:
    """The report and the unanswered questions, as REST and `--json` give them."""
    unanswered = questions.unanswered(workspace, actor, project, reviewer=reviewer)
    usage = report(workspace, actor, project)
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


def _counts(logged: QuerySet[Recall]) -> dict[str, Any]:
    times = Counter(dict(logged.values_list("occasion").annotate(Count("id"))))
    recalls = logged.exclude(occasion__in=[*_CAPTURE, "mended"])
    totals = {"recalls": Count("id"), "bytes": Sum("size", default=0)}
    midnight = timezone.localtime().replace(hour=0, minute=0, second=0, microsecond=0)
    weeks = []
    for back in reversed(range(WEEKS)):
        start = midnight - dt.timedelta(days=midnight.weekday(), weeks=back)
        inside = recalls.filter(time__gte=start, time__lt=start + dt.timedelta(weeks=1))
        weeks.append({"start": start.date()} | inside.aggregate(**totals))
    capture = [
        {"kind": kind, "asked": times[f"asked_{kind}"], "saved": times[f"saved_{kind}"]}
        for kind in _ASKED_FOR
    ]
    ways = _by_door(recalls, bytes=Sum("size"))
    return recalls.aggregate(**totals) | {"byWeek": weeks, "byDoor": ways, "capture": capture}


def _by_door(rows: QuerySet[Any], **more: Sum) -> list[dict[str, Any]]:
    counted = rows.values("door", "occasion").annotate(recalls=Count("id"), **more)
    return list(counted.order_by("-recalls", "door", "occasion"))


def _logged() -> QuerySet[RecalledMemory]:
    return RecalledMemory.objects.filter(time__gte=usage_log.oldest_kept())
