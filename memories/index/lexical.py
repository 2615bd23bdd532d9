"""Scores documents by the words of a query: BM25, and literal matches."""

import math
from dataclasses import dataclass
from typing import Final

import numpy as np
from numpy.typing import NDArray

from memories.index import bigrams, terms
from memories.index.corpus import Corpus

_K1: Final = 1.2
_B: Final = 0.75
_UNSEEN_DOCUMENTS: Final = 10  # In a store of three memories, no word would look rare otherwise.
_MOST_WORDS: Final = 0.7  # A section with more of the query than this is a literal match.
_FEW: Final = 3  # A match counts for less when more documents than this have it.
_NAMED_IN_PASSING: Final = 0.25


@dataclass(frozen=True, slots=True)
class Evidence:
    """The word scores of one query. They are zero for documents that the filter refused."""

    bm25: NDArray[np.float32]  # By document. 1: every term once, in a text of average length.
    literal: NDArray[np.float32]  # By document. 1: it holds the whole query, and few others do.
    coverage: NDArray[np.float32]  # By row: the share of the query that it holds, by rarity.
    anchored: NDArray[np.intp]  # The documents that have the whole query as an anchor.
    opaque: bool  # The query has no words, or is an identifier that no document holds.
    words: int
    terms: int = 0


def weigh(corpus: Corpus, query: str, admitted: NDArray[np.bool_]) -> Evidence:
    """Score the admitted documents. Statistics omit the others, so no score reveals them."""
    asked, identifiers = terms.query_terms(query), terms.identifiers(query)
    words = max(1, bigrams.count_words(query))
    bm25, coverage = _bm25(corpus, asked, admitted)
    best = corpus.highest(coverage)
    literal = np.maximum(best - _MOST_WORDS, 0) / (1 - _MOST_WORDS)
    literal *= _FEW / max(_FEW, float(literal.sum()))
    literal /= words**2  # Literal matches count most in queries of a word or two.
    for codes in identifiers:
        if len(holders := _holders(corpus, codes, admitted)) <= _FEW:
            literal[holders] = np.maximum(literal[holders], _NAMED_IN_PASSING * best[holders])
    for code in {terms.anchor_code(word) for word in query.split() if terms.may_be_path(word)}:
        holders = _holders(corpus, [code], admitted)
        literal[holders] += best[holders]
    tied = anchored(corpus, query, admitted)
    opaque = not asked or (words == 1 and bool(identifiers) and not literal.any())
    return Evidence(bm25, literal, coverage, tied, opaque and not len(tied), words, len(asked))


def anchored(corpus: Corpus, path: str, admitted: NDArray[np.bool_]) -> NDArray[np.intp]:
    return _holders(corpus, [terms.anchor_code(path)], admitted)


def _holders(corpus: Corpus, codes: list[int], admitted: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The documents that hold all these terms in one section."""
    rows, held = np.unique(corpus.postings.rows(codes), return_counts=True)
    holders: NDArray[np.intp] = np.unique(corpus.owner.values[rows[held == len(codes)]])
    return holders[admitted[holders]]


def _bm25(
    corpus: Corpus, query: list[terms.Term], admitted: NDArray[np.bool_]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    lengths = corpus.length.values
    population = int(np.count_nonzero(admitted))
    mean_length = max(1.0, float(lengths @ admitted) / population)
    scores, coverage = np.zeros(len(admitted), np.float32), np.zeros(corpus.rows, np.float32)
    total = 0.0
    for term in query:
        rows, counts = _occurrences(corpus, term)
        owners = corpus.owner.values[rows]
        inside = admitted[owners]
        rows, counts, owners = rows[inside], counts[inside], owners[inside]
        if term.compound and not len(rows):
            continue  # No document has this term, so only its parts are scored.
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        holders, frequency = owners[starts], np.add.reduceat(counts, starts)
        rarity = math.log((population + _UNSEEN_DOCUMENTS + 1) / (len(holders) + 0.5))
        damping = _K1 * (1 - _B + _B / mean_length * lengths[holders])
        scores[holders] += rarity * (_K1 + 1) * frequency / (frequency + damping)
        coverage[rows] += rarity
        total += rarity
    if total:
        scores /= total
        coverage /= total
    return scores, coverage


def _occurrences(corpus: Corpus, term: terms.Term) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    rows, counts = corpus.postings.find(term.code)
    if term.name is None:
        return rows, counts
    name_rows, name_counts = corpus.postings.find(term.name)
    rows, firsts = np.unique(np.concatenate((rows, name_rows)), return_index=True)
    return rows, np.concatenate((counts, name_counts))[firsts]
