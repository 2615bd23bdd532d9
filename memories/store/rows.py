"""The store's format: what a row holds, and how our values become rows.

The table is a log. A write appends rows and changes none, so one commit is all or nothing and
any reader catches up by asking for the rows past the last one that it saw.
"""

import base64
import datetime as dt
import json
import sys
from collections.abc import Collection, Iterable
from dataclasses import MISSING, astuple, fields, replace
from typing import Any, NamedTuple

from memories.types import Actor, Anchor, File, Link, Memory, Revision

FORMAT_VERSION = 3
"""What is written. An older store is read as it is, and upgraded by its first write."""

MEMORY = "memory"
"""A memory's whole state after a change. The newest is current; the rest are its history."""
REVISION = "revision"
"""A revision kept in a memory's history without ever having been current here."""
INDEX = "index"
"""Terms and vectors of a text. Derived: `reindex` makes them again."""


class Row(NamedTuple):
    seq: int  # Given by the store. Grows with every row.
    kind: str
    memory_id: str
    title: str = ""
    content: str = ""
    details: str = ""  # JSON; for INDEX rows, the digest of the text and the recipe.
    terms: bytes = b""
    model: str = ""
    width: int = 0
    vectors: bytes = b""  # Little-endian float32, `width` numbers for each chunk.


class Cursor(NamedTuple):
    """How far a reader has got. Its count of rows reveals that rows were destroyed since."""

    store_id: str = ""
    seq: int = 0
    rows: int = 0

    def is_behind(self, other: "Cursor") -> bool:
        """Whether the other has seen later rows of the same store."""
        return self.store_id == other.store_id and self.seq < other.seq


class Changes(NamedTuple):
    cursor: Cursor
    reset: bool  # The rows are all there are: forget what was read before.
    rows: Iterable[Row]  # In no order.


class Stamp(NamedTuple):
    """Who wrote a row to this store. For an imported revision, not its author."""

    name: str
    door: str
    time: dt.datetime


_DEFAULTS = {field.name: field.default for field in fields(Revision)}
_LISTS = ("parents", "ancestors", "aliases", "applies_to", "requires_change", "use_when")
_REPEATED = ("action", "author", "origin", "project", "type", "status")


def _revision_to_json(revision: Revision) -> dict[str, Any]:
    data = {
        name: value
        for name, default in _DEFAULTS.items()
        if (value := getattr(revision, name)) != default or default is MISSING
    }
    data.update(time=revision.time.isoformat(), date=revision.date.isoformat())
    if revision.files:
        data["files"] = [astuple(anchor) for anchor in revision.files]
    return data


def _revision_from_json(data: dict[str, Any]) -> Revision:
    data["time"] = dt.datetime.fromisoformat(data["time"])
    data["date"] = dt.date.fromisoformat(data["date"])
    if "files" in data:
        data["files"] = tuple(Anchor(*anchor) for anchor in data["files"])
    for name in data.keys() & _LISTS:
        data[name] = tuple(data[name])
    for name in data.keys() & _REPEATED:
        data[name] = sys.intern(data[name])
    return Revision(**data)


def _json(details: dict[str, Any]) -> str:
    return json.dumps(details, separators=(",", ":"))


def _row(kind: str, memory_id: str, revision: Revision, details: dict[str, Any]) -> Row:
    data = _revision_to_json(revision)
    title, content = data.pop("title"), data.pop("content")
    return Row(0, kind, memory_id, title, content, _json({"revision": data, **details}))


def _revision(row: Row, details: dict[str, Any]) -> Revision:
    return _revision_from_json(details["revision"] | {"title": row.title, "content": row.content})


def from_memory(memory: Memory, actor: Actor, time: dt.datetime) -> Row:
    details = {
        "number": memory.number,
        "stamp": (actor.name, actor.door, time.isoformat()),
        "approved": memory.approved and _revision_to_json(memory.approved),
        "twins": memory.equivalent_heads,
        "rivals": [_revision_to_json(rival) for rival in memory.conflicting],
        "links": [astuple(link) for link in memory.links],
        "merged_into": memory.merged_into,
        "pin_changes": memory.pin_changes,
        "file": memory.file and astuple(memory.file),
    }
    return _row(MEMORY, memory.id, memory.head, {k: v for k, v in details.items() if v})


def from_revision(memory_id: str, revision: Revision) -> Row:
    return _row(REVISION, memory_id, revision, {})


def to_memory(row: Row) -> Memory:
    details = json.loads(row.details)
    memory = Memory(
        head=_revision(row, details),
        number=details["number"],
        approved=_optional_revision(details.get("approved")),
        equivalent_heads=tuple(details.get("twins", ())),
        conflicting=tuple(map(_revision_from_json, details.get("rivals", ()))),
        links=tuple(Link(*link) for link in details.get("links", ())),
        merged_into=details.get("merged_into", ""),
        pin_changes=details.get("pin_changes", 0),
        file=File(*details["file"]) if "file" in details else None,
    )
    default = (version for version in details.get("versions", ()) if not version["branch"])
    return next((_as_in(memory, version) for version in default), memory)


def has_file(row: Row) -> bool:
    return ',"file":[' in row.details


def branch_versions(row: Row) -> dict[str, Memory]:
    """What a row of format 2 holds for each unmerged branch. The default one is named ""."""
    if '"branch":' not in row.details:
        return {}
    details = json.loads(row.details)
    if not (details.get("branch") or details.get("versions")):
        return {}
    own = details | {
        "branch": details.get("branch", ""),
        "revision": details["revision"] | {"title": row.title, "content": row.content},
    }
    memory = to_memory(row)
    return {each["branch"]: _as_in(memory, each) for each in (own, *details.get("versions", ()))}


def _as_in(memory: Memory, version: dict[str, Any]) -> Memory:
    return replace(
        memory,
        head=_revision_from_json(version["revision"]),
        approved=_optional_revision(version.get("approved")),
        equivalent_heads=tuple(version.get("twins", ())),
    )


def _optional_revision(data: dict[str, Any] | None) -> Revision | None:
    return _revision_from_json(data) if data else None


def to_revision(row: Row) -> Revision:
    return _revision(row, json.loads(row.details))


def without(row: Row, memory_ids: Collection[str]) -> Row | None:
    """A row with no text of these memories, which it may hold as the other side of a conflict."""
    if not any(f'"memory_id":"{memory_id}"' in row.details for memory_id in memory_ids):
        return row
    details = json.loads(row.details)
    if details["revision"]["memory_id"] in memory_ids:
        return None
    details["rivals"] = [r for r in details.get("rivals", ()) if r["memory_id"] not in memory_ids]
    return row._replace(details=_json(details))


def to_stamp(row: Row) -> Stamp:
    name, door, time = json.loads(row.details)["stamp"]
    return Stamp(name, door, dt.datetime.fromisoformat(time))


def to_line(row: Row) -> str:
    """The row as one line of JSON, as backups and the spare copy hold it."""
    binary = {name: base64.b64encode(getattr(row, name)).decode() for name in ("terms", "vectors")}
    return json.dumps(row._asdict() | binary, ensure_ascii=False, separators=(",", ":"))


def from_line(line: str) -> Row:
    data = json.loads(line)
    for name in ("terms", "vectors"):
        data[name] = base64.b64decode(data[name], validate=True)
    return Row(**data)
