"""A memory as a caller gives it, and the checks that make it fit to store."""

from collections.abc import Sequence
from dataclasses import dataclass

from memories import limits, runtime
from memories.errors import InvalidInput
from memories.index.indexer import Text
from memories.rules import validation
from memories.types import Actor, Anchor
from memories.write import anchoring
from memories.write.transaction import Redactor


@dataclass(frozen=True, kw_only=True)
class Draft:
    title: str
    content: str
    type: str
    project: str | None = None
    topic_key: str | None = None
    files: Sequence[str] | None = None  # None keeps an existing topic's anchors.
    supersedes: str | None = None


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

    @property
    def text(self) -> Text:
        return Text(self.title, self.content, tuple(anchor.entry for anchor in self.files or ()))


def default_project(actor: Actor) -> str:
    """The workspace's project, unless the actor has its own or is bound to just one."""
    if actor.project:
        return actor.project
    if actor.projects is not None and len(actor.projects) == 1:
        return next(iter(actor.projects))
    return runtime.current().config.project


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


def _project(project: str | None, actor: Actor, redactor: Redactor) -> str:
    if not project:
        return default_project(actor)
    name = validation.project(project)
    if redactor.text(project) != project:
        raise InvalidInput("`project` looks like a secret. Give the project's name.", "project")
    return name


def checked_title(title: str, redactor: Redactor) -> str:
    return validation.title(redactor.text(validation.title(title)))


def checked_content(content: str, redactor: Redactor) -> str:
    return validation.content(redactor.text(validation.content(content)))


def check(draft: Draft, actor: Actor, redactor: Redactor) -> Checked:
    project = _project(draft.project, actor, redactor)
    entries = checked_entries(draft.files, redactor)
    return Checked(
        type=validation.memory_type(draft.type),
        project=project,
        title=checked_title(draft.title, redactor),
        content=checked_content(draft.content, redactor),
        topic_key=redactor.text(validation.topic_key(draft.topic_key or "")),
        files=None if entries is None else anchoring.captured(entries, actor, project),
        supersedes=draft.supersedes or "",
    )
