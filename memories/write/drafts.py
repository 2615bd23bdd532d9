"""A memory as a caller gives it, and the checks that make it fit to store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from memories import limits
from memories.errors import InvalidInput
from memories.index.indexer import Text
from memories.redaction.redactor import Redactor
from memories.rules import guidance, patterns, validation
from memories.runtime.workspace import Workspace
from memories.types import DURABLE_TYPES, USER_PROJECT, Actor, Anchor, Revision
from memories.write import anchoring


@dataclass(frozen=True, kw_only=True)
class Draft:
    title: str
    content: str
    type: str
    project: str | None = None
    topic_key: str | None = None
    files: Sequence[str] | None = None  # None keeps an existing topic's anchors.
    supersedes: str | None = None
    # For each of these, None keeps what an existing topic has.
    applies_to: Sequence[str] | None = None
    use_when: Sequence[str] | None = None
    forbid: str | None = None
    forbid_command: str | None = None
    requires_change: Sequence[str] | None = None
    example: str | None = None


@dataclass(frozen=True, kw_only=True)
class Checked:
    """A draft that is valid and redacted, with its anchors' fingerprints."""

    title: str
    content: str
    type: str
    project: str
    topic_key: str
    files: tuple[Anchor, ...] | None
    supersedes: str
    source: str = ""
    guidance: dict[str, Any] = field(default_factory=dict)  # Only the fields that were given.

    @property
    def wording(self) -> dict[str, Any]:
        return {"title": self.title, "content": self.content, **self.guidance}

    @property
    def text(self) -> Text:
        return Text(self.title, self.content, tuple(anchor.entry for anchor in self.files or ()))


def checked_entries(entries: Sequence[str] | None, redactor: Redactor) -> list[str] | None:
    if entries is None:
        return None
    if len(entries) > limits.ANCHORS:
        raise InvalidInput(
            f"`files` has {len(entries)} entries; the limit is {limits.ANCHORS}. "
            "Keep those that the memory depends on.",
            "files",
        )
    return [redactor.text(validation.text(entry, "files")) for entry in entries]


def checked_guidance(given: dict[str, Any], redactor: Redactor) -> dict[str, Any]:
    clean = {
        name: redactor.text(value) if isinstance(value, str) else list(map(redactor.text, value))
        for name, value in guidance.checked(**given).items()
    }
    return guidance.checked(**clean)


def try_patterns(given: dict[str, Any], redactor: Redactor, before: Revision | None = None) -> None:
    """Refuse a new pattern that cannot run, or that misses its example."""
    old = {name: getattr(before, name, "") for name in (*patterns.FIELDS, "example")}
    now = old | guidance.checked(**{name: given.get(name) for name in old})
    if now["example"] != old["example"]:
        validation.line(now["example"], "example", limits.PATTERN_CHARACTERS)
    names = [name for name in patterns.FIELDS if now[name]]
    if not names or now == old:
        return
    # The example is tried as it was given, since that of a rule on secrets is redacted.
    found = {name: patterns.compiled(redactor.text(now[name]), name) for name in names}
    if not now["example"]:
        problem = f"`{names[0]}` needs `example`: one line that breaks the rule."
        raise InvalidInput(problem, "example")
    if not any(patterns.matches(found[name], now["example"], name) for name in names):
        raise InvalidInput(f"`{names[0]}` does not match `example`. Correct one of them.", names[0])


def _project(workspace: Workspace, project: str | None, actor: Actor, redactor: Redactor) -> str:
    if not project:
        return workspace.default_project(actor)
    name = validation.project(project)
    if redactor.text(project) != project:
        raise InvalidInput("`project` looks like a secret. Give the project's name.", "project")
    return name


def checked_title(title: str, redactor: Redactor) -> str:
    return validation.title(redactor.text(validation.title(title)))


def checked_content(content: str, redactor: Redactor) -> str:
    return validation.content(redactor.text(validation.content(content)))


def check(workspace: Workspace, draft: Draft, actor: Actor, redactor: Redactor) -> Checked:
    project = _project(workspace, draft.project, actor, redactor)
    entries = checked_entries(draft.files, redactor)
    if workspace.is_users_own:
        project = USER_PROJECT
        validation.one_of(draft.type, "type", DURABLE_TYPES)
    given = {name: getattr(draft, name) for name in guidance.FIELDS}
    return Checked(
        type=validation.memory_type(draft.type),
        project=project,
        title=checked_title(draft.title, redactor),
        content=checked_content(draft.content, redactor),
        topic_key=redactor.text(validation.topic_key(draft.topic_key or "")),
        files=None if entries is None else anchoring.captured(workspace, entries, actor, project),
        supersedes=draft.supersedes or "",
        guidance=checked_guidance(given, redactor),
    )
