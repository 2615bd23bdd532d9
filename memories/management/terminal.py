"""Memories as people read them on a terminal."""

import textwrap

from memories.runtime.workspace import View
from memories.types import Memory


def indented(text: str) -> str:
    return textwrap.indent(text, "    │ ", lambda line: True)


def heading(view: View, memory: Memory, *more: str) -> str:
    head = memory.head
    state = "erased" if head.erased else "deleted" if head.deleted else head.status
    facts = [head.type, head.project, str(head.date), state, f"revision {memory.number}", *more]
    if memory.found_in:
        facts.append(f"from: {memory.found_in}")
    if memory.pinned:
        facts.append("pinned")
    if head.learned:
        facts.append(f"learned from {head.learned}")
    lines = [f"{head.title}  (fileName: `{head.file_name}`)", "    " + " · ".join(facts)]
    if memory.absent:
        lines.append(f"    Not in this checkout: `aimemory recover {head.file_name}` writes it.")
    elif memory.untrusted:
        lines.append("    From this branch: it counts as unreviewed until its file is merged.")
    if memory.approved:
        lines.append("    This edit is not reviewed yet, and replaces approved text.")
    if memory.conflicting:
        lines.append("    In conflict with a teammate's version: see `resolve_conflict`.")
    found = view.assessment(memory)
    lines += [
        f"    stale: {s.explanation}{' (likely wrong)' if s.likely_wrong else ''}"
        for s in found.stale
    ]
    lines += [f"    {item.reason}" for item in found.unchecked]
    return "\n".join(lines)
