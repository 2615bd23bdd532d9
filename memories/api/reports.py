"""Routes for dashboards: projects, counts, usage and the audit trail."""

import datetime as dt
from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from memories.api import routing
from memories.api.routing import Request, Routes
from memories.api.schemas import Absent, Hits, InProject, Paging, ProjectPage, list_of
from memories.models import REVIEW
from memories.read import lookup, statistics, usage
from memories.rules import validation
from memories.sql import audit

routes = Routes("reports")


class Project(BaseModel):
    project: str
    count: int = Field(description="Its memories, of every status.")


@routes.add("GET", "/projects", list_of(Project))
def list_projects(request: Request, params: Query[Paging]) -> dict[str, Any]:
    """List the projects that have memories, by name."""
    counts = statistics.of(request.workspace, request.auth).by_project
    return params.page([{"project": project, "count": count} for project, count in counts.items()])


@routes.add("GET", "/stats", statistics.Stats)
def get_stats(request: Request, params: Query[InProject]) -> dict[str, Any]:
    """Count memories by type, status and project, and over the last twelve weeks and months."""
    return statistics.of(request.workspace, request.auth, params.project).model_dump()


class AuditFilter(ProjectPage):
    file_name: str | Absent = Field(None, alias="fileName")
    actor: str | Absent = None
    action: str | Absent = None


class Entry(BaseModel):
    time: dt.datetime
    actor: str
    door: str = Field(description="`mcp:` and the client, `admin`, `rest`, `command` or `sync`.")
    action: str
    project: str
    file_name: str | None = Field(alias="fileName", description="Null if it is about no memory.")
    revision: int | None
    detail: str
    imported_by: str | None = Field(
        alias="importedBy", description="Who brought the change here, if it was made elsewhere."
    )
    imported_at: dt.datetime | None = Field(alias="importedAt")


@routes.add("GET", "/audit", list_of(Entry), also=[404])
def list_audit(request: Request, params: Query[AuditFilter]) -> dict[str, Any]:
    """List who did what, newest first."""
    entries = audit.entries_for(request.auth)
    if params.project:
        entries = entries.filter(project=validation.project(params.project))
    if params.actor:
        entries = entries.filter(actor=validation.text(params.actor, "actor"))
    if params.action:
        entries = entries.filter(audit.doing(validation.text(params.action, "action")))
    if params.file_name:
        memory = lookup.get(request.workspace, request.auth, params.file_name)
        entries = entries.filter(audit.about(memory))
    request.workspace.store.mirror.catch_up()
    page = list(entries[params.window])
    memories = lookup.by_ids(request.workspace, request.auth, {entry.memory_id for entry in page})
    names = {key: memory.file_name for key, memory in memories.items() if not memory.head.erased}
    items = []
    for entry in page:
        imported = {"importedBy": entry.imported_by or None, "importedAt": entry.imported_at}
        items.append(vars(entry) | imported | {"fileName": names.get(entry.memory_id)})
    return {"items": items, "count": entries.count()}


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
    workspace, reviewer = request.workspace, routing.has_scope(request, REVIEW)
    return usage.as_json(workspace, request.auth, params.project, params.limit, reviewer=reviewer)
