"""Which memories an assistant is given unasked: for a prompt, a file, or a failed command.

Nothing here waits for the model, or stores what it is shown.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from memories.errors import InvalidInput
from memories.index.catalog import Group
from memories.read import hits, lookup, paths, search
from memories.read.hits import Hit
from memories.runtime.view import View
from memories.types import DURABLE_TYPES, PROPOSED, Actor, Memory

MOST_FOR_A_PROMPT = 3
_FIX_TYPES = ("bugfix", "config", "general")
_CANDIDATES = 10
_QUERY_CHARACTERS = 1500  # The model reads little more, and its time grows with the length.
_FEWEST_TERMS = 4  # "Go on" and "run the tests again" have fewer, in any language.
_LIKELY = 0.018  # The margin from which a title is worth its bytes. See docs/search.md.
_NEAR_THE_BEST = 0.06
_SURE_BY_WORDS = 0.45  # Without the model: about four fifths of the query's words.

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# Clients add the exit status, which says nothing of the cause.
_EXIT_STATUS = re.compile(r"(?im)^(?:process )?exit(?:ed with)? (?:code|status):? -?\d+\s?$")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_ERROR_LINE = re.compile(
    r"(?i)err(?:or|no|\b)|exception|fail|fatal|panic|cannot|could not|unable|denied|refused"
    r"|not found|no such|timed? ?out|no se p"
)
_OUTPUT_CHARACTERS = 100_000
_LINE_CHARACTERS = 300


class Eligible:
    """The one judge of what may be injected, or listed in a briefing."""

    def __init__(self, view: View, actor: Actor, project: str | None) -> None:
        self.view = view
        self.actor = actor
        self._visible = lookup.within(actor, project=project)

    @classmethod
    def here(cls, view: View, actor: Actor) -> "Eligible":
        return cls(view, actor, view.default_project(actor))

    def own(self, group: Group) -> bool:
        """A superuser may read everyone's personal memories, but is given only their own."""
        is_theirs = not group.personal or self.actor.owns(group.owner)
        return self._visible(group) and is_theirs

    def group(self, group: Group) -> bool:
        """What can be told from the group alone. It applies before ranking."""
        return group.type in DURABLE_TYPES and self.own(group)

    def memory(self, memory: Memory) -> bool:
        """The whole judgement. Every memory passes it before it is given."""
        return self.group(Group.of(memory))


class Choice(NamedTuple):
    hit: Hit
    sure: bool  # Worth its text. Otherwise only its title is given.


def for_prompt(view: View, actor: Actor, prompt: str, given: Collection[str] = ()) -> list[Choice]:
    """At most three memories. `given` holds the ids of those that the assistant already has."""
    from memories.index import terms

    eligible, text = Eligible.here(view, actor), _cleaned(prompt[:_QUERY_CHARACTERS])
    chosen = _tied(eligible, paths.named_in(view, actor, text), given)
    count = len(terms.query_terms(text))
    if count >= _FEWEST_TERMS - 1 or terms.identifiers(text):
        matching = _matching(eligible, text, DURABLE_TYPES)
        chosen += [choice for choice in matching if choice.sure or count >= _FEWEST_TERMS]
    first = {choice.hit.memory.id: choice for choice in reversed(chosen)}
    best = [choice for choice in chosen if first[choice.hit.memory.id] is choice]
    # What was given still takes its place, or a repeated prompt would bring up ever worse matches.
    return [choice for choice in best[:MOST_FOR_A_PROMPT] if choice.hit.memory.id not in given]


def for_files(
    view: View, actor: Actor, files: Iterable[str], given: Collection[str] = ()
) -> list[Choice]:
    """The memories anchored or scoped to these files, the closest first."""
    named = []
    for entry in files:
        with suppress(InvalidInput):  # No memory can be tied to a name that `files` would refuse.
            named += paths.given(view, actor, [entry])
    return _tied(Eligible.here(view, actor), named, given)


def for_failure(
    view: View, actor: Actor, command: str, output: str, given: Collection[str] = ()
) -> list[Choice]:
    """The one past fix that surely matches what a failed command printed."""
    from memories.index import terms

    eligible, text = Eligible.here(view, actor), _telling_part(output)
    query = text
    if len(terms.query_terms(text)) < _FEWEST_TERMS:
        if not terms.identifiers(text):
            return []
        query = f"{_cleaned(command[:_LINE_CHARACTERS])}\n{text}"
    found = _quoting(eligible, text) or _matching(eligible, query, _FIX_TYPES)
    return [choice for choice in found[:1] if choice.sure and choice.hit.memory.id not in given]


