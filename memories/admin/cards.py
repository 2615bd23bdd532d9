"""A memory as a reviewer needs it: what it says, what it would replace, and what the code did."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Final

from django.utils.translation import gettext as _

from memories.admin import diffs
from memories.anchors.tracing import AnchorState
from memories.read import lookup
from memories.redaction.spans import MARK
from memories.runtime.workspace import Workspace
from memories.types import PROPOSED, Actor, Anchor, Memory, Revision
from memories.write.transaction import Fingerprints

_EXCERPT_CHARACTERS: Final = 20_000


@dataclass(frozen=True)
class CodeChange:
    reason: str
    lines: list[diffs.Line]


@dataclass(frozen=True)
class Card:
    """Everything costly is worked out only if a template asks for it."""

    workspace: Workspace
    memory: Memory
    predecessor: Memory | None = None

    @property
    def head(self) -> Revision:
        return self.memory.head

    @property
    def item(self) -> str:
        """What a review form sends: the memory, and the revision and the code that it showed."""
        return f"{self.memory.id}:{self.memory.number}:{self.code}"

    @cached_property
    def code(self) -> str:
        """A digest of what the stale anchors point at now. Empty if none is stale."""
        return self.code_in(Fingerprints(self.workspace.checkout))

    def code_in(self, fingerprints: Fingerprints) -> str:
        fingerprints.take(self.stale)
        now = [(anchor.entry, anchor.fingerprint) for anchor in map(fingerprints.now, self.stale)]
        return hashlib.sha256(repr(now).encode()).hexdigest()[:16] if now else ""

    @property
    def excerpt(self) -> str:
        return self.head.content[:_EXCERPT_CHARACTERS]

    @property
    def is_cut(self) -> bool:
        return len(self.head.content) > _EXCERPT_CHARACTERS

    @property
    def redacted(self) -> bool:
        return MARK in self.head.content or MARK in self.head.title

    @cached_property
    def stale(self) -> list[Anchor]:
        found = self.workspace.staleness(self.memory) if self.memory.served else ()
        return [stale.anchor for stale in found]

    @cached_property
    def code_changes(self) -> list[CodeChange]:
        checkout = self.workspace.checkout
        return [
            CodeChange(_reason(self.workspace, a), diffs.from_unified(checkout.changes(a)))
            for a in self.stale
        ]

    @cached_property
    def edit(self) -> list[diffs.Change]:
        """Against the approved text that this one replaces."""
        return diffs.between(self.memory.approved, self.head) if self.memory.approved else []

    @property
    def reopenable(self) -> bool:
        """Whether proposing it again would take back all that a review of it does."""
        entangled = self.memory.approved or self.head.supersedes or self.stale
        return self.head.status == PROPOSED and not entangled


def of(workspace: Workspace, actor: Actor, memories: Sequence[Memory]) -> list[Card]:
    older = lookup.by_ids(workspace, actor, {memory.head.supersedes for memory in memories} - {""})
    held = {key: memory for key, memory in older.items() if not memory.head.erased}
    return [Card(workspace, memory, held.get(memory.head.supersedes)) for memory in memories]


def _reason(workspace: Workspace, anchor: Anchor) -> str:
    trace = workspace.checkout.trace(anchor)
    names = {"code": anchor.entry, "path": trace.path, "symbol": trace.symbol}
    if trace.state is AnchorState.GONE:
        return _("%(code)s is gone") % names
    if trace.state is AnchorState.RENAMED:
        return _("%(code)s was renamed to %(symbol)s") % names
    if trace.path != anchor.path:
        return _("%(code)s has changed, and is now in %(path)s") % names
    return _("%(code)s has changed") % names
