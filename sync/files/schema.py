"""A record as JSON. Every incoming field is checked, because an assistant may be shown it."""

import datetime as dt
import re
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, FailFast, Field, model_validator

from memories import limits
from memories.anchors import entries
from memories.rules import globs, names
from memories.types import APPROVED, CURATED_TYPES, PROPOSED, STATUSES, Anchor, Link, Revision
from sync.merge.records import Record

_ID = re.compile(r"[0-9a-f]{32}")
_NOT_IN_A_LINE = re.compile("[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ud800-\udfff]")
_NOT_IN_A_NAME = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_NOT_IN_TEXT = re.compile("[\x00\r\ud800-\udfff]")
_LOCAL_PATH = re.compile(r"(?:\A|[ :])(?:[/\\]|~[/\\])|(?:\A|[ :/\\])\.\.[/\\]")
_SOURCE_CHARACTERS = 2000
_GROWTH = 2  # Redaction can lengthen a text that was at its limit.
# Times outside these overflow when some platform converts them to local time.
_EARLIEST = dt.datetime(1970, 1, 3, tzinfo=dt.UTC)
_LATEST = dt.datetime(3000, 1, 1, tzinfo=dt.UTC)


def _must(holds: Callable[[Any], object], what: str) -> AfterValidator:
    def check(value: Any) -> Any:
        if not holds(value):
            raise ValueError(f"must be {what}")
        return value

    return AfterValidator(check)


def _line(most: int, refused: re.Pattern[str] = _NOT_IN_A_LINE) -> AfterValidator:
    return _must(
        lambda text: len(text) <= most and not refused.search(text),
        f"one line of at most {most:,} characters",
    )


def _time(text: str) -> dt.datetime:
    try:
        time = dt.datetime.fromisoformat(text)
        if time.tzinfo and _EARLIEST <= time <= _LATEST:
            return time.astimezone(dt.UTC)
    except (ValueError, OverflowError):
        pass
    raise ValueError("must be a time such as 2026-04-20T09:30:00+00:00")


def _date(text: str) -> dt.date:
    try:
        return dt.date.fromisoformat(text)
    except ValueError:
        raise ValueError("must be a date such as 2026-04-20") from None


def _is_content(lines: list[str]) -> bool:
    text = "\n".join(lines)
    return not _NOT_IN_TEXT.search(text) and len(text.encode()) <= limits.CONTENT_BYTES * _GROWTH


Id = Annotated[str, Field(pattern=f"^{_ID.pattern}$")]
Handle = Annotated[str, Field(pattern=f"^{names.HANDLE.pattern}$")]
Name = Annotated[str, _line(limits.NAME_CHARACTERS, _NOT_IN_A_NAME)]
Glob = Annotated[str, _must(globs.is_valid, "a glob inside the workspace")]
Phrase = Annotated[str, _line(limits.USE_WHEN_CHARACTERS * _GROWTH)]
Pattern = Annotated[str, _must(lambda text: _is_content([text]), "text")]  # It may be faulty.
Content = Annotated[list[str], FailFast(), _must(_is_content, "text of at most 1 MiB")]
Alias = Annotated[
    str,
    _line(limits.FILE_NAME_CHARACTERS * _GROWTH),
    _must(lambda name: name and not set(name) & set("/\\"), "a name, not a path"),
]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", hide_input_in_errors=True)


class _Anchor(Strict):
    path: str
    symbol: str = ""
    fingerprint: Annotated[str, Field(pattern=r"^[A-Za-z0-9:_-]{0,200}$")] = ""
    commit: Annotated[str, Field(pattern=r"^[0-9a-f]{0,64}$")] = ""

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        if not entries.is_valid(Anchor(self.path, self.symbol)):
            raise ValueError("must be a path inside the workspace")
        return self


class _Link(Strict):
    id: Id
    file_name: Handle = Field("", alias="fileName")


