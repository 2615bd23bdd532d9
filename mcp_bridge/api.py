"""The REST route for the briefing. It is here because it also gives the assistants' own text."""

from typing import Any

from ninja import Query
from pydantic import BaseModel, Field

from mcp_bridge.answers.briefing import render
from memories.api import outputs
from memories.api.access import Request
from memories.api.inputs import Absent, Hits, InProject
from memories.api.outputs import MemoryPreview
from memories.api.routing import Routes
from memories.read import briefing, usage

routes = Routes("read")


class Bootstrap(InProject):
    query: str | Absent = Field(None, description="What the session is about.")
    limit: Hits = briefing.DEFAULT_LIMIT


class Briefing(BaseModel):
    summary: MemoryPreview | None = Field(description="The caller's last session.")
    goal: str
    next_steps: str = Field(alias="nextSteps")
    relevant_files: str = Field(alias="relevantFiles", description="As the summary lists them.")
    decisions: list[MemoryPreview]
    hits: list[MemoryPreview]
    notices: list[str] = Field(description="What fell back, and why.")
    markdown: str = Field(description="All of it, as `mem_bootstrap` answers.")


@routes.add("GET", "/bootstrap", Briefing)
def get_bootstrap(request: Request, params: Query[Bootstrap]) -> dict[str, Any]:
    """Get the briefing that starts a session."""
    found = briefing.bootstrap(request.workspace, request.auth, **params.model_dump())
    markdown = render(request.workspace, found)
    given = filter(None, (found.summary, *found.decisions, *found.hits))
    shown = [memory.id for memory in given if memory.id not in found.weak]
    usage.record(
        request.workspace, request.auth, "briefing", shown, markdown, project=params.project
    )
    return {
        "summary": found.summary and outputs.preview(request.workspace, found.summary),
        "goal": found.goal,
        "nextSteps": found.next_steps,
        "relevantFiles": found.files,
        "decisions": [outputs.preview(request.workspace, m) for m in found.decisions],
        "hits": [outputs.preview(request.workspace, m) for m in found.hits],
        "notices": [found.notice] if found.notice else [],
        "markdown": markdown,
    }
