"""Routes that read memories."""

from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from memories.api import outputs
from memories.api.access import Request
from memories.api.inputs import (
    Absent,
    FileName,
    Hits,
    InProject,
    Offset,
    Paging,
    ProjectPage,
    QueryText,
    Status,
    Type,
)
from memories.api.outputs import Listing, MemoryPreview
from memories.api.routing import Routes
from memories.errors import NotFound
from memories.index.catalog import Group
from memories.read import lookup, shapes, usage
from memories.read.search import find
from memories.read.shapes import Hit, Revision, WholeMemory
from memories.rules import validation
from memories.runtime.workspace import Workspace
from memories.types import SERVED_STATUSES, STATUSES, Actor, Memory

routes = Routes("read")

HITS_COUNTED = 100


class MemoryFilter(ProjectPage):
    type: Type | Absent = None
    status: Status | Absent = None
    stale: bool | Absent = Field(None, description="Only the stale ones, or only the others.")
    deleted: bool = Field(False, description="The deleted ones instead.")


class MemoryList(Listing):
    items: list[MemoryPreview]


@routes.add("GET", "/memories", MemoryList)
def list_memories(request: Request, params: Query[MemoryFilter]) -> dict[str, Any]:
    """List memories, newest first."""
    statuses = [validation.status(params.status)] if params.status else STATUSES
    scope: dict[str, Any] = {
        "project": params.project,
        "memory_type": params.type,
        "statuses": statuses,
    }
    if params.deleted or params.stale is not None:
        found = _scanned(request.workspace, request.auth, scope, params)
        memories, count = found[params.window], len(found)
    else:
        page = lookup.newest(
            request.workspace, request.auth, **scope, limit=params.limit, offset=params.offset
        )
        memories, count = page.memories, page.total
    return {
        "items": [outputs.preview(request.workspace, memory) for memory in memories],
        "count": count,
    }


def _scanned(
    workspace: Workspace, actor: Actor, scope: dict[str, Any], params: MemoryFilter
) -> list[Memory]:
    """Deletion and staleness are not in the catalog's groups, so each record is looked at."""
    admits = lookup.within(actor, **scope)
    found = [
        memory
        for memory in lookup.records(workspace, actor, params.project)
        if not (memory.merged_into or memory.head.erased)
        and memory.head.deleted == params.deleted
        and admits(Group.of(memory))
    ]
    if params.stale is not None:
        assessed = zip(found, workspace.assess(memory.head for memory in found), strict=True)
        found = [memory for memory, standing in assessed if params.stale == bool(standing.stale)]
    return sorted(found, key=lambda m: (m.head.date, m.head.time, m.id), reverse=True)


class OneMemory(BaseModel):
    deleted: bool = Field(False, description="Answer even if it is deleted.")


@routes.add("GET", "/memories/{fileName}", WholeMemory)
def get_memory(request: Request, name: FileName, params: Query[OneMemory]) -> dict[str, Any]:
    """Read one memory, whatever its status."""
    memory = lookup.get(request.workspace, request.auth, name)
    if memory.head.deleted and not params.deleted:
        raise NotFound(
            "The memory with that `fileName` is deleted. Add `?deleted=true` to read it, "
            "or POST to its `undelete`.",
            "fileName",
        )
    return shapes.whole(request.workspace, memory)


class RevisionList(Listing):
    items: list[Revision]


@routes.add("GET", "/memories/{fileName}/revisions", RevisionList)
def list_revisions(request: Request, name: FileName, params: Query[Paging]) -> dict[str, Any]:
    """List a memory's revisions, oldest first."""
    history = lookup.history(request.workspace, lookup.get(request.workspace, request.auth, name))
    return {"items": list(map(shapes.past, history[params.window])), "count": len(history)}


class Search(InProject):
    query: QueryText
    type: Type | Absent = None
    status: Status | Absent = Field(None, description="Default: proposed and approved.")
    limit: Hits = 5
    offset: Offset = 0


class HitList(BaseModel):
    items: list[Hit]
    count: int = Field(description=f"Hits in all. Counting stops at {HITS_COUNTED} past `offset`.")
    mode: str = Field(description="`hybrid`, `text`, `substring`, or `name` for a `fileName`.")
    notices: list[str] = Field(description="What fell back, and why.")


@routes.add("GET", "/search", HitList)
def search(request: Request, params: Query[Search]) -> dict[str, Any]:
    """Search by meaning and by words, best first.

    A query that is exactly a `fileName` finds that memory, whatever its status.
    """
    statuses = [validation.status(params.status)] if params.status else SERVED_STATUSES
    admits = lookup.within(
        request.auth, project=params.project, memory_type=params.type, statuses=statuses
    )
    most = params.offset + HITS_COUNTED
    found = find(request.workspace, request.auth, params.query, admits, most, params.project)
    page = found.hits[params.offset : params.offset + params.limit]
    items = [shapes.hit(request.workspace, hit) for hit in page]
    usage.record_search(
        request.workspace,
        request.auth,
        params.query,
        found,
        str(items),
        project=params.project,
        offset=params.offset,
    )
    return {
        "items": items,
        "count": len(found.hits),
        "mode": found.mode,
        "notices": [found.notice] if found.notice else [],
    }


class Recent(ProjectPage):
    type: Type | Absent = None


class Context(MemoryList):
    by_type: dict[str, int] = Field(alias="byType")


@routes.add("GET", "/context", Context)
def get_context(request: Request, params: Query[Recent]) -> dict[str, Any]:
    """List the newest memories that assistants are served, with counts by type."""
    page = lookup.newest(
        request.workspace,
        request.auth,
        project=params.project,
        memory_type=params.type,
        statuses=SERVED_STATUSES,
        limit=params.limit,
        offset=params.offset,
    )
    items = [outputs.preview(request.workspace, memory) for memory in page.memories]
    shown = [memory.id for memory in page.memories]
    usage.record(
        request.workspace, request.auth, "context", shown, str(items), project=params.project
    )
    return {"items": items, "count": page.total, "byType": page.counts}
