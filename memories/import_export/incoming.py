"""A note made ready for the store: valid, redacted, and with the id that any teammate derives."""

import datetime as dt
import hashlib
import json
import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from memories import limits
from memories.import_export.notes import Note
from memories.redaction.redactor import Redactor
from memories.rules import names, validation
from memories.runtime.workspace import Workspace
from memories.types import PROMPT, TYPES, Actor, Revision
from memories.write import save

DELETED = "deleted"
HANDLE = re.compile(r"[a-z0-9][a-z0-9-]{0,99}\.md")
_NAME_CHARACTERS = 300


class Source(NamedTuple):
    """What an import read. Revisions keep it, and hand it on to their successors."""

    key: str = ""
    digest: str = ""  # Of all that the note stated, or DELETED.
    status: str = ""
    changed: str = ""  # ISO 8601 in UTC, so that text order is time order.

    @classmethod
    def of(cls, revision: Revision) -> "Source":
        parts = revision.source.split(" ", 3)
        if len(parts) < 4:
            return cls()
        digest, status, changed, key = parts
        return cls(key, digest, status, changed)

    @property
    def text(self) -> str:
        return f"{self.digest} {self.status} {self.changed} {self.key}"


@dataclass(frozen=True, slots=True)
class Incoming:
    note: Note
    draft: save.Checked
    id: str
    source: Source
    redacted: tuple[str, ...] = ()

    @property
    def ids_under_other_types(self) -> list[str]:
        """A memory never changes its type, so a source that does starts another memory."""
        others = [name for name in TYPES if name != self.draft.type]
        return [digest(self.draft.project, self.source.key, name) for name in others]


def digest(*parts: object) -> str:
    """Shaped like any other id. Changing this recipe would duplicate every imported memory."""
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:32]


def check(workspace: Workspace, note: Note, actor: Actor, redactor: Redactor) -> Incoming:
    """Raises InvalidInput for a note that cannot be stored."""
    before = len(redactor.kinds)
    draft = save.check(workspace, _draft(note, redactor), actor, redactor)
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


def copied(note: Note, project: str) -> Note:
    """A copy, with no claim to the id and handle of the memory that it was exported from."""
    key = f"copy:{note.id}" if note.id else note.key
    return replace(note, project=project, key=key, id="", file_name="", supersedes="")


def _draft(note: Note, redactor: Redactor) -> save.Draft:
    if note.deleted:  # Only its key matters, and the source may have kept nothing else.
        return save.Draft(title=DELETED, content=DELETED, type=note.type, project=note.project)
    content = redactor.text(validation.content(note.content))
    return save.Draft(
        title=note.title or _title_from(content, note.type, note.date),
        content=content,
        type=note.type,
        project=note.project,
        topic_key=note.topic_key,
        files=note.files,
        applies_to=note.applies_to,
        **note.guidance,
    )


def _title_from(redacted: str, memory_type: str, date: dt.date | None) -> str:
    preview = names.preview(redacted)
    return f"Prompt: {preview} ({date or 'undated'})" if memory_type == PROMPT else preview


def _with_valid_names(note: Note, redactor: Redactor) -> Note:
    def line(field: str) -> str:
        return redactor.text(validation.line(getattr(note, field), field, _NAME_CHARACTERS))

    aliases = (
        redactor.text(validation.line(alias, "aliases", limits.FILE_NAME_CHARACTERS))
        for alias in (note.file_name, *note.aliases)
        if alias and not set(alias) & set("/\\")  # No tool would take it as a `fileName`.
    )
    return replace(
        note,
        file_name=note.file_name if HANDLE.fullmatch(note.file_name) else "",
        aliases=tuple(dict.fromkeys(aliases)),
        author=line("author"),
        reviewer=line("reviewer"),
        branch=line("branch"),
        owner=line("owner"),
        supersedes=line("supersedes"),
        remark=validation.note(note.remark),
    )
