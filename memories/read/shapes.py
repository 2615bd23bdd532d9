"""Memories as JSON, for commands and REST. Fields are named as the tools' arguments are."""

import datetime as dt
from typing import Any

from pydantic import BaseModel, Field

from memories.read import search
from memories.read.lookup import Past
from memories.runtime.workspace import Workspace
from memories.types import Memory


class MemorySummary(BaseModel):
    id: str
    file_name: str = Field(alias="fileName")
    title: str
    type: str
    project: str
    topic_key: str
    date: dt.date
    changed_at: dt.datetime = Field(alias="changedAt")
    status: str
    revision: int
    author: str
    reviewer: str
    personal: bool
    deleted: bool
    files: list[str]
    stale: list[str] = Field(description="Why it may no longer hold in the server's checkout.")
    replaces_approved: bool = Field(alias="replacesApproved")
    in_conflict: bool = Field(alias="inConflict")


class ApprovedText(BaseModel):
    title: str
    content: str


class WholeMemory(MemorySummary):
    content: str
    aliases: list[str]
    approved: ApprovedText | None = Field(description="What an unreviewed edit replaces.")


class Hit(MemorySummary):
    score: float
    weak: bool = Field(description="Close to the threshold: it may not answer the query.")
    section: str = Field(description="The part that matched.")


class Revision(BaseModel):
    revision: int | None = Field(description="Null if it was never the current one here.")
    id: str
    parents: list[str]
    action: str
    author: str
    origin: str
    time: dt.datetime
    status: str
    reviewer: str
    note: str
    deleted: bool
    title: str
    content: str


def summary(
    workspace: Workspace, memory: Memory, shape: type[MemorySummary] = MemorySummary, **more: Any
) -> dict[str, Any]:
    return _filled(
        shape,
        memory.head,
        id=memory.id,
        changed_at=memory.head.time,
        revision=memory.number,
        files=[anchor.entry for anchor in memory.head.files],
        stale=[stale.reason for stale in workspace.staleness(memory)],
        replaces_approved=memory.approved is not None,
        in_conflict=bool(memory.conflicting),
        **more,
    )


def whole(workspace: Workspace, memory: Memory) -> dict[str, Any]:
    aliases = [*memory.head.aliases, *(link.file_name for link in memory.links)]
    approved = memory.approved and _filled(ApprovedText, memory.approved)
    return summary(workspace, memory, WholeMemory, aliases=aliases, approved=approved)


def hit(workspace: Workspace, found: search.Hit) -> dict[str, Any]:
    score = round(found.score, 4)
    return summary(
        workspace, found.memory, Hit, score=score, weak=found.weak, section=found.section
    )


def past(entry: Past) -> dict[str, Any]:
    revision = entry.revision
    return _filled(Revision, revision, revision=entry.number, parents=list(revision.parents))


def _filled(shape: type[BaseModel], source: object, **given: Any) -> dict[str, Any]:
    """The shape's fields as JSON values: those given, and the source's for the rest."""
    data = {}
    for name, field in shape.model_fields.items():
        value = given[name] if name in given else getattr(source, name)
        data[field.alias or name] = value.isoformat() if isinstance(value, dt.date) else value
    return data
