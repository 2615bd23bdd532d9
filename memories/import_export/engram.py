"""Engram's observations, prompts and summaries as notes: the newest version of each."""

import datetime as dt
import hashlib
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from memories.errors import InvalidInput
from memories.import_export.engram_files import Batch, Record, parse_json, read_batches, record
from memories.import_export.notes import LeftOut, Note, Reading
from memories.markdown.dates import read_time
from memories.markdown.vocabulary import fold, read_flag, read_type
from memories.types import DEPRECATED, PROMPT, PROPOSED, SESSION_TYPES, SUMMARY

_NEVER = dt.datetime.min.replace(tzinfo=dt.UTC)


def read_engram(path: Path) -> Reading:
    """Notes in an export file or a `.engram` folder. A bad record blocks no other."""
    reading, history = Reading(), _History()
    for batch in read_batches(path, reading):
        for name, add in history.readers().items():
            for number, value in enumerate(batch.data.get(name, []), 1):
                label = f"{batch.label}: {name} #{number}"
                try:
                    add(record(value), batch, label)
                except InvalidInput as error:
                    reading.failed.append(LeftOut(label, str(error)))
    reading.notes = history.notes()
    return reading


class _History:
    """Keeps the newest version of each record, since chunks repeat records in any order."""

    def __init__(self) -> None:
        self._notes: dict[str, Note] = {}
        self._relations: dict[str, tuple[dt.datetime, str]] = {}  # The key that each one retires.
        self._births: Counter[tuple[str, str]] = Counter()

    def readers(self) -> dict[str, Callable[[Record, Batch, str], None]]:
        return {
            "observations": self._observation,
            "prompts": self._prompt,
            "sessions": self._session,
            "relations": self._relation,
            "prompttombstones": self._prompt,
            "mutations": self._mutation,
        }

    def notes(self) -> list[Note]:
        retired = {key: time for time, key in sorted(self._relations.values())}
        # A session often repeats the summary that was also saved as an observation.
        observed = {
            (note.project, note.content)
            for key, note in self._notes.items()
            if key.startswith("engram:observation:")
        }
        return [
            replace(note, status=DEPRECATED, changed=max(retired[key], note.changed or _NEVER))
            if key in retired
            else note
            for key, note in self._notes.items()
            if not (key.startswith("engram:session:") and (note.project, note.content) in observed)
        ]

    def _keep(self, note: Note) -> None:
        known = self._notes.get(note.key)
        if known and note.deleted and not note.changed:
            note = replace(note, changed=known.changed)
        if known and (note.changed or _NEVER) < (known.changed or _NEVER):
            return
        if known and known.deleted and note.changed == known.changed:
            return  # Times have whole seconds: a deletion wins a tie.
        self._notes[note.key] = replace(note, date=(known and known.date) or note.date)

    def _named(self, row: Record, batch: Batch) -> Record:
        """Give an old record a `sync_id`, since its `id` is only a row number on one machine."""
        if _text(row, "syncid"):
            return row
        facts = [_text(row, name) for name in ("project", "scope", "sessionid", "createdat")]
        birth = json.dumps([*facts, _text(row, "title") or _text(row, "content")])
        self._births[batch.label, birth] += 1  # Two in one file are two records, not two versions.
        name = hashlib.sha256(f"{birth}{self._births[batch.label, birth]}".encode())
        return row | {"syncid": name.hexdigest()[:24]}

    def _observation(self, row: Record, batch: Batch, label: str) -> None:
        stated = _text(row, "type")
        type_ = read_type(stated) or "general"
        # "global" notes span one person's projects, and an unknown scope is safest kept private.
        private = fold(_text(row, "scope")) not in ("", "project")
        topic = _text(row, "topickey")
        note = _note("observation", self._named(row, batch), batch, label)
        self._keep(
            replace(
                note,
                type=type_,
                personal=private or type_ in SESSION_TYPES,
                # Engram keeps each scope's topics apart; a private note must not revise the team's.
                topic_key=f"personal/{topic}" if private and topic else topic,
                status=DEPRECATED if _text(row, "supersededbysyncid") else PROPOSED,
                remark=f"Engram type: {stated}" if stated and fold(stated) != fold(type_) else "",
            )
        )

    def _prompt(self, row: Record, batch: Batch, label: str) -> None:
        self._keep(
            replace(
                _note("prompt", self._named(row, batch), batch, label), type=PROMPT, personal=True
            )
        )

    def _session(self, row: Record, batch: Batch, label: str) -> None:
        if summary := _text(row, "summary"):
            note: Record = {
                "syncid": _text(row, "id"),
                "title": f"Session summary: {_text(row, 'project') or batch.project}".strip(": "),
                "content": summary,
                "project": _text(row, "project"),
                "createdat": _text(row, "endedat") or _text(row, "startedat"),
            }
            note = self._named(note, batch)
            self._keep(replace(_note("session", note, batch, label), type=SUMMARY, personal=True))

    def _relation(self, row: Record, batch: Batch, label: str) -> None:
        holds = (
            fold(_text(row, "relation")) == "supersedes"
            and fold(_text(row, "judgmentstatus")) == "judged"
            and not (_text(row, "supersededat") or _text(row, "deletedat"))
        )
        name, time = _text(row, "syncid") or label, _changed(row) or _NEVER
        if time >= self._relations.get(name, (_NEVER, ""))[0]:
            target = f"engram:observation:{_text(row, 'targetid')}"
            self._relations[name] = (time, target if holds else "")

    def _mutation(self, row: Record, batch: Batch, label: str) -> None:
        payload = row.get("payload") or {}
        changed = record(parse_json(payload) if isinstance(payload, str) else payload)
        when = _text(row, "occurredat")
        changed = {"syncid": _text(row, "entitykey"), "project": _text(row, "project")} | changed
        changed.setdefault("updatedat", when)
        if fold(_text(row, "op")) == "delete" and not _text(changed, "deletedat"):
            changed |= {"deleted": "true", "deletedat": when}
        entity = fold(_text(row, "entity"))
        if entity in ("observation", "prompt", "session", "relation"):
            self.readers()[f"{entity}s"](changed, batch, label)


def _note(kind: str, row: Record, batch: Batch, label: str) -> Note:
    title, content = _text(row, "title"), _text(row, "content")
    flags = [read_flag(name, _text(row, name)) for name in ("deleted", "harddelete")]
    deleted = any(flags) or bool(_text(row, "deletedat"))
    if not (title or content or deleted):
        raise InvalidInput("It has neither title nor content. Correct or delete it in Engram.")
    created = read_time(_text(row, "createdat"))
    return Note(
        label=label,
        key=f"engram:{kind}:{_text(row, 'syncid')}",
        title=" ".join(title.splitlines()),
        content=content or title,
        project=_text(row, "project") or batch.project,
        date=created.date() if created else None,
        deleted=deleted,
        author=batch.author,
        changed=_changed(row),
        notices=batch.notices,
    )


def _text(row: Record, name: str) -> str:
    value = row.get(name, "")
    if isinstance(value, list | dict):
        raise InvalidInput(f"Its `{name}` is not text. Export it from Engram again.")
    return str(value).strip()


def _changed(row: Record) -> dt.datetime | None:
    times = (read_time(_text(row, name)) for name in ("createdat", "updatedat", "deletedat"))
    return max(filter(None, times), default=None)
