"""Scores documents by the words of a query: BM25, and literal matches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memories.index import bigrams, terms
from memories.index.arrays import Floats, Found, Mask
from memories.index.corpus import Corpus
from memories.index.words import language

_K1 = 1.2
_B = 0.75
_UNSEEN_DOCUMENTS = 10  # In a store of three memories, no word would look rare otherwise.
_MOST_WORDS = 0.7  # A section with more of the query than this is a literal match.
_FEW = 3  # A match counts for less when more documents than this have it.
_NAMED_IN_PASSING = 0.25


class Evidence(NamedTuple):
    """The word scores of one query. They are zero for documents that the filter refused."""

    bm25: Floats  # By document. 1: every term once, in a text of average length.
    literal: Floats  # By document. 1: it holds the whole query, and few others do.
    coverage: Floats  # By row: the share of the query that it holds, by rarity.
    anchored: NDArray[np.intp]  # The documents that have the whole query as an anchor.
    opaque: bool  # The query has no words, or is an identifier that no document holds.
    words: int
    terms: int
    language: int


def weigh(corpus: Corpus, query: str, admitted: Mask) -> Evidence:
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
    opaque = opaque and not len(tied)
    return Evidence(bm25, literal, coverage, tied, opaque, words, len(asked), language(query))


def anchored(corpus: Corpus, path: str, admitted: Mask) -> NDArray[np.intp]:
    return _holders(corpus, [terms.anchor_code(path)], admitted)


def _holders(corpus: Corpus, codes: list[int], admitted: Mask) -> NDArray[np.intp]:
    """The documents that hold all these terms in one section."""
    rows, held = np.unique(corpus.postings.find(codes).rows, return_counts=True)
    holders: NDArray[np.intp] = np.unique(corpus.owner.values[rows[held == len(codes)]])
    return holders[admitted[holders]]


def _bm25(corpus: Corpus, query: list[terms.Term], admitted: Mask) -> tuple[Floats, Floats]:
    lengths = corpus.length.values
    population = int(np.count_nonzero(admitted))
    mean_length = max(1.0, float(lengths @ admitted) / population)
    asked, rows, counts = _occurrences(corpus, query, admitted)
    owners = corpus.owner.values[rows]
    # From here on there is an entry for each term in each document, whatever its sections.
    _, starts = np.unique(asked * len(admitted) + owners, return_index=True)
    held, holders, frequency = asked[starts], owners[starts], np.add.reduceat(counts, starts)
    popularity = np.bincount(held, minlength=len(query))
    rarity = np.log((population + _UNSEEN_DOCUMENTS + 1) / (popularity + 0.5))
    # Where no document has a compound term, only its parts are scored.
    rarity *= (popularity > 0) | np.array([not term.compound for term in query], np.bool_)
    shares = rarity / (rarity.sum() or 1)
    damping = _K1 * (1 - _B + _B / mean_length * lengths[holders])
    gains = shares[held] * (_K1 + 1) * frequency / (frequency + damping)
    scores = np.bincount(holders, gains, minlength=len(admitted))
    coverage = np.bincount(rows, shares[asked], minlength=corpus.rows)
    return scores.astype(np.float32), coverage.astype(np.float32)


def _occurrences(corpus: Corpus, query: list[terms.Term], admitted: Mask) -> Found:
    """By term and then by row. A row that lacks a part of a name may hold the name whole."""
    codes = [(number, term.code) for number, term in enumerate(query)]
    codes += [(number, term.name) for number, term in enumerate(query) if term.name is not None]
    found = corpus.postings.find([code for _, code in codes])
    asked = np.array([number for number, _ in codes], np.intp)[found.terms]
    _, firsts = np.unique(asked * corpus.rows + found.rows, return_index=True)
    kept = firsts[admitted[corpus.owner.values[found.rows[firsts]]]]
    return Found(asked[kept], found.rows[kept], found.counts[kept])
