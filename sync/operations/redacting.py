"""Incoming records pass redaction like any other text, once their checksum is verified."""

from dataclasses import replace

from memories.redaction.redactor import Redactor
from memories.rules import names
from memories.types import Revision
from sync.merge.records import Record

_NAMES = ("author", "reviewer", "origin", "source", "aliases", "writer")


def redacted(record: Record, redactor: Redactor) -> Record:
    clean = revision(record.revision, redactor)
    return replace(
        record, revision=clean, approved=record.approved and revision(record.approved, redactor)
    )


def revision(given: Revision, redactor: Redactor) -> Revision:
    clean = redactor.fields(redactor.revision(given), _NAMES)
    if clean.title != given.title:  # Its handle would be the slug of a secret.
        clean = replace(clean, file_name=names.file_name(clean.title, given.memory_id))
    return replace(clean, files=tuple(redactor.fields(a, ("path", "symbol")) for a in given.files))
