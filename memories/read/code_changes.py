"""What a reader is shown of the code behind a stale memory."""

from collections.abc import Sequence
from typing import NamedTuple

from memories.anchors.checkout import Checkout
from memories.anchors.diffs import Evidence
from memories.anchors.staleness import Stale


class CodeChange(NamedTuple):
    stale: Stale
    evidence: Evidence

    @property
    def short_diff(self) -> str:
        return self.evidence.short_diff(self.stale.contradiction)


def of(checkout: Checkout, stale: Sequence[Stale]) -> list[CodeChange]:
    found = checkout.evidence([item.anchor for item in stale]) if stale else {}
    return [CodeChange(item, found[item.anchor]) for item in stale]
