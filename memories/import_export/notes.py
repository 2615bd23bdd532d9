"""What the readers hand to the importer, whatever the format."""

import datetime as dt
from dataclasses import dataclass, field
from typing import Any

from memories.types import PROPOSED


@dataclass(frozen=True, slots=True, kw_only=True)
class Note:
    """One memory as a source states it. An empty field is one that the source does not state."""

    label: str  # The name that reports give it.
    key: str  # Its identity within the project, the same on every machine.
    title: str
    content: str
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


@dataclass(frozen=True, slots=True)
class LeftOut:
    """A file or record that gave no note, and why."""

    source: str
    reason: str


@dataclass(slots=True)
class Reading:
    """All that was found in the sources of one import."""

    notes: list[Note] = field(default_factory=list)
    ignored: list[LeftOut] = field(default_factory=list)  # Templates, indexes and the like.
    failed: list[LeftOut] = field(default_factory=list)
