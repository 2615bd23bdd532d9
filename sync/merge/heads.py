"""Which of a memory's revisions still stand. Pure, and the same on every machine.

Ancestry decides first. Where a rule then lets one head give way to another, the winner takes the
loser among its `ancestors`. A merge revision would do the same, but would itself conflict with
the winner's next edit.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import permutations

from memories.types import APPROVED, PROPOSED, SERVED_STATUSES, Revision
from sync.merge.records import RESOLVE, SEPARATE, Record, equivalent, wording


class Ancestry:
    """What each revision replaces, pooled over all the copies of it that were seen."""

    def __init__(self, revisions: Iterable[Revision]) -> None:
        self._older: dict[str, set[str]] = {}
        for revision in revisions:
            older = self._older.setdefault(revision.id, set())
            older.update(revision.parents, revision.ancestors)

    def of(self, revision_id: str) -> set[str]:
        found: set[str] = set()
        frontier = {revision_id}
        while frontier:
            frontier = set().union(*(self._older.get(i, ()) for i in frontier)) - found
            found |= frontier
        return found - {revision_id}


def with_ancestors(record: Record, ancestors: set[str]) -> Record:
    revision = record.revision
    older = tuple(sorted(ancestors - {revision.id, *revision.parents}))
    return replace(record, revision=replace(revision, ancestors=older))


def absorbing(winner: Record, loser: Record) -> Record:
    return with_ancestors(winner, winner.older | loser.older | {loser.id})


def current_heads(records: Sequence[Record], history: Sequence[Revision] = ()) -> list[Record]:
    """The records that nothing replaces, by id, each naming all that it replaces."""
    if len(records) == 1 and not history:
        return list(records)
    ancestry = Ancestry([*history, *(record.revision for record in records)])
    pool = [with_ancestors(record, ancestry.of(record.id)) for record in _one_of_each(records)]
    if markers := [record for record in pool if record.revision.erased]:
        return _newest(markers)
    standing = _newest(pool)
    while pair := _first_to_give_way(standing, pool):
        loser, winner = pair
        standing = [
            _won(record, loser) if equivalent(record.revision, winner.revision) else record
            for record in standing
            if record is not loser
        ]
    return standing


def _one_of_each(records: Sequence[Record]) -> list[Record]:
    """The first copy of a revision stands for all, and gains what only the others know."""
    found: dict[str, Record] = {}
    for record in records:
        if (first := found.setdefault(record.id, record)) is not record:
            found[record.id] = replace(
                record if record.revision.erased else first,
                reviewed=tuple(sorted({*first.reviewed, *record.reviewed})),
                replaces_approved=first.replaces_approved or record.replaces_approved,
                approved=first.approved or record.approved,
            )
    return [found[key] for key in sorted(found)]


def _newest(records: list[Record]) -> list[Record]:
    """Two that each claim to replace the other both stand: neither may be lost."""
    older = {record.id: record.older for record in records}
    return [
        record
        for record in records
        if not any(record.id in ids and i not in older[record.id] for i, ids in older.items())
    ]


def _first_to_give_way(standing: list[Record], pool: list[Record]) -> tuple[Record, Record] | None:
    for one, other in permutations(standing, 2):
        if equivalent(one.revision, other.revision) or other.id in one.older:
            continue
        if _is_replaced_by(one, other, pool) and not _is_replaced_by(other, one, pool):
            return one, other
    return None


def _is_replaced_by(one: Record, other: Record, pool: list[Record]) -> bool:
    return (
        _has_a_twin_behind(one, other, pool)
        or _approves_what_was_edited(one, other)
        or _was_reviewed_as(one, other)
        or _only_kept_apart(one, other)
    )


def _has_a_twin_behind(one: Record, other: Record, pool: list[Record]) -> bool:
    only_behind_other = other.older - one.older
    return any(r.id in only_behind_other and equivalent(r.revision, one.revision) for r in pool)


def _approves_what_was_edited(approval: Record, edit: Record) -> bool:
    ours, theirs = approval.revision, edit.revision
    return (
        (ours.action, ours.status, ours.deleted) == ("review", APPROVED, False)
        and theirs.status in SERVED_STATUSES
        and not theirs.deleted
        and (wording(ours), _entries(ours)) != (wording(theirs), _entries(theirs))
        and not edit.older.isdisjoint((*ours.parents, *approval.reviewed))
    )


def _was_reviewed_as(proposal: Record, review: Record) -> bool:
    """The same text was written twice, and only one copy has had a verdict."""
    ours, theirs = proposal.revision, review.revision
    return (
        ours.status == PROPOSED != theirs.status
        and ours.action not in ("review", RESOLVE)
        and not (ours.deleted or theirs.deleted)
        and wording(ours) == wording(theirs)
        and not _approves_what_was_edited(review, proposal)
    )


def _only_kept_apart(one: Record, other: Record) -> bool:
    """Keeping two namesakes changes neither, so it disputes only another resolution."""
    return (
        one.revision.action == SEPARATE
        and other.revision.action != RESOLVE
        and other.older.issuperset(one.revision.parents)
    )


def _entries(revision: Revision) -> list[str]:
    return [anchor.entry for anchor in revision.files]


def _won(winner: Record, loser: Record) -> Record:
    pending = winner.revision.status == PROPOSED and winner.revision.action != "review"
    if pending and _approves_what_was_edited(loser, winner):
        winner = replace(winner, replaces_approved=True, approved=loser.revision)
    return absorbing(winner, loser)
