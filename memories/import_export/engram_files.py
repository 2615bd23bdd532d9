"""Engram's files: an export, or the chunks of a `.engram` folder, as JSON objects."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memories.errors import InvalidInput
from memories.files import TOO_LARGE, decode, read_bytes
from memories.import_export.notes import LeftOut, Reading
from memories.limits import IMPORT_FILE_BYTES
from memories.markdown.vocabulary import key_of

Record = dict[str, Any]
"""A JSON object, with its keys as `key_of` spells them and its nulls left out."""

_LISTS = ("observations", "prompts", "sessions", "mutations", "relations", "prompttombstones")
_EXPORT_VERSIONS = ("0.1", "0.2")


@dataclass(frozen=True, slots=True)
class Batch:
    """One export or chunk."""

    label: str
    data: Record
    author: str = ""
    project: str = ""  # The project of the records that name none.
    notices: tuple[str, ...] = ()


def record(value: Any) -> Record:
    if not isinstance(value, dict):
        raise InvalidInput("It is not a JSON object. Export it from Engram again.")
    return {key_of(key): item for key, item in value.items() if item is not None}


def parse_json(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise InvalidInput(
            f"It is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
            "Export it from Engram again."
        ) from None
    except (RecursionError, ValueError):
        raise InvalidInput("It is not Engram's JSON. Export it from Engram again.") from None


def read_batches(path: Path, reading: Reading) -> Iterator[Batch]:
    """The exports or chunks, oldest first. An unreadable file is added to `reading.failed`."""
    if (path / ".engram").is_dir():
        path /= ".engram"
    if not path.is_dir():
        yield from _batch(path, "", "", reading)
        return
    chunks = {file.name.partition(".")[0]: file for file in sorted(path.glob("chunks/*.gz"))}
    if not chunks and not (path / "manifest.json").exists():
        reason = "It has no chunks/ folder. Name a `.engram` folder, or Engram's export file."
        reading.failed.append(LeftOut(path.as_posix(), reason))
    project = str(_optional(path / "config.json", reading).get("projectname", ""))
    for name, author in _listed_chunks(path / "manifest.json", reading).items():
        if name in chunks:
            yield from _batch(chunks.pop(name), author, project, reading)
        else:
            reason = f"It lists the chunk {name!r}, which is missing. Restore it from git."
            reading.failed.append(LeftOut((path / "manifest.json").as_posix(), reason))
    for file in chunks.values():  # A merge can drop a chunk from the manifest.
        yield from _batch(file, "", project, reading)


def _listed_chunks(manifest: Path, reading: Reading) -> dict[str, str]:
    entries = _optional(manifest, reading).get("chunks")
    if not isinstance(entries, list):
        return {}
    chunks = [record(entry) for entry in entries if isinstance(entry, dict)]
    return {str(chunk.get("id", "")): str(chunk.get("createdby", "")) for chunk in chunks}


def _optional(file: Path, reading: Reading) -> Record:
    try:
        return _load(file)[0] if file.exists() else {}
    except InvalidInput as error:
        reading.failed.append(LeftOut(file.as_posix(), str(error)))
        return {}


def _batch(file: Path, author: str, project: str, reading: Reading) -> Iterator[Batch]:
    try:
        data, notices = _load(file)
        _check_shape(data)
    except InvalidInput as error:
        reading.failed.append(LeftOut(file.as_posix(), str(error)))
    else:
        yield Batch(file.as_posix(), data, author, project, notices)


def _check_shape(data: Record) -> None:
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
            raise InvalidInput(f"Its `{name}` is not a list. Export it from Engram again.")


def _load(file: Path) -> tuple[Record, tuple[str, ...]]:
    data = read_bytes(file)
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(data)
    text, notices = decode(data)
    return record(parse_json(text)), notices


def _unpack(data: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as packed:
            # The unpacked size is checked first, so that a small file cannot fill the memory.
            if packed.seek(IMPORT_FILE_BYTES + 1) > IMPORT_FILE_BYTES:
                raise InvalidInput(TOO_LARGE)
            packed.seek(0)
            return packed.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InvalidInput(f"It is damaged ({error}). Restore it from git.") from None
