"""Counts of the memories that an actor sees. They come from the catalog, with no SQL."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from typing import Final

from django.utils import timezone

from memories.index.catalog import Catalog, GroupFilter
from memories.read import lookup
from memories.runtime.workspace import Workspace
from memories.types import STATUSES, TYPES, Actor

PERIODS: Final = 12


@dataclass(frozen=True)
class Period:
    """A week from Monday, or a calendar month, and the memories dated in it."""

    start: dt.date
    count: int


@dataclass(frozen=True)
class Statistics:
    """Deleted memories are left out. Every type and status is a key; periods run oldest first."""

    total: int
    by_type: dict[str, int]
    by_status: dict[str, int]
    by_project: dict[str, int]
    by_week: list[Period]
    by_month: list[Period]


def of(workspace: Workspace, actor: Actor, project: str | None = None) -> Statistics:
    admits = lookup.within(actor, project=project, statuses=STATUSES)
    today = timezone.localdate()
    with workspace.catalog() as catalog:
        groups = catalog.counts(admits)
        by_week = _periods(catalog, admits, _week_starts(today))
        by_month = _periods(catalog, admits, _month_starts(today))
    by_type, by_status = dict.fromkeys(TYPES, 0), dict.fromkeys(STATUSES, 0)
    by_project: Counter[str] = Counter()
    for group, count in groups.items():
        by_type[group.type] += count
        by_status[group.status] += count
        by_project[group.project] += count
    projects = dict(sorted(by_project.items()))
    return Statistics(groups.total(), by_type, by_status, projects, by_week, by_month)


def _week_starts(today: dt.date) -> list[dt.date]:
    """One more than the periods: the last is where the current one ends."""
    monday = today - dt.timedelta(days=today.weekday())
    return [monday + dt.timedelta(weeks=step) for step in range(1 - PERIODS, 2)]


def _month_starts(today: dt.date) -> list[dt.date]:
    now = today.year * 12 + today.month - 1
    return [dt.date(month // 12, month % 12 + 1, 1) for month in range(now + 1 - PERIODS, now + 2)]


def _periods(catalog: Catalog, admits: GroupFilter, starts: list[dt.date]) -> list[Period]:
    since = catalog.counts_since(admits, starts)
    return [Period(starts[i], since[i] - since[i + 1]) for i in range(PERIODS)]
