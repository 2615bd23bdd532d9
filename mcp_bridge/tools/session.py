"""The tools that open and close a working session."""

from collections.abc import Collection
from dataclasses import replace

from pydantic import Field

from mcp_bridge.answers import writes
from mcp_bridge.answers.briefing import compose, preamble
from mcp_bridge.answers.quoting import joined
from mcp_bridge.hooks.conversations import take_briefed_marks
from mcp_bridge.tools.base import Arguments, ProjectFilter, ProjectOfWrite, choice, tool
from memories import limits
from memories.read import usage
from memories.read.briefing import DEFAULT_LIMIT, Asked
from memories.runtime.workspace import View
from memories.serving import request
from memories.types import DURABLE_TYPES, Actor
from memories.write import sessions
from memories.write.drafts import Draft

_SECTIONS = (
    "Markdown with the headings ## Goal, ## Discoveries, ## Accomplished, ## Next Steps and "
    "## Relevant Files (## Instructions is optional; Spanish headings pass)."
)

_LEFT_OUT = "What the start hook gave is left out. If you do not have it, call this again."


class Summary(Arguments):
    content: str = Field(description=_SECTIONS)
    project: ProjectOfWrite = None


@tool("mem_session_summary", "Save a session summary", idempotent=False)
def save_summary(view: View, actor: Actor, given: Summary) -> str:
    """Save a session summary (handoff) to memory, for the next session to resume."""
    done = sessions.save_summary(view.own, actor, given.content, given.project)
    return writes.receipt(view, done)


class Prompt(Arguments):
    content: str = Field(description="The user's request, word for word; 10 characters or more.")
    project: ProjectOfWrite = None


@tool("mem_save_prompt", "Save a prompt", idempotent=False)
def save_prompt(view: View, actor: Actor, given: Prompt) -> str:
    """Save a significant user prompt to memory. It is personal, and never shared."""
    return writes.receipt(view, sessions.save_prompt(view.own, actor, given.content, given.project))


class Bootstrap(Arguments):
    query: str | None = Field(None, description="What this session is about.")
    project: ProjectFilter = None
    limit: int = Field(DEFAULT_LIMIT, description=f"Memories a section. Default {DEFAULT_LIMIT}.")


def briefing(view: View, actor: Actor, asked: Asked, given: Collection[str] = ()) -> str:
    """`given` holds the marks of what hooks have already put in the conversation."""
    view, left_out = request.resolve(view.own, actor)
    told = preamble(left_out, capture=view.config.settings.hooks.capture)
    composed = compose(view, actor, asked, given, told, limits.ANSWER_BYTES)
    usage.record(view, actor, "briefing", composed.recalled, composed.text, project=asked.project)
    return composed.text


@tool("mem_bootstrap", "Start a session", read_only=True)
def start(view: View, actor: Actor, given: Bootstrap) -> str:
    """Load the team's memory briefing at the start of a session, or to resume a task: goal,
    next steps, pinned rules, titles of conventions and decisions, and the query's hits."""
    local = not (actor.remote or actor.owner)
    marks = take_briefed_marks(view.config, actor.door) if local else ()
    text = briefing(view, actor, Asked(**given.model_dump()), marks)
    return joined(text, _LEFT_OUT if marks else "")


class Durable(Arguments):
    title: str
    content: str
    type: str = choice(DURABLE_TYPES, "Kind of knowledge.")
    topic_key: str | None = None
    files: list[str] | None = None
    applies_to: list[str] | None = None
    use_when: list[str] | None = None


class Checkpoint(Arguments):
    project: ProjectOfWrite = None
    prompt: str | None = Field(None, description="The user's request, word for word.")
    summary: str | None = Field(None, description=_SECTIONS)
    save_prompt: bool = Field(True, alias="savePrompt", description="Default true.")
    save_summary: bool = Field(True, alias="saveSummary", description="Default true.")
    durable: list[Durable] | None = Field(
        None,
        alias="durableMemories",
        description="Knowledge that outlives the session, as in a save; up to 25.",
    )


@tool("mem_checkpoint", "Checkpoint a session")
def checkpoint(view: View, actor: Actor, given: Checkpoint) -> str:
    """Checkpoint a session to memory, last or before compaction. Saves the summary, the
    prompt and durable memories together: all or nothing, and safe to repeat."""
    done = sessions.checkpoint(
        view.own,
        actor,
        project=given.project,
        summary=given.summary if given.save_summary else None,
        prompt=given.prompt if given.save_prompt else None,
        durable=[Draft(**item.model_dump()) for item in given.durable or ()],
    )
    from sync.reports import sharing  # Building its file formats would delay `tools/list`.

    waiting = sharing.notices(view.own, actor, given.project)
    return writes.receipt(view, replace(done, notices=[*done.notices, *waiting]))
