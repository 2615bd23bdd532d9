"""Answers of the tools that write, and their refusals."""

import posixpath
from collections import Counter

from mcp_bridge.answers import cards
from mcp_bridge.answers.quoting import code, fitting, joined, notice, quoted, size
from memories import limits
from memories.checks.check import has_check
from memories.config import REPOSITORY_FILE
from memories.errors import AIMemoryError, worded
from memories.runtime.workspace import View
from memories.types import Memory
from memories.write.receipts import CREATED, UNCHANGED, UPDATED, Receipt, Written

_VERBS = {CREATED: "Saved", UPDATED: "Updated", UNCHANGED: "Already stored, nothing written"}
_MOST_PATHS = 5
_RELATED = (
    "Related memories. If one says the same or is now wrong, update it (actualizar_memoria) "
    "or name it in `supersedes`:"
)
_RULE_TYPES = ("convention", "decision", "pattern")
_NOT_FOLLOWED = (
    "If the user had to repeat this rule, it was not followed. Give the existing memory a check "
    "(forbid, forbid_command or requires_change) or a better use_when, with actualizar_memoria."
)
_ADVICE = {
    "title_taken": "To change it, call actualizar_memoria with that fileName. "
    "If it is a rule that was not followed, give it a check or a better use_when. "
    "To keep both, use another title or a topic_key.",
    "learned_rule": "To change its text, edit {source}. To give it a check or a use_when, "
    "save a convention that has them.",
    "no_topic": "revise it with actualizar_memoria.",
    "same_files": "set them with actualizar_memoria.",
    "same_globs": "set it with actualizar_memoria.",
    "blind_cut": "read all of it (buscar_en_memoria with its fileName and offset). "
    "If the cut is meant, repeat with expectedRevision={revision}.",
}


def receipt(view: View, done: Receipt) -> str:
    if len(done.written) == 1:
        [item] = done.written
        lines = f"{_VERBS[item.outcome]}: {cards.facts(view, item.memory)}"
        advice = [_advice(item), _repeated_rule(item)]
    else:
        lines = "\n".join(["Checkpoint complete.", *map(_short_line, done.written)])
        advice = [
            f"On item {position}: {text}"
            for position, item in enumerate(done.written, 1)
            if (text := _advice(item))
        ]
    notes = (_to_commit(done), _stray_folder(view), _redactions(done.redacted))
    essentials = joined(lines, *notes, *map(notice, done.notices))
    room = limits.ANSWER_BYTES - size(essentials) - size(_RELATED) - 100
    shown = fitting(advice, room)
    left_out = "" if shown == advice else "There are more warnings: read each memory to see them."
    related = [_related(view, memory) for item in done.written for memory in item.related]
    related = fitting(related, room - size(joined(*shown)))
    return joined(essentials, *shown, left_out, _RELATED if related else "", *related)


def _stray_folder(view: View) -> str:
    """Some editors start a server in a folder of their own."""
    config = view.config
    is_known = any((config.workspace / name).exists() for name in (".git", REPOSITORY_FILE))
    is_chosen = config.named_project or config.local_folder != config.workspace / ".memoria"
    if is_known or is_chosen:
        return ""
    return (
        f"Tell the user: this went to project {code(config.project)}, in "
        f"{code(str(config.workspace))}, which is no git repository and has no {REPOSITORY_FILE}. "
        "If that is the wrong place, set AIMEMORY_WORKSPACE in the server's entry and save it "
        "again. If it is right, run `aimemory init` there."
    )


def _to_commit(done: Receipt) -> str:
    memories = (memory for item in done.written for memory in (item.memory, item.superseded))
    paths = [memory.file.path for memory in memories if memory and memory.file and memory.unmerged]
    if not paths or all(item.outcome == UNCHANGED for item in done.written):
        return ""
    if len(paths) > _MOST_PATHS:
        return f"Commit their files, in {code(posixpath.commonpath(paths))}, with your change."
    what = "its file" if len(paths) == 1 else "their files"
    return f"Commit {what} with your change: {', '.join(map(code, paths))}"


def _short_line(item: Written) -> str:
    memory = item.memory
    return (
        f"- {_VERBS[item.outcome]}: {cards.handle(memory)} · {memory.head.type} · "
        f"{memory.head.status} · revision: {memory.number}"
    )


def _advice(item: Written) -> str:
    lines = list(map(for_assistants, item.caveats))
    if (old := item.replaced) and old.exists and old.head.title != item.memory.head.title:
        lines.append(
            f"It replaces revision {old.number} of that topic, titled {code(old.head.title)}. "
            "Another subject needs another topic_key."
        )
    if not item.memory.served:
        lines.append(
            "Recall leaves it out, because of its status. New text would propose it again."
        )
    if old := item.superseded:
        fate = "stays current until a person approves this one" if old.served else "is retired"
        lines.append(f"It supersedes {cards.handle(old)}, which {fate} ({old.head.status}).")
    return "\n".join(lines)


def _repeated_rule(item: Written) -> str:
    """Only the assistant can tell whether a related memory is the same rule."""
    if item.memory.head.type not in _RULE_TYPES or has_check(item.memory.head):
        return ""
    if item.outcome == UNCHANGED:
        return _NOT_FOLLOWED
    rules = [memory for memory in item.related if memory.head.type in _RULE_TYPES]
    if item.outcome != CREATED or not rules:
        return ""
    if rules[0].is_passage:  # It cannot be updated.
        return "If this repeats a learned rule that was not followed, give the new one a check."
    how = "delete its file" if item.memory.file else "ask the user to reject it"
    return f"A related rule exists. {_NOT_FOLLOWED} Then the new one is not needed: {how}."


def _redactions(kinds: list[str]) -> str:
    if not kinds:
        return ""
    listed = ", ".join(f"{count} × {kind}" for kind, count in Counter(kinds).most_common(12))
    return f"Redacted before saving: {len(kinds)} ({listed}). Each now reads [REDACTED]."


def _related(view: View, memory: Memory) -> str:
    words = f"**{memory.head.title}**\n{memory.head.content[:300]}"
    return f"{cards.facts(view, memory)}\n{quoted(words, 300)}"


def for_assistants(told: AIMemoryError | str) -> str:
    """One of the core's errors or notices, with advice that names the tool to call."""
    return worded(told, _ADVICE)
