"""Incoming records pass redaction like any other text, once their checksum is verified."""

from dataclasses import replace

from memories.redaction.redactor import Redactor
from memories.rules import names
from memories.types import Revision
from sync.merge.records import Record


def redacted(record: Record, redactor: Redactor) -> Record:
    return replace(
        record,
        revision=_revision(record.revision, redactor),
        approved=record.approved and _revision(record.approved, redactor),
    )


def _revision(given: Revision, redactor: Redactor) -> Revision:
    text = redactor.text
    revision = redactor.revision(given)
    slug_of_a_secret = revision.title != given.title
    return replace(
        revision,
        file_name=(
            names.file_name(revision.title, given.memory_id)
            if slug_of_a_secret
            else given.file_name
        ),
        author=text(given.author),
        reviewer=text(given.reviewer),
        origin=text(given.origin),
        source=text(given.source),
        aliases=tuple(map(text, given.aliases)),
        writer=text(given.writer),
        files=tuple(replace(a, path=text(a.path), symbol=text(a.symbol)) for a in given.files),
    )
