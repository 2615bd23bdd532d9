"""The last resort, when the text index is unusable: look for the query's words in every text."""

import heapq
from collections.abc import Iterable

from memories.index import bigrams
from memories.index.document import chunks
from memories.index.match import Match
from memories.index.words import STOP_WORDS, WORD, folded


def search(query: str, documents: Iterable[tuple[str, str, str]], limit: int) -> list[Match]:
    """Rank (key, title, content) by the share of the query that each holds."""
    needles = _needles(query)
    scored = ((_share(needles, f"{title}\n{text}"), key, text) for key, title, text in documents)
    best = heapq.nlargest(limit, (each for each in scored if each[0]), key=lambda each: each[0])
    return [_match(needles, key, score, content) for score, key, content in best]


def _needles(query: str) -> set[str]:
    phrase = folded(query).strip()
    words = set(WORD.findall(folded(bigrams.without_runs(query))))
    words.update(map(folded, bigrams.of_query(query)))
    return (words - STOP_WORDS or words or {phrase}) - {""}


def _share(needles: set[str], text: str) -> float:
    haystack = folded(text)
    found = sum(len(needle) for needle in needles if needle in haystack)
    return found and found / sum(map(len, needles))


def _match(needles: set[str], key: str, score: float, content: str) -> Match:
    chunk = max(chunks(content), key=lambda each: _share(needles, content[each.start : each.end]))
    return Match(key, score, chunk.start, chunk.end, weak=score < 0.5)
