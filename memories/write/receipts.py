"""What a caller is told of a write."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from memories.checks.check import has_check
from memories.errors import Unavailable
from memories.index.indexer import Text
from memories.read import checks, search
from memories.store.rows import Row
from memories.types import SESSION_TYPES, Memory
from memories.write import anchoring
from memories.write.batch import Batch

CREATED = "created"
UPDATED = "updated"
UNCHANGED = "unchanged"


@dataclass(frozen=True)
class Written:
    memory: Memory
    outcome: str
    superseded: Memory | None = None  # As it is afterwards: retired, or waiting for an approval.
    replaced: Memory | None = None  # The topic as it was before an upsert.
    caveats: tuple[str, ...] = ()  # Where the outcome may not be what the caller meant.
    related: list[Memory] = field(default_factory=list)


@dataclass(frozen=True)
class Receipt:
    written: list[Written]
    redacted: list[str]  # A kind for each secret that was taken out.
    notices: list[str]

    @property
    def memory(self) -> Memory:
        return self.written[0].memory


def receipt(batch: Batch, written: list[Written], prepared: dict[Text, Row]) -> Receipt:
    """What to tell the caller of a committed batch."""
    named = {w.memory.id for w in written} | {w.superseded.id for w in written if w.superseded}
    by_wording = {(text.title, text.content): row for text, row in prepared.items()}
    workspace, models, told = batch.workspace, batch.workspace.models, []
    for item in written:
        head = item.memory.head
        row = by_wording.get((head.title, head.content))
        related = []
        if row and item.outcome != UNCHANGED and head.type not in SESSION_TYPES:
            # The save is on disk: a hint that fails must not make it look lost.
            with suppress(Unavailable):
                related = search.related(workspace, batch.actor, item.memory, row, besides=named)
            named.update(memory.id for memory in related)
        told.append(replace(item, related=related))
    notices = [*batch.notices, *_anchor_notices(batch, written)]
    notices += filter(None, (_matching_today(batch, item) for item in written))
    if batch.new_texts and not models.ready():
        notices.append(f"Saved without vectors for now; text search finds it. {models.notice}")
    return Receipt(_as_served(batch, told), batch.redactor.kinds, notices)


def _as_served(batch: Batch, written: list[Written]) -> list[Written]:
    """A write can make a file the default branch's again, which `on_merge` then approves."""
    if batch.actor.remote:  # The files are the server's, so its caller has none to commit.
        return [replace(item, memory=replace(item.memory, unmerged=False)) for item in written]
    if not (batch.files and batch.workspace.served.default.approves_on_merge):
        return written
    with batch.workspace.catalog() as catalog:
        pairs = [(item, catalog.get(item.memory.id)) for item in written]
    return [
        replace(item, memory=now) if now and now.number == item.memory.number else item
        for item, now in pairs
    ]


def _matching_today(batch: Batch, item: Written) -> str:
    actor, head = batch.actor, item.memory.head
    if head.example and not has_check(head):
        return "It has an `example` and no pattern, so nothing is checked."
    found = actor.superuser and checks.matching_today(batch.workspace, actor, head)
    if not found:
        return ""
    count = f"{found.lines:,} {'line' if found.lines == 1 else 'lines'} of the repository today"
    told = [f"`forbid` matches {count}."]
    if found.doubt:
        known = f"matches at least {count}" if found.lines else "could not be tried everywhere"
        told = [f"`forbid` {known}. {found.doubt}"]
    if found.lines:
        told.append("Old lines are left alone. If these break no rule, narrow it:")
        told.append("; ".join(f"{f.path}:{f.line}: {f.text}" for f in found.first))
    return " ".join(told)


def _anchor_notices(batch: Batch, written: list[Written]) -> list[str]:
    entries: dict[str, list[str]] = {}
    for item in written:
        if item.outcome != UNCHANGED:
            for reason, found in anchoring.warnings(batch.workspace, item.memory.head, batch.actor):
                entries.setdefault(reason, []).extend(entry.replace("`", "'") for entry in found)
    return [f"{reason}: `{', '.join(dict.fromkeys(found))}`." for reason, found in entries.items()]


def review_receipt(batch: Batch, written: list[Written]) -> Receipt:
    """An approval takes new fingerprints, so it says which anchors are watched less than asked."""
    anchored = [item for item in written if batch.new_anchors & set(item.memory.head.files)]
    notices = [*batch.notices, *_anchor_notices(batch, anchored)]
    return Receipt(_as_served(batch, written), batch.redactor.kinds, notices)


def plain_receipt(batch: Batch, memory: Memory) -> Receipt:
    """For a change that brings no new text: a deletion or a restore."""
    written = Written(memory, UPDATED if batch.rows else UNCHANGED)
    return Receipt(_as_served(batch, [written]), batch.redactor.kinds, batch.notices)
