"""The shapes that only REST answers have."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, Field, create_model

from memories.api.problems import in_rest_terms
from memories.read import shapes
from memories.read.shapes import MemorySummary, WholeMemory
from memories.runtime.workspace import Workspace
from memories.types import Memory

_PREVIEW_CHARACTERS = 300


class Listing(BaseModel):
    count: int = Field(description="How many there are in all, not only in this page.")


def list_of(item: Any) -> type[Listing]:
    return create_model(f"{item.__name__}List", __base__=Listing, items=list[item])


class MemoryPreview(MemorySummary):
    preview: str = Field(description="The start of the content; it ends in … if there is more.")


class StoredMemory(WholeMemory):
    redacted: dict[str, int] = Field(description="Secrets that were taken out, counted by kind.")
    notices: list[str] = Field(description="What fell back, and why.")


def preview(workspace: Workspace, memory: Memory) -> dict[str, Any]:
    content = memory.head.content
    start = content[:_PREVIEW_CHARACTERS] + ("…" if len(content) > _PREVIEW_CHARACTERS else "")
    return shapes.summary(workspace, memory, MemoryPreview, preview=start)


def stored(
    workspace: Workspace, memory: Memory, redacted: Iterable[str], notices: list[str]
) -> dict[str, Any]:
    told = {"redacted": Counter(redacted), "notices": list(map(in_rest_terms, notices))}
    return shapes.whole(workspace, memory) | told
