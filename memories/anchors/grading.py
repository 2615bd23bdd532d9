"""Judge a change of code against what a memory states: harmless, worth a look, or contradicting."""

import difflib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise, takewhile
from typing import NamedTuple

from memories.anchors import claims
from memories.anchors.claims import Claim, Contradiction, is_number, root, stem, terms
from memories.anchors.diffs import cut, shared_start
from memories.anchors.syntax import Reading, Token

_MAX_COMPARISONS = 4_000_000  # difflib is quadratic at worst.
_QUOTED_CHARACTERS = 80
_CONSTANTS = frozenset({"true", "false", "none", "null", "nil"})
_OPERATORS = frozenset(
    {"==", "!=", "===", "!==", "<", "<=", ">", ">=", "&&", "||", "??", "!", "not", "and", "or"}
)
_ASSIGNS = frozenset({"=", ":", ":=", "=>"})
_CONDITIONS = frozenset({"if", "elif", "elsif", "unless", "case", "when", "guard", "?"})
_LIST_SIGNS = frozenset({",", "|", "||", "or", "-", "case"})
_UNIT_WORDS = """ns nanos nanosecond, us micros microsecond, ms milli millisecond, s sec second,
    m min minute, h hour, d day, w week, month, year, k kb ki kib, mb mi mib, g gb gi gib"""
_UNITS = {
    spelling: unit
    for unit, words in enumerate(_UNIT_WORDS.split(","))
    for word in words.split()
    for spelling in ((word, f"{word}s") if len(word) > 2 else (word,))
}


class _Edit(NamedTuple):
    """One run of tokens that was replaced."""

    removed: list[str]
    added: list[str]
    before: list[str]  # The tokens that precede it on its line.
    after: list[str]  # The tokens that follow it on its line.
    around: list[str]  # The nearest tokens on the unchanged lines above and below.
    below: list[str]  # The tokens of the line after the added ones.
    now: str  # The line where the added tokens start. Empty if there are none.


def contradiction(claim: Claim, old: Reading, new: Reading) -> Contradiction | None:
    """The plainest way in which the change touches what the claim states, if it does."""
    change = _Change(claim, old, new)
    for rule in (
        change.lost_value,
        change.lost_name,
        change.lost_phrase,
        change.new_unit,
        change.new_value,
        change.longer_list,
        change.lost_together,
        change.new_operator,
        change.denied_addition,
        change.new_name,
        change.new_condition,
        change.lost_word,
        change.lost_choice,
        change.lost_note,
    ):
        for quotes in rule():
            return Contradiction(*(cut(" ".join(q.split()), _QUOTED_CHARACTERS) for q in quotes))
    return None