class _Revision(Strict):
    file_name: Handle = Field("", alias="fileName")
    type: Annotated[str, _must(CURATED_TYPES.__contains__, "a curated type")]
    title: Annotated[str, _line(limits.TITLE_CHARACTERS * _GROWTH)] = ""
    content: Content = Field(default_factory=list)
    topic_key: Annotated[str, _line(limits.TOPIC_KEY_CHARACTERS * _GROWTH)] = ""
    files: list[_Anchor] = Field(default_factory=list, max_length=limits.ANCHORS)
    applies_to: list[Glob] = Field(default_factory=list, max_length=limits.GLOBS)
    use_when: list[Phrase] = Field(default_factory=list, max_length=limits.USE_WHEN_PHRASES)
    forbid: Pattern = ""
    forbid_command: Pattern = ""
    requires_change: list[Glob] = Field(default_factory=list, max_length=limits.GLOBS)
    example: Pattern = ""
    writer: Name = ""
    status: Annotated[str, _must(STATUSES.__contains__, "a status")] = PROPOSED
    reviewer: Name = ""
    note: Annotated[
        str,
        Field(max_length=limits.NOTE_CHARACTERS * _GROWTH),
        _must(lambda note: not _NOT_IN_TEXT.search(note), "text"),
    ] = ""
    deleted: bool = False
    erased: bool = False
    action: Annotated[str, Field(pattern=r"^[a-z]{1,20}$")] = "erase"
    author: Name = "unknown"
    origin: Name = "sync"
    date: str = _EARLIEST.date().isoformat()
    time: str = _EARLIEST.isoformat()
    aliases: list[Alias] = Field(default_factory=list, fail_fast=True)
    supersedes: Id = ""
    source: Annotated[str, _line(_SOURCE_CHARACTERS)] = ""
    id: Id
    revision: Id
    parents: list[Id] = Field(default_factory=list, fail_fast=True)
    ancestors: list[Id] = Field(default_factory=list, fail_fast=True)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        written = (self.file_name, self.title.strip(), any(map(str.strip, self.content)))
        is_bare = self.deleted and not (self.file_name or self.title or self.content)
        if self.erased:
            if self.model_fields_set - _MARKER_FIELDS:
                raise ValueError("must hold only ids, being an erase marker")
        elif not (all(written) or is_bare):
            raise ValueError("must have a fileName, a title and content")
        return self

    def to_revision(self, project: str) -> Revision:
        given = {own: getattr(self, name) for name, own in _FIELDS.items()}
        given |= {name: tuple(value) for name, value in given.items() if isinstance(value, list)}
        given |= {
            "title": self.title.strip(),
            "content": "\n".join(self.content).strip(),
            "files": tuple(Anchor(**vars(anchor)) for anchor in self.files),
            "time": _time(self.time),
            "date": _date(self.date),
            "deleted": self.deleted or self.erased,
        }
        return Revision(project=project, **given)


# Only these are shared, so a new field of `Revision` is not by accident. Each has its name there.
_FIELDS = {name: name for name in _Revision.model_fields} | {"id": "memory_id", "revision": "id"}


class _Record(_Revision):
    links: list[_Link] = Field(default_factory=list, fail_fast=True)
    besides: list[Id] = Field(default_factory=list, fail_fast=True)
    reviewed: list[Id] = Field(default_factory=list, fail_fast=True)
    replaces_approved: bool = Field(False, alias="replacesApproved")
    approved: _Revision | None = None
    pin_changes: int = Field(0, alias="pinChanges", ge=0, le=2**53)


_MARKER_FIELDS = {"type", "erased", "id", "revision", "parents", "ancestors", "links"}


def from_json(data: object, project: str) -> Record:
    """Parse a record. Its ValueError quotes nothing from the record, which may hold a secret."""
    given = _Record.model_validate(data)
    revision = given.to_revision(project)
    approved = given.approved.to_revision(project) if given.approved else None
    is_edit = approved and (approved.status, revision.status) == (APPROVED, PROPOSED)
    if approved and (approved.deleted or not is_edit):
        raise ValueError("`approved` must be the text that a proposed edit replaces")
    return Record(
        revision,
        tuple(Link(link.id, link.file_name) for link in given.links),
        tuple(given.besides),
        tuple(given.reviewed),
        given.replaces_approved,
        approved,
        given.pin_changes,
    )


def to_json(record: Record) -> dict[str, Any]:
    links = sorted(record.links, key=lambda link: link.id)
    approved = record.approved and replace(record.approved, parents=(), ancestors=())
    data = _revision_to_json(record.revision) | {
        "links": [_filled({"id": link.id, "fileName": link.file_name}) for link in links],
        "besides": sorted(record.besides),
        "reviewed": sorted(record.reviewed),
        "replacesApproved": record.replaces_approved,
        "approved": approved and _filled(_revision_to_json(approved)),
        "pinChanges": record.pin_changes,
    }
    return _filled(data, _MARKER_FIELDS if record.revision.erased else None)


def _revision_to_json(revision: Revision) -> dict[str, Any]:
    data = {name: getattr(revision, own) for name, own in _FIELDS.items()}
    for name in ("writer", "reviewer", "author", "origin"):  # Git and clients supply any text.
        data[name] = _NOT_IN_A_NAME.sub(" ", data[name])[: limits.NAME_CHARACTERS]
    data |= {
        # The content is stored as a list of lines, which reads well in a diff.
        "content": revision.content.split("\n") if revision.content else [],
        "files": [_filled(asdict(anchor)) for anchor in revision.files if entries.is_valid(anchor)],
        "applies_to": [glob for glob in revision.applies_to if globs.is_valid(glob)],
        "date": revision.date.isoformat(),
        "time": min(max(revision.time, _EARLIEST), _LATEST).astimezone(dt.UTC).isoformat(),
        "supersedes": revision.supersedes if _ID.fullmatch(revision.supersedes) else "",
        "source": revision.source if _may_travel(revision.source) else "",
    }
    return {"fileName": data.pop("file_name"), **data}


def _filled(data: dict[str, Any], only: set[str] | None = None) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value and (only is None or key in only)}


def _may_travel(source: str) -> bool:
    odd = len(source) > _SOURCE_CHARACTERS or _NOT_IN_A_LINE.search(source)
    return not (odd or _LOCAL_PATH.search(source))
