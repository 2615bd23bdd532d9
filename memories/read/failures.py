"""The past fix that an assistant is given when a command fails."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from memories.read import recall, search
from memories.read.recall import FEWEST_TERMS, QUERY_CHARACTERS, Choice, Eligible
from memories.rules import summaries
from memories.runtime.view import View
from memories.types import SUMMARY, Actor

_FIX_TYPES = ("bugfix", "config", "general")
# Clients add the exit status, which says nothing of the cause.
_EXIT_STATUS = re.compile(r"(?im)^(?:process )?exit(?:ed with)? (?:code|status):? -?\d+\s?$")
_ERROR_LINE = re.compile(
    r"(?i)err(?:or|no|\b)|exception|fail|fatal|panic|cannot|could not|unable|denied|refused"
    r"|not found|no such|timed? ?out|no se p"
)
_OUTPUT_CHARACTERS = 100_000
_LINE_CHARACTERS = 300


def for_failure(view: View, actor: Actor, command: str, output: str) -> list[Choice]:
    """The one past fix that surely matches what a failed command printed."""
    from memories.index import terms

    eligible, text = Eligible.here(view, actor), telling_part(output)
    asked = text
    if len(terms.query_terms(text)) < FEWEST_TERMS:
        if not terms.identifiers(text):
            return []
        asked = f"{recall.cleaned(command[:_LINE_CHARACTERS])}\n{text}"
    found = [
        choice
        for choice in _quoting(eligible, text, _FIX_TYPES)
        if recall.body_of(choice.hit.memory)
    ]
    found = found or _discovered(_quoting(eligible, text, [SUMMARY]), text)
    if not found:
        query = search.embedded(view, asked, view.models.ready())
        found = [choice for choice in recall.matching(eligible, query, _FIX_TYPES) if choice.sure]
        found = found or _discovered(recall.matching(eligible, query, [SUMMARY]), text)
    return found[:1]


def _discovered(found: Sequence[Choice], error: str) -> list[Choice]:
    """Of the summaries that matched by their Discoveries, the discovery that fits the error."""
    chosen = []
    for hit, sure in found:
        part = summaries.sections(hit.memory.head.content).get(summaries.DISCOVERIES, "")
        best = recall.closest(re.split(r"\n(?=[-*] |\d+\. )", part), error)
        if sure and best and (best[:80] in hit.section or best[-80:] in hit.section):
            chosen.append(Choice(replace(hit, section=best), True))
    return chosen


def _quoting(eligible: Eligible, output: str, types: Collection[str]) -> list[Choice]:
    """The fixes that quote one of the output's error lines, whatever noise is around it."""
    from memories.index import terms

    errors = dict.fromkeys(line for line in output.splitlines() if _ERROR_LINE.search(line))
    # Tools put a prefix before a message, so its end after each colon counts too.
    ends = (line.split(": ", cuts)[-1] for line in errors for cuts in range(3))
    messages = [end for end in dict.fromkeys(ends) if len(terms.query_terms(end)) >= FEWEST_TERMS]
    if not messages:
        return []
    wanted = [_words(message) for message in messages]
    return [
        Choice(hit, True)
        for hit in recall.ranked(
            eligible, search.Query("\n".join(errors)), lambda g: g.type in types
        )
        if (held := _words(f"{hit.memory.head.title} {hit.section}"))
        and any(words in held for words in wanted)
    ]


def _words(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", text.casefold())))


def telling_part(output: str) -> str:
    """A short output whole. Of a long one, the last lines that tell of errors, or its end."""
    text = recall.cleaned(_EXIT_STATUS.sub("", output[-_OUTPUT_CHARACTERS:]))
    if len(text) <= QUERY_CHARACTERS:
        return text
    lines = dict.fromkeys(line.strip()[:_LINE_CHARACTERS] for line in text.splitlines())
    return ("\n".join(filter(_ERROR_LINE.search, lines)) or text)[-QUERY_CHARACTERS:]