class _Change:
    """Each rule yields what the memory says and what the code has now."""

    def __init__(self, claim: Claim, old: Reading, new: Reading) -> None:
        self._claim, self._old, self._new = claim, old, new
        self._edits = list(_edits(old, new)) if old.shape != new.shape else []
        self._had = _count(token.text for token in old.tokens)
        self._has = _count(token.text for token in new.tokens)
        # The value of an anchored constant or key, which is then all that the memory can mean.
        texts = pairwise([*(token.text for token in old.tokens), ""])
        values = [text for text, then in texts if _is_setting(text) and then not in _ASSIGNS]
        one_line = len({token.line for token in old.tokens}) == 1
        self._only_value = values if one_line and len(values) == 1 else None

    def lost_value(self) -> Iterator[tuple[str, str]]:
        """A stated number was removed. A common or converted one counts only on a fitting line."""
        for edit in self._edits:
            for term in filter(is_number, _count(edit.removed) - _count(edit.added)):
                if self._lost(term) and (said := self._claim.states_number(term)):
                    telling = said == term and not self._has[term] and term not in ("0", "1")
                    telling = telling or self._only_value == edit.removed
                    if telling or self._names_any([*edit.before, *edit.removed, *edit.after]):
                        yield said, _replacement(term, edit) if said == term else edit.now

    def lost_name(self) -> Iterator[tuple[str, str]]:
        """A name or literal that the memory writes as code is nowhere in the code any more."""
        for edit in self._edits:
            for term in _count(edit.removed):
                if self._is_name(term) and not self._still_has(term):
                    yield term, _replacement(term, edit)

    def lost_word(self) -> Iterator[tuple[str, str]]:
        """The same for a word of its prose, if that was a whole name or string in the code."""
        for edit in self._edits:
            for word in (token.strip("\"':") for token in edit.removed):
                if word.isidentifier() and self._is_plain(word) and not self._still_has(word):
                    yield word, _replacement(word, edit)

    def lost_choice(self) -> Iterator[tuple[str, str]]:
        """A stated word left a constant's name, as in `HASH_BCRYPT`, or a setting's short text."""
        kept = {part.lower() for term in self._has for part in claims.parts(term)}
        for edit in self._edits:
            if not len(edit.removed) == len(edit.added) == 1:
                continue
            old, new = edit.removed[0], edit.added[0]
            constants = old.isupper() and new.isupper() and old.split("_")[0] == new.split("_")[0]
            setting = self._only_value == [old] and _ASSIGNS.intersection(edit.before[-1:])
            if constants or (setting and old.count(" ") < 3):
                for word in claims.parts(old):
                    if self._is_plain(word) and word.lower() not in kept:
                        yield word.lower(), new

    def new_unit(self) -> Iterator[tuple[str, str]]:
        """A stated number stayed, and its unit did not."""
        for edit in self._edits:
            was, now = _units(edit.removed), _units(edit.added)
            if not (was and now and was.isdisjoint(now)):
                continue
            beside = _count([*edit.before[-4:], *edit.after[:2]])
            for term in filter(is_number, beside + (_count(edit.removed) & _count(edit.added))):
                if term in self._claim.names:
                    yield f"{term} ({' '.join(edit.removed)})", edit.now

    def lost_phrase(self) -> Iterator[tuple[str, str]]:
        """The code had a quoted expression such as `logging.log` word for word, and has not now."""
        before, after = (_spelled(t.text for t in side.tokens) for side in (self._old, self._new))
        for phrase in self._claim.phrases:
            wanted = _spelled([phrase])
            if len(words := wanted.split()) > 1 and wanted in before and wanted not in after:
                touching = (
                    edit.now
                    for edit in self._edits
                    if set(words) & set(_count([*edit.removed, *edit.before[-2:], *edit.after[:2]]))
                )
                yield phrase, next(touching, "")

    def new_value(self) -> Iterator[tuple[str, str]]:
        """A setting that the memory names has another value, which it may have put in words."""
        for edit in self._edits:
            one_for_one = len(edit.removed) == len(edit.added) == 1
            if not (one_for_one and _ASSIGNS.intersection(edit.before[-1:])):
                continue
            # A number or string that the memory spells out is judged by the other rules.
            old = edit.removed[0]
            spelled = edit.added if old.lower() in _CONSTANTS else [old, *edit.added]
            if not _is_setting(old) or any(map(self._claim.mentions, _count(spelled))):
                continue
            switch = self._only_value == [old] and old.lower() in ("true", "false")
            # What precedes a comma belongs to another setting.
            own = list(takewhile(",".__ne__, reversed(edit.before[-4:])))[::-1]
            for key in _count(own[-2:] if switch else own):
                words = claims.parts(key)
                if switch or self._is_name(key) or (words and all(map(self._is_plain, words))):
                    yield f"{key} ({old})", edit.added[0]

    def longer_list(self) -> Iterator[tuple[str, str]]:
        """An item joined a list whose items the memory gives as all that there are."""
        for edit in self._edits if self._claim.exclusive else ():
            if edit.removed:
                continue
            in_words = any(token.startswith(("%w", "%i")) for token in edit.before)  # Ruby's lists.
            if in_words or _LIST_SIGNS & {edit.added[0], edit.added[-1]}:
                # A line that holds one item and no more has its fellows on the lines around it.
                beside = [*edit.before[-6:], *edit.after[:6]]
                alone = len(edit.added) == 2 and len(beside) < 2 and self._claim.limits
                near = _count(beside + edit.around if alone else beside)
                if sum(map(self._claim.mentions, near)) > 1:
                    yield f'"{self._claim.exclusive}"', edit.now

    def lost_together(self) -> Iterator[tuple[str, str]]:
        """Code that used several stated names was deleted, though each is still used elsewhere."""
        for edit in self._edits:
            names = [t for t in _count(edit.removed) if self._is_name(t) and self._lost(t)]
            if len(names) > 1 and not edit.added:
                yield " with ".join(names[:2]), ""

    def new_operator(self) -> Iterator[tuple[str, str]]:
        """A comparison or condition on a stated name or number has another operator."""
        was, now = (Counter(t.text for t in side.tokens) for side in (self._old, self._new))
        for edit in self._edits:
            if any(now[sign] < was[sign] for sign in _OPERATORS.intersection(edit.removed)):
                near = _count([*edit.before[-1:], *edit.after[:1]])
                if edit.added and (stated := [term for term in near if term in self._claim.names]):
                    yield stated[0], edit.now

    def denied_addition(self) -> Iterator[tuple[str, str]]:
        """The code gained something that the memory says it does not have or do."""
        known = {root(word) for term in self._had for word in (term, *claims.parts(term))}
        for edit in self._edits:
            for term in _count(edit.added):
                for word in map(root, (term, *claims.parts(term))):
                    if word in self._claim.denied and word not in known:
                        yield f'"{self._claim.denied[word]}"', edit.now

    def new_name(self) -> Iterator[tuple[str, str]]:
        """The code gained a name that the memory states. It is usually stated as being absent."""
        before = " ".join([*self._had, *self._old.annotations])
        absent = [name for name in self._claim.names if self._is_name(name) and name not in before]
        for edit in self._edits:
            for term in _count(edit.added):
                for name in sorted(absent):
                    if term == name or (name[0].isupper() and term.endswith(name)):
                        yield name, edit.now

    def new_condition(self) -> Iterator[tuple[str, str]]:
        """What the memory says is always done now depends on a condition."""
        if not self._claim.exclusive or _conditions(self._new) <= _conditions(self._old):
            return
        for edit in self._edits:
            if _CONDITIONS.intersection(edit.added) and self._names_any(edit.added + edit.below):
                yield f'"{self._claim.exclusive}"', edit.now

    def lost_note(self) -> Iterator[tuple[str, str]]:
        """The memory names something that left a type annotation or a comment."""
        claim, old, new = self._claim, self._old, self._new
        had, has = _count(old.annotations), _count(new.annotations)
        kept = {term.lower() for term in has}  # `List[int]` became `list[int]`.
        for term in had - has:
            stated = term in claim.names or (self._is_plain(term) and term.lower() not in kept)
            if stated and self._has[term] <= self._had[term]:
                yield term, " ".join(has - had)
        had, has = _count(old.comments), _count(new.comments)
        for term in had - has:
            stated = term in claim.names or (claim.about_comments and self._is_plain(term))
            if stated and not (has[term] or self._still_has(term)):
                yield term, " ".join(t for t in has - had if is_number(t) == is_number(term))

    def _lost(self, term: str) -> bool:
        return self._has[term] < self._had[term]

    def _still_has(self, term: str) -> bool:
        return bool(self._has[term]) or any(term in terms(note) for note in self._new.annotations)

    def _is_name(self, term: str) -> bool:
        return term in self._claim.names and not is_number(term)

    def _is_plain(self, term: str) -> bool:
        return stem(term) in self._claim.words

    def _names_any(self, tokens: Sequence[str]) -> bool:
        words = (term for term in _count(tokens) if not is_number(term))
        return any(self._claim.mentions(w) for word in words for w in (word, *claims.parts(word)))


