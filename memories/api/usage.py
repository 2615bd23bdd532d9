"""The route for the usage report."""

import datetime as dt
from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from memories.api import access
from memories.api.access import Request
from memories.api.inputs import Hits, InProject
from memories.api.routing import Routes
from memories.models.access import REVIEW
from memories.read import questions, usage, usage_shape

routes = Routes("reports")


class UsageFilter(InProject):
    limit: Hits = 20


class Totals(BaseModel):
    recalls: int = Field(description="Answers that gave memories, and searches that found none.")
    bytes: int


class UsageWeek(Totals):
    start: dt.date


class UsageDoor(Totals):
    door: str
    occasion: str = Field(description="search, briefing, context, prompt, file, failure or broken.")


class Asked(BaseModel):
    kind: str = Field(description="What a hook asked to save: lesson, fix or checkpoint.")
    asked: int
    saved: int = Field(description="The times that a save followed in the same turn.")


class NamedMemory(BaseModel):
    file_name: str = Field(alias="fileName")
    title: str
    type: str
    status: str
    project: str


class RecalledMemory(NamedMemory):
    recalls: int
    last_recalled: dt.datetime = Field(alias="lastRecalled")


class BrokenCheck(NamedMemory):
    broken: int = Field(description="The lines, files and commands that the hooks found.")
    mended: int = Field(description="Those that were gone when the assistant stopped.")


class Question(BaseModel):
    question: str
    wordings: list[str]
    project: str
    asked: int
    last_asked: dt.datetime = Field(alias="lastAsked")


class Usage(Totals):
    enabled: bool
    days: int
    by_week: list[UsageWeek] = Field(alias="byWeek")
    by_door: list[UsageDoor] = Field(alias="byDoor")
    capture: list[Asked]
    checks: list[BrokenCheck]
    most_recalled: list[RecalledMemory] = Field(alias="mostRecalled")
    never_recalled: list[NamedMemory] = Field(alias="neverRecalled")
    never_recalled_count: int = Field(alias="neverRecalledCount")
    unanswered: list[Question] = Field(description="Your own; everybody's with the `review` scope.")
    grouped_by: str = Field(alias="groupedBy", description="`meaning`, or `words` with no model.")


@routes.add("GET", "/usage", Usage)
def get_usage(request: Request, params: Query[UsageFilter]) -> dict[str, Any]:
    """Report what assistants recalled in the last 90 days, and what they did not find."""
    about = (request.workspace, request.auth, params.project)
    unanswered = questions.unanswered(*about, reviewer=access.has_scope(request, REVIEW))
    return usage_shape.of(usage.report(*about), unanswered, params.limit)
