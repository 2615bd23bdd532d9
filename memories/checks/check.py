"""A check as plain data, and which of a memory's checks are in force."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from memories.types import APPROVED, Memory, Revision


class Check(NamedTuple):
    memory_id: str
    file_name: str
    title: str
    content: str
    status: str
    applies_to: tuple[str, ...] = ()
    forbid: str = ""
    forbid_command: str = ""
    requires_change: tuple[str, ...] = ()
    example: str = ""

    @classmethod
    def of(cls, revision: Revision) -> "Check":
        return cls._make(attrgetter(*cls._fields)(revision))

    @property
    def approved(self) -> bool:
        return self.status == APPROVED

    @property
    def demands(self) -> tuple[object, ...]:
        """Equal for two checks that find the same."""
        return set(self.applies_to), self.forbid, self.forbid_command, set(self.requires_change)


def has_check(text: Revision | None) -> bool:
    return bool(text and (text.forbid or text.forbid_command or text.requires_change))


def in_force(memories: Iterable[Memory]) -> list[Check]:
    """The approved ones first. An unreviewed edit leaves the approved check in force beside it."""
    texts = (text for m in memories if m.served for text in (m.approved, m.head))
    checks = dict.fromkeys(Check.of(text) for text in texts if text and has_check(text))
    return sorted(checks, key=lambda check: (not check.approved, check.file_name))