def _count(texts: Iterable[str]) -> Counter[str]:
    """How often each term occurs. A version such as 4.8.1 also counts as 4.8 and as 4."""
    found = Counter(terms(" ".join(texts)))
    for term, times in list(found.items()):
        pieces = term.split(".")
        for length in range(1, len(pieces)) if len(pieces) > 2 else ():
            found[".".join(pieces[:length])] += times
    return found


def _spelled(texts: Iterable[str]) -> str:
    """The words, numbers and comparison signs of some code, each between spaces."""
    pieces = re.split(r"([<>!=]=+|&&|\|\||[<>])", " ".join(texts))
    words = ([piece] if piece in _OPERATORS else terms(piece) for piece in pieces)
    return f" {' '.join(chain.from_iterable(words))} "


def _units(tokens: list[str]) -> set[int]:
    """The units of time or size in a short run such as `from_secs`, `time.Hour` or `"5m"`."""
    words = claims.parts(" ".join(tokens)) if len(tokens) <= 2 else []
    if len(words) == 1 and len(words[0]) < 3 and not re.search(r"\d", "".join(tokens)):
        return set()  # A lone `s` or `ms` is a variable.
    return {_UNITS[word.lower()] for word in words if word.lower() in _UNITS}


def _conditions(reading: Reading) -> int:
    return sum(token.text in _CONDITIONS for token in reading.tokens)


