"""A note as any reader finds it, and then made ready for the store: valid, redacted, with an id."""

import datetime as dt
import hashlib
import json
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from memories import limits
from memories.import_export.runs import Run
from memories.redaction.redactor import Redactor
from memories.rules import names, validation
from memories.types import PROMPT, PROPOSED, Revision
from memories.write import drafts

DELETED = "deleted"
NAMES = ("author", "reviewer", "branch", "owner", "supersedes")


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """One memory as a source states it. An empty field is one that the source does not state."""

    label: str  # The name that reports give it.
    key: str = ""  # Its identity within the project, the same on every machine.
    title: str = ""
    content: str = ""
    type: str = "general"
    project: str = ""
    date: dt.date | None = None
    status: str = PROPOSED
    topic_key: str = ""
    files: tuple[str, ...] = ()
    applies_to: tuple[str, ...] = ()
    guidance: dict[str, Any] = field(default_factory=dict)  # `use_when` and the checks.
    pinned: bool | None = None
    aliases: tuple[str, ...] = ()
    personal: bool = False
    deleted: bool = False
    author: str = ""
    reviewer: str = ""
    branch: str = ""
    remark: str = ""  # Kept as the revision's note.
    changed: dt.datetime | None = None  # This version's time, if the source keeps versions.

    # Only our own form carries these.
    id: str = ""
    file_name: str = ""
    supersedes: str = ""
    owner: str = ""

    notices: tuple[str, ...] = ()  # What was assumed while reading it.


class Source(NamedTuple):
    """What an import read. Revisions keep it, and hand it on to their successors."""

    key: str = ""
    digest: str = ""  # Of all that the note stated, or DELETED.
    status: str = ""
    changed: str = ""  # ISO 8601 in UTC, so that text order is time order.

    @classmethod
    def of(cls, revision: Revision) -> "Source":
        parts = revision.source.split(" ", 3)
        return cls(parts[3], *parts[:3]) if len(parts) == 4 else cls()

    @property
    def path(self) -> str:
        """Of the file in the workspace, if the source is one."""
        return self.key.removeprefix("file:") if self.key.startswith("file:") else ""

    @property
    def text(self) -> str:
        return f"{self.digest} {self.status} {self.changed} {self.key}"


class Incoming(NamedTuple):
    note: Note
    draft: drafts.Checked
    id: str  # Any teammate derives the same one.
    source: Source
    redacted: tuple[str, ...]


def digest(*parts: object) -> str:
    """Shaped like any other id. Changing this recipe would duplicate every imported memory."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def checked(run: Run, note: Note) -> Incoming:
    """Raises InvalidInput for a note that cannot be stored."""
    redactor, before = run.redactor, len(run.redactor.kinds)
    draft = drafts.check(run.workspace, _draft(note, redactor), run.actor, redactor)
    note = _with_valid_names(note, redactor)
    stated = digest(
        *(draft.type, draft.title, draft.content, draft.topic_key, draft.text.paths),
        *(note.status, note.date, note.personal, note.supersedes),
        # These count only when stated, so that the digests of earlier imports still hold.
        *draft.guidance.get("applies_to", ()),
        *(() if note.pinned is None else (note.pinned,)),
        *((name, draft.guidance.get(name)) for name in sorted(note.guidance)),
    )
    changed = note.changed.isoformat(timespec="microseconds") if note.changed else ""
    key = f"id:{note.id}" if note.id else validation.text(note.key, "source")
    source = Source(key, DELETED if note.deleted else stated, note.status, changed)
    memory_id = note.id or digest(draft.project, key, draft.type)
    return Incoming(note, draft, memory_id, source, tuple(redactor.kinds[before:]))


def _draft(note: Note, redactor: Redactor) -> drafts.Draft:
    if note.deleted:  # Only its key matters, and the source may have kept nothing else.
        return drafts.Draft(title=DELETED, content=DELETED, type=note.type, project=note.project)
    content = redactor.text(validation.content(note.content))
    title = names.preview(content)
    if note.type == PROMPT:
        title = f"Prompt: {title} ({note.date or 'undated'})"
    return drafts.Draft(
        title=note.title or title,
        content=content,
        type=note.type,
        project=note.project,
        topic_key=note.topic_key,
        files=note.files,
        applies_to=note.applies_to,
        **note.guidance,
    )


def _with_valid_names(note: Note, redactor: Redactor) -> Note:
    lines: dict[str, Any] = {
        name: redactor.text(validation.line(getattr(note, name), name, limits.NAME_CHARACTERS))
        for name in NAMES
    }
    aliases = (
        redactor.text(validation.line(alias, "aliases", limits.FILE_NAME_CHARACTERS))
        for alias in (note.file_name, *note.aliases)
        if alias and not set(alias) & set("/\\")  # No tool would take it as a `fileName`.
    )
    return replace(
        note,
        file_name=note.file_name if names.HANDLE.fullmatch(note.file_name) else "",
        aliases=tuple(dict.fromkeys(aliases)),
        remark=validation.note(note.remark),
        **lines,
    )
