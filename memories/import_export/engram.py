"""Engram's export, or its `.engram` folder, as notes: the newest version of each record."""

import datetime as dt
import gzip
import hashlib
import io
import json
import zlib
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from memories.errors import InvalidInput
from memories.files import TOO_LARGE, decode, read_bytes
from memories.import_export.notes import Note
from memories.import_export.runs import Reading
from memories.limits import IMPORT_FILE_BYTES
from memories.markdown.dates import read_time
from memories.markdown.vocabulary import fold, key_of, read_flag, read_type
from memories.types import DEPRECATED, PROMPT, PROPOSED, SESSION_TYPES, SUMMARY

_LISTS = ("observations", "prompts", "sessions", "relations", "prompttombstones", "mutations")
_EXPORT_VERSIONS = ("0.1", "0.2")
_NEVER = dt.datetime.min.replace(tzinfo=dt.UTC)
_AGAIN = "Export it from Engram again."


class _Record(dict[str, Any]):
    """A JSON object, with its keys as `key_of` spells them and its nulls left out."""

    def __init__(self, value: Any) -> None:
        if not isinstance(value, dict):
            raise InvalidInput(f"It is not a JSON object. {_AGAIN}")
        super().__init__((key_of(key), item) for key, item in value.items() if item is not None)

    def text(self, name: str) -> str:
        if isinstance(value := self.get(name, ""), list | dict):
            raise InvalidInput(f"Its `{name}` is not text. {_AGAIN}")
        return str(value).strip()

    @property
    def changed(self) -> dt.datetime | None:
        times = (read_time(self.text(name)) for name in ("createdat", "updatedat", "deletedat"))
        return max(filter(None, times), default=None)


def read_engram(path: Path) -> Reading[Note]:
    history = _History()
    path = path / ".engram" if (path / ".engram").is_dir() else path
    if path.is_dir():
        history.read_folder(path)
    else:
        history.read_file(path)
    history.notes = history.newest()
    return history


class _History(Reading[Note]):
    """Keeps the newest version of each record, since chunks repeat records in any order."""

    def __init__(self) -> None:
        super().__init__()
        self._notes: dict[str, Note] = {}
        self._relations: dict[str, tuple[dt.datetime, str]] = {}  # The key that each one retires.
        self._births: Counter[str] = Counter()

    def read_folder(self, folder: Path) -> None:
        manifest = folder / "manifest.json"
        chunks = {file.name.partition(".")[0]: file for file in sorted(folder.glob("chunks/*.gz"))}
        if not chunks and not manifest.exists():
            reason = "It has no chunks/ folder. Name a `.engram` folder, or Engram's export file."
            self.fail(folder.as_posix(), reason)
        project = str(self._optional(folder / "config.json").get("projectname", ""))
        listed = self._optional(manifest).get("chunks")
        entries = listed if isinstance(listed, list) else []
        records = (_Record(entry) for entry in entries if isinstance(entry, dict))
        authors = {str(each.get("id", "")): str(each.get("createdby", "")) for each in records}
        for name in authors | chunks:  # A merge can drop a chunk from the manifest.
            if name in chunks:
                self.read_file(chunks[name], authors.get(name, ""), project)
            else:
                reason = f"It lists the chunk {name!r}, which is missing. Restore it from git."
                self.fail(manifest.as_posix(), reason)

    def _optional(self, file: Path) -> dict[str, Any]:
        with self.attempt(file.as_posix()):
            return _load(file)[0] if file.exists() else {}
        return {}

    def read_file(self, file: Path, author: str = "", project: str = "") -> None:
        """An export or a chunk. `project` is for the records that name none."""
        self._births.clear()
        with self.attempt(file.as_posix()):
            data, notices = _load(file)
            _check_shape(data)
            for name in _LISTS:
                for number, value in enumerate(data.get(name, []), 1):
                    label = f"{file.as_posix()}: {name} #{number}"
                    blank = Note(label=label, project=project, author=author, notices=notices)
                    with self.attempt(label):
                        self._add(name, _Record(value), blank)

    def newest(self) -> list[Note]:
        notes = self._notes
        for time, key in sorted(self._relations.values()):
            if key in notes:
                changed = max(time, notes[key].changed or _NEVER)
                notes[key] = replace(notes[key], status=DEPRECATED, changed=changed)
        # A session often repeats the summary that was also saved as an observation.
        said = {key: (note.project, note.content) for key, note in notes.items()}
        observed = {said[key] for key in notes if key.startswith("engram:observation:")}
        repeats = {k for k in notes if k.startswith("engram:session:") and said[k] in observed}
        return [note for key, note in notes.items() if key not in repeats]

    def _add(self, list_name: str, row: _Record, blank: Note) -> None:
        if list_name == "mutations":
            list_name, row = f"{fold(row.text('entity'))}s", _mutated(row)
        if list_name == "observations":
            self._keep(_observation(row, self._note("observation", row, blank)))
        elif list_name in ("prompts", "prompttombstones"):
            self._keep(replace(self._note("prompt", row, blank), type=PROMPT, personal=True))
        elif list_name == "sessions" and row.text("summary"):
            note = self._note("session", _summary(row, blank.project), blank)
            self._keep(replace(note, type=SUMMARY, personal=True))
        elif list_name == "relations":
            self._relate(row.text("syncid") or blank.label, row)

    def _note(self, kind: str, row: _Record, blank: Note) -> Note:
        name = row.text("syncid") or self._name(row)
        title, content = row.text("title"), row.text("content")
        flags = [read_flag(flag, row.text(flag)) for flag in ("deleted", "harddelete")]
        deleted = any(flags) or bool(row.text("deletedat"))
        if not (title or content or deleted):
            raise InvalidInput("It has neither title nor content. Correct or delete it in Engram.")
        created = read_time(row.text("createdat"))
        return replace(
            blank,
            key=f"engram:{kind}:{name}",
            title=" ".join(title.splitlines()),
            content=content or title,
            project=row.text("project") or blank.project,
            date=created.date() if created else None,
            deleted=deleted,
            changed=row.changed,
        )

    def _name(self, row: _Record) -> str:
        """A `sync_id` for an old record, since its `id` is only a row number on one machine."""
        facts = [row.text(name) for name in ("project", "scope", "sessionid", "createdat")]
        birth = json.dumps([*facts, row.text("title") or row.text("content")])
        self._births[birth] += 1  # Two in one file are two records, not two versions.
        return hashlib.sha256(f"{birth}{self._births[birth]}".encode()).hexdigest()[:24]

    def _keep(self, note: Note) -> None:
        if known := self._notes.get(note.key):
            changed = note.changed or (known.changed if note.deleted else None)
            loses_a_tie = known.deleted and changed == known.changed  # Times have whole seconds.
            if loses_a_tie or (changed or _NEVER) < (known.changed or _NEVER):
                return
            note = replace(note, changed=changed, date=known.date or note.date)
        self._notes[note.key] = note

    def _relate(self, name: str, row: _Record) -> None:
        said = fold(row.text("relation")), fold(row.text("judgmentstatus"))
        is_withdrawn = row.text("supersededat") or row.text("deletedat")
        holds, time = said == ("supersedes", "judged") and not is_withdrawn, row.changed or _NEVER
        if time >= self._relations.get(name, (_NEVER, ""))[0]:
            retired = f"engram:observation:{row.text('targetid')}" if holds else ""
            self._relations[name] = time, retired