def _is_setting(token: str) -> bool:
    """Whether it is a literal, other than a version: those change without touching a memory."""
    literal = token[0].isdigit() or token[-1] in "\"'" or token.lower() in _CONSTANTS
    return literal and not re.search(r"\d\.\d+\.|[\"'][\^~>=v]*\d|@v?\d", token)


def _replacement(term: str, edit: _Edit) -> str:
    if len(edit.removed) == len(edit.added) == 1:
        return edit.added[0]
    fresh = _count(edit.added) - _count(edit.removed)
    alike = [other for other in fresh if is_number(other) == is_number(term)]
    return alike[0] if len(alike) == 1 else edit.now


def _edits(old: Reading, new: Reading) -> Iterator[_Edit]:
    """Compare by lines first, which is quick, and then by tokens within the lines that differ."""
    lines = [[list(line) for _, line in groupby(r.tokens, lambda t: t.line)] for r in (old, new)]
    texts = [[" ".join(token.text for token in line) for line in side] for side in lines]
    by_line = {line[0].line: [token.text for token in line] for line in lines[1]}
    for old_lines, new_lines in _differences(*texts):
        was = [token for line in lines[0][old_lines] for token in line]
        now = [token for line in lines[1][new_lines] for token in line]
        start, stop = new_lines.start, new_lines.stop
        above = [t.text for line in lines[1][max(start - 3, 0) : start] for t in line]
        under = [t.text for line in lines[1][stop : stop + 3] for t in line]
        for removed, added in _differences([t.text for t in was], [t.text for t in now]):
            side, run = (now, added) if now[added] else (was, removed)
            yield _Edit(
                [token.text for token in was[removed]],
                [token.text for token in now[added]],
                [t.text for t in side[: run.start][-20:] if t.line == side[run.start].line],
                [t.text for t in side[run.stop :][:20] if t.line == side[run.stop - 1].line],
                [*above[-6:], *under[:6]],
                by_line.get(now[added][-1].line + 1, []) if now[added] else [],
                _line(new, now[added]),
            )


def _line(reading: Reading, tokens: list[Token]) -> str:
    """The source line of the tokens' first condition, or else of their first word."""
    telling = (token for token in tokens if token.text in _CONDITIONS)
    words = (token for token in tokens if terms(token.text))
    token = next(chain(telling, words, tokens), None)
    if token is None or token.line < 0:
        return " ".join(token.text for token in tokens)
    return reading.lines[token.line]


def _differences(old: list[str], new: list[str]) -> Iterator[tuple[slice, slice]]:
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if len(old) * len(new) > _MAX_COMPARISONS:
        yield slice(start, start + len(old)), slice(start, start + len(new))
        return
    for tag, a, b, c, d in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if tag != "equal":
            yield slice(start + a, start + b), slice(start + c, start + d)
