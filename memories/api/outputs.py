"""What answers carry: the shapes of `memories.representation`, for the OpenAPI document."""

import datetime as dt
from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field

from memories.api.problems import in_rest_terms
from memories.read import shapes
from memories.types import Memory

_PREVIEW_CHARACTERS = 300


class Listing(BaseModel):
    count: int = Field(description="How many there are in all, not only in this page.")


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


class MemoryPreview(MemorySummary):
    preview: str = Field(description="The start of the content; it ends in … if there is more.")


class ApprovedText(BaseModel):
    title: str
    content: str


class WholeMemory(MemorySummary):
    content: str
    aliases: list[str]
    approved: ApprovedText | None = Field(description="What an unreviewed edit replaces.")


class StoredMemory(WholeMemory):
    redacted: dict[str, int] = Field(description="Secrets that were taken out, counted by kind.")
    notices: list[str] = Field(description="What fell back, and why.")


def preview(memory: Memory) -> dict[str, Any]:
    content = memory.head.content
    start = content[:_PREVIEW_CHARACTERS] + "…" * (len(content) > _PREVIEW_CHARACTERS)
    return shapes.summary(memory) | {"preview": start}


def stored(memory: Memory, redacted: Iterable[str], notices: list[str]) -> dict[str, Any]:
    told = {"redacted": Counter(redacted), "notices": list(map(in_rest_terms, notices))}
    return shapes.whole(memory) | told