def _tied(eligible: Eligible, files: Sequence[paths.File], given: Collection[str]) -> list[Choice]:
    def is_new(memory: Memory) -> bool:
        return memory.id not in given and eligible.memory(memory)

    with eligible.view.catalog() as catalog:
        tied = paths.tied(filter(eligible.memory, catalog.tied_to_files()), files)
    found = [Hit.whole(memory, for_file=True) for memory in filter(is_new, tied)]
    if any(hit.memory.head.status == PROPOSED for hit in found):
        with eligible.view.index() as (catalog, indexer):
            found = (
                hits.approved_first(catalog, indexer, found, eligible.group) if indexer else found
            )
    return [Choice(hit, True) for hit in found if is_new(hit.memory)]


def _ranked(
    eligible: Eligible,
    query: search.Query,
    types: Collection[str],
    *,
    from_history: bool | None = None,
) -> list[Hit]:
    found = search.rank(
        eligible.view,
        query,
        lambda group: (
            group.type in types
            and from_history in (None, group.from_history)
            and eligible.group(group)
        ),
        _CANDIDATES,
        threshold=eligible.view.config.threshold or 0,
    )
    usable = found.hits if found.mode != search.SUBSTRING else []
    return [hit for hit in usable if eligible.memory(hit.memory)]


def _matching(eligible: Eligible, text: str, types: Collection[str]) -> list[Choice]:
    """The sure matches, then the likely ones."""
    view = eligible.view
    query = search.embedded(view, text, view.models.ready())
    own = _chosen(query, _ranked(eligible, query, types, from_history=False))
    with view.catalog() as catalog:
        has_history = bool(catalog.counts(lambda group: group.from_history))
    # Commits are many, so they are ranked apart, and only the best sure one follows the team's.
    past = _chosen(query, _ranked(eligible, query, types, from_history=True)) if has_history else []
    return sorted([*own, *(c for c in past[:1] if c.sure)], key=lambda choice: not choice.sure)


def _chosen(query: search.Query, found: list[Hit]) -> list[Choice]:
    if query.vector is None:
        sure = [hit for hit in found if hit.score >= _SURE_BY_WORDS]
        likely = [hit for hit in found if not hit.weak]
    else:
        best = max((hit.margin for hit in found), default=0)
        near = [hit for hit in found if hit.margin >= best - _NEAR_THE_BEST]
        sure = [hit for hit in near if not hit.weak]
        likely = sorted(near, key=lambda hit: -hit.margin) if best >= _LIKELY else []
    # A rule that may apply is worth a look. A fix for what may be another bug only misleads.
    titles = (hit for hit in likely if hit not in sure and hit.memory.head.type != "bugfix")
    return [*(Choice(hit, True) for hit in sure), *(Choice(hit, False) for hit in titles)]


def _quoting(eligible: Eligible, output: str) -> list[Choice]:
    """The fixes that quote one of the output's error lines, whatever noise is around it."""
    from memories.index import terms

    errors = dict.fromkeys(line for line in output.splitlines() if _ERROR_LINE.search(line))
    # Tools put a prefix before a message, so its end after each colon counts too.
    ends = (line.split(": ", cuts)[-1] for line in errors for cuts in range(3))
    messages = [end for end in dict.fromkeys(ends) if len(terms.query_terms(end)) >= _FEWEST_TERMS]
    if not messages:
        return []
    wanted = [_words(message) for message in messages]
    return [
        Choice(hit, True)
        for hit in _ranked(eligible, search.Query("\n".join(errors)), _FIX_TYPES)
        if (held := _words(f"{hit.memory.head.title} {hit.section}"))
        and any(words in held for words in wanted)
    ]


def _words(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", text.casefold())))


def _cleaned(text: str) -> str:
    return _UNSTORABLE.sub(" ", _COLOURS.sub("", text)).strip()


def _telling_part(output: str) -> str:
    """A short output whole. Of a long one, the last lines that tell of errors, or its end."""
    text = _cleaned(_EXIT_STATUS.sub("", output[-_OUTPUT_CHARACTERS:]))
    if len(text) <= _QUERY_CHARACTERS:
        return text
    lines = dict.fromkeys(line.strip()[:_LINE_CHARACTERS] for line in text.splitlines())
    return ("\n".join(filter(_ERROR_LINE.search, lines)) or text)[-_QUERY_CHARACTERS:]
