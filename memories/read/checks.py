"""The checks that are in force for a caller, and what one matches in the checkout today."""

from typing import NamedTuple

from memories.checks import engine
from memories.checks.check import Check, has_check, in_force
from memories.checks.engine import Finding
from memories.index.catalog import Group
from memories.read.recall import Eligible
from memories.runtime.workspace import View
from memories.types import Actor, Revision

_SHOWN_LINES = 3
_SHOWN_CHARACTERS = 100


class Matches(NamedTuple):
    lines: int
    first: list[Finding]  # Redacted, and cut short.
    doubt: str  # Why there may be more.


def for_actor(view: View, actor: Actor) -> list[Check]:
    admits = Eligible.here(view, actor).group
    with view.catalog() as catalog:
        found = [m for m in catalog.records() if has_check(m.head) or m.approved]
    return in_force(memory for memory in found if admits(Group.of(memory)))


def matching_today(view: View, actor: Actor, head: Revision, seconds: float = 3) -> Matches | None:
    """None if there is no pattern, or this checkout is not the caller's to search.

    A pattern can read any line, so only those who may review should be shown this.
    """
    config = view.config
    is_about_it = head.project == config.project or view.own.is_users_own
    if not (head.forbid and is_about_it) or actor.remote:
        return None
    verdict = engine.on_checkout(Check.of(head), config.workspace, config.memory_prefix, seconds)
    first = [
        found._replace(text=view.own.redactor().text(found.text).strip()[:_SHOWN_CHARACTERS])
        for found in verdict.findings[:_SHOWN_LINES]
    ]
    return Matches(len(verdict.findings), first, "".join(verdict.unchecked.values()))
