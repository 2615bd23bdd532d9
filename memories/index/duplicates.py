"""Finds likely duplicates by their vectors, or by their terms where vectors are missing."""

from collections.abc import Iterator
from typing import Final

import numpy as np
from numpy.typing import NDArray

from memories.index.calibration import Calibration
from memories.index.corpus import Corpus
from memories.index.similarity import FEWEST_SHARED, RELATED_OVERLAP, rise_with_length

Floats = NDArray[np.float32]
Pair = tuple[int, int, float]

_BATCH: Final = 512
_SKETCH_WIDTH: Final = 512
_SKETCH_ERROR: Final = 0.12


def closest_pairs(
    corpus: Corpus, admitted: NDArray[np.bool_], calibration: Calibration
) -> list[Pair]:
    """Pair each document with its nearest earlier one, if near enough. Closest pairs first."""
    embedded = corpus.embedded.values
    rise = rise_with_length(corpus.length.values)
    pairs = list(
        _by_vectors(corpus, np.flatnonzero(admitted & embedded), calibration.related + rise)
    )
    if (admitted & ~embedded).any():
        by_terms = _by_terms(corpus, admitted, RELATED_OVERLAP + rise)
        pairs += [pair for pair in by_terms if not (embedded[pair[0]] and embedded[pair[1]])]
    return sorted(pairs, key=lambda pair: -pair[2])


def _by_vectors(corpus: Corpus, numbers: NDArray[np.intp], bars: Floats) -> Iterator[Pair]:
    centres = corpus.vectors.get(corpus.first_row.values[numbers])
    for position in np.flatnonzero(corpus.row_count.values[numbers] > 1):
        rows = corpus.rows_of(numbers[position])
        centres[position] = corpus.vectors.get(np.arange(rows.start, rows.stop)).sum(axis=0)
    centres /= corpus.magnitude.values[numbers, None]
    return _nearest(centres, numbers, bars)


def _by_terms(corpus: Corpus, admitted: NDArray[np.bool_], bars: Floats) -> Iterator[Pair]:
    """Terms hashed into short vectors find the candidates; Dice's coefficient judges them."""
    numbers = np.flatnonzero(admitted)
    terms, rows = corpus.postings.everything()
    owners = corpus.owner.values[rows]
    held = np.unique((owners.astype(np.int64) << 32 | terms)[admitted[owners]])
    owners, terms = held >> 32, held.astype(np.uint32)
    sketches = np.zeros((len(numbers), _SKETCH_WIDTH), np.float32)
    signs = np.where(terms >> 31, np.float32(1), np.float32(-1))
    np.add.at(sketches, (numbers.searchsorted(owners), terms % _SKETCH_WIDTH), signs)
    sketches /= np.linalg.norm(sketches, axis=1, keepdims=True).clip(1)
    starts = owners.searchsorted(np.arange(len(admitted) + 1))
    for one, other, _ in _nearest(sketches, numbers, bars - _SKETCH_ERROR):
        ones, others = (terms[starts[number] : starts[number + 1]] for number in (one, other))
        shared = len(np.intersect1d(ones, others, assume_unique=True))
        overlap = 2 * shared / (len(ones) + len(others))
        if shared >= min(FEWEST_SHARED, len(others)) and overlap >= min(bars[one], bars[other]):
            yield one, other, overlap


def _nearest(vectors: Floats, numbers: NDArray[np.intp], bars: Floats) -> Iterator[Pair]:
    for start in range(0, len(numbers), _BATCH):
        batch = slice(start, start + _BATCH)
        cosines = vectors[batch] @ vectors[: batch.stop].T
        cosines[:, start:] = np.tril(cosines[:, start:], -1)
        own, nearest = numbers[batch], numbers[cosines.argmax(axis=1)]
        highest = cosines.max(axis=1)
        for row in np.flatnonzero(highest >= np.minimum(bars[own], bars[nearest])):
            yield int(nearest[row]), int(own[row]), min(1.0, float(highest[row]))
