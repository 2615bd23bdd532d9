"""The audit entries that come from revisions: one for each, credited as its History credits it."""

import datetime as dt
from collections.abc import Iterator, Sequence
from typing import Final

from memories.models import AuditEntry
from memories.store import rows
from memories.store.rows import Row, Stamp
from memories.types import Revision

KEPT_LOCAL: Final = "Kept the local side."
KEPT_INCOMING: Final = "Kept the incoming side."
MERGED: Final = "Merged both sides by hand."

_MOMENT = dt.timedelta(seconds=1)
_CREDIT = ("actor", "door", "time", "imported_by", "imported_at")
_BATCH = 500


def add(new_rows: Sequence[Row], *, correcting: bool) -> None:
    """Enter the revisions of these rows, which come oldest first. Entering one twice adds nothing.

    `correcting` also mends the entries of the first format, which name no revision.
    """
    found: dict[str, tuple[Revision, AuditEntry]] = {}
    for revision, entry in _entries(new_rows):
        found.setdefault(revision.id, (revision, entry))
    for revision, entry in found.values():
        if revision.action == "resolve" and not revision.note:
            sides = [found[parent][0] for parent in revision.parents if parent in found]
            entry.detail = _detail(revision, _side_kept(revision, sides))
    entries = {revision_id: entry for revision_id, (_, entry) in found.items()}
    repeats = _join_separations([pair for pair in found.values() if pair[0].action == "separate"])
    if correcting:
        _correct(entries, repeats)
    new = [entry for revision_id, entry in entries.items() if revision_id not in repeats]
    AuditEntry.objects.bulk_create(new, ignore_conflicts=True, batch_size=_BATCH)


def _entries(new_rows: Sequence[Row]) -> Iterator[tuple[Revision, AuditEntry]]:
    """A history's rows have no stamp, and are written just before their memory's, which has."""
    unstamped: list[Row] = []
    for row in new_rows:
        if row.kind == rows.REVISION:
            unstamped.append(row)
            continue
        memory, stamp = rows.to_memory(row), rows.to_stamp(row)
        for past in unstamped:
            if not (revision := rows.to_revision(past)).erased:
                yield revision, _entry(past.memory_id, None, revision, stamp)
        unstamped = []
        yield memory.head, _entry(memory.id, memory.number, memory.head, stamp)


def _entry(memory_id: str, number: int | None, revision: Revision, stamp: Stamp) -> AuditEntry:
    by_another = (revision.author, revision.origin) != (stamp.name, stamp.door)
    synced = stamp.door == "sync" and abs(stamp.time - revision.time) > _MOMENT
    imported = by_another or synced or number is None
    return AuditEntry(
        key=f"{memory_id}:{number or ''}:{revision.id}",
        revision_id=revision.id,
        time=revision.time,
        actor=revision.author,
        door=revision.origin,
        imported_by=stamp.name if imported else "",
        imported_at=stamp.time if imported else None,
        action=revision.action,
        project=revision.project,
        memory_id=memory_id,
        revision=number,
        detail=_detail(revision, revision.note),
        personal=revision.personal,
        owner=revision.owner,
    )


def _detail(revision: Revision, note: str) -> str:
    return f"{revision.status}: {note}" if note else revision.status


def _side_kept(settlement: Revision, sides: Sequence[Revision]) -> str:
    """Format 1 does not note it. The first parent is the side of whoever settled."""

    def state(revision: Revision) -> object:
        return revision.title, revision.content, revision.status, revision.deleted

    for side in sides:
        if state(side) == state(settlement):
            return KEPT_LOCAL if side.id == settlement.parents[0] else KEPT_INCOMING
    return MERGED if len(sides) == len(settlement.parents) > 1 else ""


def _join_separations(separations: Sequence[tuple[Revision, AuditEntry]]) -> set[str]:
    """Keeping both memories gives each a revision, and is one act. Returns the second ones' ids."""
    repeats: set[str] = set()
    firsts: list[tuple[Revision, AuditEntry]] = []
    for revision, entry in separations:
        for first, kept in firsts:
            same = (first.author, first.title) == (revision.author, revision.title)
            if same and abs(first.time - revision.time) < _MOMENT and not kept.other_memory_id:
                kept.other_memory_id = entry.memory_id
                repeats.add(revision.id)
                break
        else:
            firsts.append((revision, entry))
    for revision, entry in firsts:  # The two halves may have come in different commits.
        near = (revision.time - _MOMENT, revision.time + _MOMENT)
        acts = AuditEntry.objects.filter(
            action="separate", actor=revision.author, time__range=near
        ).exclude(revision_id=None)
        half = acts.filter(time=revision.time).exclude(memory_id=entry.memory_id)
        is_joined = acts.filter(other_memory_id=entry.memory_id).exists()
        if is_joined or half.update(other_memory_id=entry.memory_id):
            repeats.add(revision.id)
    return repeats


def _correct(entries: dict[str, AuditEntry], repeats: set[str]) -> None:
    """Entries of the first format credit whoever imported a revision, and may repeat one."""
    old = list(AuditEntry.objects.filter(revision_id=None, key__contains=":").order_by("id"))
    if not old:
        return
    entered = {*repeats, *AuditEntry.objects.values_list("revision_id", flat=True)}
    for entry in old:
        revision_id = entry.key.rpartition(":")[2]
        if (right := entries.get(revision_id)) is None:
            continue  # Its memory was erased or purged, so nothing more is known of it.
        row = AuditEntry.objects.filter(pk=entry.pk)
        if revision_id in entered:
            row.delete()
            continue
        entered.add(revision_id)
        fields = ["revision_id", "other_memory_id"]
        fields += _CREDIT if right.imported_at else ()
        fields += ["detail"] if entry.action == "resolve" else []
        row.update(**{name: getattr(right, name) for name in fields})
