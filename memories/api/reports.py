"""Routes for dashboards: projects, counts and the audit trail."""

import datetime as dt
from dataclasses import asdict
from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from memories.api.access import Request
from memories.api.inputs import Absent, InProject, Paging, ProjectPage
from memories.api.outputs import Listing
from memories.api.routing import Routes
from memories.models import AuditEntry
from memories.read import lookup, statistics
from memories.rules import validation
from memories.sql import audit, visibility
from memories.types import Memory

routes = Routes("reports")


class Project(BaseModel):
    project: str
    count: int = Field(description="Its memories, of every status.")


class ProjectList(Listing):
    items: list[Project]


@routes.add("GET", "/projects", ProjectList)
def list_projects(request: Request, params: Query[Paging]) -> dict[str, Any]:
    """List the projects that have memories, by name."""
    counts = statistics.of(request.workspace, request.auth).by_project
    items = [{"project": project, "count": count} for project, count in counts.items()]
    return {"items": items[params.window], "count": len(items)}


class Period(BaseModel):
    start: dt.date
    count: int


class Stats(BaseModel):
    total: int
    by_type: dict[str, int] = Field(serialization_alias="byType")
    by_status: dict[str, int] = Field(serialization_alias="byStatus")
    by_project: dict[str, int] = Field(serialization_alias="byProject")
    by_week: list[Period] = Field(serialization_alias="byWeek")
    by_month: list[Period] = Field(serialization_alias="byMonth")


@routes.add("GET", "/stats", Stats)
def get_stats(request: Request, params: Query[InProject]) -> dict[str, Any]:
    """Count memories by type, status and project, and over the last twelve weeks and months."""
    return asdict(statistics.of(request.workspace, request.auth, params.project))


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


class EntryList(Listing):
    items: list[Entry]


@routes.add("GET", "/audit", EntryList, failures=[404])
def list_audit(request: Request, params: Query[AuditFilter]) -> dict[str, Any]:
    """List who did what, newest first."""
    entries = visibility.audit_entries(request.auth)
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
    items = [_entry(entry, memories.get(entry.memory_id)) for entry in page]
    return {"items": items, "count": entries.count()}


def _entry(entry: AuditEntry, memory: Memory | None) -> dict[str, Any]:
    return {
        "time": entry.time,
        "actor": entry.actor,
        "door": entry.door,
        "action": entry.action,
        "project": entry.project,
        "fileName": memory.file_name if memory and not memory.head.erased else None,
        "revision": entry.revision,
        "detail": entry.detail,
        "importedBy": entry.imported_by or None,
        "importedAt": entry.imported_at,
    }
