"""Text that is put before an assistant unasked, and the marks that say what it held."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from mcp_bridge.answers import cards
from mcp_bridge.answers.quoting import code, defused, inline, quoted, size
from memories.read.hits import Hit
from memories.runtime.workspace import View
from memories.types import SUMMARY, Memory

Marks = Collection[str]  # Of all that a conversation was given.
TITLE = "title"  # Pointed out as likely to matter. Its text may still follow.
LISTED = "listed"  # One of the titles in a briefing's index.
IN_FILE = "file"  # In a rules file that was too long to give whole.
_SHORTEST_TEXT = 300


class Injection(NamedTuple):
    text: str = ""  # Empty when there is nothing to say.
    given: frozenset[str] = frozenset()  # Marks, to pass to the conversation's later calls.
    weak: frozenset[str] = frozenset()  # The ids of the weak hits that it shows.

    @property
    def recalled(self) -> list[str]:
        """The ids of the memories whose text it gave. A title alone is no recall."""
        held = (mark.partition(":") for mark in self.given - self.weak)
        return [key for key, _, how in held if how not in (TITLE, LISTED, IN_FILE)]


def mark(memory: Memory, how: str = "") -> str:
    """A memory whose text was given is marked by its bare id."""
    return f"{memory.id}:{how}" if how else memory.id


def marks(memories: Iterable[Memory], how: str = "") -> frozenset[str]:
    return frozenset(mark(memory, how) for memory in memories)


def has_title(given: Marks, memory: Memory) -> bool:
    return any(mark(memory, how) in given for how in ("", TITLE, LISTED))


def title_line(memory: Memory) -> str:
    label = f" [{inline(memory.found_in, 60)}]" if memory.found_in else ""
    label += f" [only for {scope(memory)}]" if memory.head.applies_to else ""
    return f"> {defused(' '.join(memory.head.title.splitlines()))}{label}"


def scope(memory: Memory) -> str:
    return code(", ".join(memory.head.applies_to), 200)


def heading(view: View, hit: Hit, *, named: bool) -> str:
    """Our facts and warnings in few bytes, then the title. `named` adds the handle."""
    head = hit.memory.head
    facts = f"{head.status} {head.type}"
    facts += f" · {cards.handle(hit.memory)}" if named else ""
    facts += f" · {cards.origin(hit.memory)}" if hit.memory.found_in else ""
    facts += f" · only for {scope(hit.memory)}" if head.applies_to else ""
    warnings = [*cards.warnings(view, hit.memory), *cards.contradiction(hit)]
    return "\n".join([facts, *warnings, cards.title(hit.memory)])


def with_text(view: View, hit: Hit, most_bytes: int) -> str:
    """The whole text if it fits, and otherwise the section that matched, or the outcome."""
    head, top = hit.memory.head, heading(view, hit, named=True)
    room = max(_SHORTEST_TEXT, most_bytes - size(top) - 3)
    text = quoted(hit.section if head.type == SUMMARY else head.content, room)
    if text.endswith("[…]"):
        is_part = hit.section != head.content
        text = quoted(f"[…]\n{hit.section}" if is_part else cards.gist(hit.memory), room)
    return f"{top}\n{text}"