def _observation(row: _Record, note: Note) -> Note:
    stated, topic = row.text("type"), row.text("topickey")
    type_ = read_type(stated) or "general"
    # "global" notes span one person's projects, and an unknown scope is safest kept private.
    private = fold(row.text("scope")) not in ("", "project")
    return replace(
        note,
        type=type_,
        personal=private or type_ in SESSION_TYPES,
        # Engram keeps each scope's topics apart; a private note must not revise the team's.
        topic_key=f"personal/{topic}" if private and topic else topic,
        status=DEPRECATED if row.text("supersededbysyncid") else PROPOSED,
        remark=f"Engram type: {stated}" if stated and fold(stated) != fold(type_) else "",
    )


def _summary(session: _Record, project: str) -> _Record:
    summary = {
        "syncid": session.text("id"),
        "title": f"Session summary: {session.text('project') or project}".strip(": "),
        "content": session.text("summary"),
        "project": session.text("project"),
        "createdat": session.text("endedat") or session.text("startedat"),
    }
    return _Record(summary)


def _mutated(mutation: _Record) -> _Record:
    """The record as a mutation leaves it."""
    payload, when = mutation.get("payload") or {}, mutation.text("occurredat")
    row = _Record(_parsed(payload) if isinstance(payload, str) else payload)
    row.setdefault("syncid", mutation.text("entitykey"))
    row.setdefault("project", mutation.text("project"))
    row.setdefault("updatedat", when)
    if fold(mutation.text("op")) == "delete" and not row.text("deletedat"):
        row.update(deleted="true", deletedat=when)
    return row


def _check_shape(data: _Record) -> None:
    version = str(data.get("version", _EXPORT_VERSIONS[0])).strip()
    if ".".join(version.split(".")[:2]) not in _EXPORT_VERSIONS:
        raise InvalidInput(
            f"Its version is {version!r}; Engram exports 0.1 and 0.2 can be read. For a `.engram` "
            "folder, name the folder; for a newer export, upgrade AI Memory."
        )
    if not any(name in data for name in (*_LISTS, "exportedat")):
        raise InvalidInput("It has no `observations`. Name a file that `engram export` wrote.")
    for name in _LISTS:
        if not isinstance(data.get(name, []), list):
            raise InvalidInput(f"Its `{name}` is not a list. {_AGAIN}")


def _load(file: Path) -> tuple[_Record, tuple[str, ...]]:
    data = read_bytes(file)
    text, notices = decode(_unpacked(data) if data.startswith(b"\x1f\x8b") else data)
    return _Record(_parsed(text)), notices


def _parsed(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise InvalidInput(f"It is not valid JSON at {where}: {error.msg}. {_AGAIN}") from None
    except (RecursionError, ValueError):
        raise InvalidInput(f"It is not Engram's JSON. {_AGAIN}") from None


def _unpacked(data: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            # The unpacked size is checked first, so that a small file cannot fill the memory.
            if packed.seek(IMPORT_FILE_BYTES + 1) > IMPORT_FILE_BYTES:
                raise InvalidInput(TOO_LARGE)
            packed.seek(0)
            return packed.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"It is damaged ({error}). Restore it from git.") from None
