"""Finds likely duplicates by their vectors, or by their terms where vectors are missing.

Each document keeps its nearest one, so a later look compares only what is new.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

import numpy as np
from numpy.typing import NDArray

from memories.index.calibration import Calibration
from memories.index.corpus import Corpus
from memories.index.similarity import FEWEST_SHARED, RELATED_OVERLAP, rise_with_length

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Pair = tuple[int, int, float]
Apart = frozenset[frozenset[str]]  # Pairs of keys that are never paired.

_BATCH: Final = 512
_SKETCH_WIDTH: Final = 512
_SKETCH_ERROR: Final = 0.12


@dataclass(frozen=True)
class Known:
    """The outcome of a comparison, by document number."""

    keys: list[str] = field(default_factory=list)  # The corpus's own list, until it renumbers.
    compared: Mask = field(default_factory=lambda: np.zeros(0, np.bool_))
    apart: Apart = frozenset()
    pairs: tuple[Pair, ...] = ()  # The second of each is the document whose nearest is the first.

    def closest(self) -> list[tuple[str, str, float]]:
        scores = {(min(one, other), max(one, other)): score for one, other, score in self.pairs}
        ordered = sorted(scores.items(), key=lambda item: (-item[1], item[0]))
        return [(self.keys[one], self.keys[other], score) for (one, other), score in ordered]


class Comparison:
    """Making one copies what it needs of the corpus, so that `run` needs no lock."""

    def __init__(
        self, corpus: Corpus, admitted: Mask, calibration: Calibration, known: Known, apart: Apart
    ) -> None:
        known = known if known.keys is corpus.keys else Known()
        self._keys, self._admitted, self._apart = corpus.keys, admitted, apart
        self._new = new = admitted.copy()
        new[: len(known.compared)] &= ~known.compared
        for key in {key for pair in apart ^ known.apart for key in pair}:
            if (number := corpus.number_of(key)) is not None:
                new[number] = admitted[number]
        for one, other, _ in known.pairs:
            new[other] |= admitted[other] and not admitted[one]
        self._kept = [pair for pair in known.pairs if admitted[pair[1]] and not new[pair[1]]]
        if not new.any():
            return
        self._never: dict[int, list[int]] = defaultdict(list)
        for first, second in (map(corpus.number_of, pair) for pair in apart if len(pair) == 2):
            if first is not None and second is not None:
                self._never[first].append(second)
                self._never[second].append(first)
        self._embedded = corpus.embedded.values.copy()
        self._rise, self._related = rise_with_length(corpus.length.values), calibration.related
        self._centres = _centres(corpus, np.flatnonzero(admitted & self._embedded))
        if (admitted & ~self._embedded).any():
            self._terms, rows = corpus.postings.everything()
            self._owners = corpus.owner.values[rows]

    def run(self) -> Known:
        pairs = list(self._kept)
        if self._new.any():
            embedded = self._embedded
            numbers = np.flatnonzero(self._admitted & embedded)
            pairs += self._nearest(self._centres, numbers, self._related + self._rise)
            if (self._admitted & ~embedded).any():
                pairs += [p for p in self._by_terms() if not (embedded[p[0]] and embedded[p[1]])]
        return Known(self._keys, self._admitted, self._apart, tuple(pairs))

    def _by_terms(self) -> Iterator[Pair]:
        """Terms hashed into short vectors find the candidates; Dice's coefficient judges them."""
        admitted, bars = self._admitted, RELATED_OVERLAP + self._rise
        numbers = np.flatnonzero(admitted)
        held = np.unique(
            (self._owners.astype(np.int64) << 32 | self._terms)[admitted[self._owners]]
        )
        owners, terms = held >> 32, held.astype(np.uint32)
        sketches = np.zeros((len(numbers), _SKETCH_WIDTH), np.float32)
        signs = np.where(terms >> 31, np.float32(1), np.float32(-1))
        np.add.at(sketches, (numbers.searchsorted(owners), terms % _SKETCH_WIDTH), signs)
        sketches /= np.linalg.norm(sketches, axis=1, keepdims=True).clip(1)
        starts = owners.searchsorted(np.arange(len(admitted) + 1))
        for one, other, _ in self._nearest(sketches, numbers, bars - _SKETCH_ERROR):
            ones, others = (terms[starts[number] : starts[number + 1]] for number in (one, other))
            shared = len(np.intersect1d(ones, others, assume_unique=True))
            overlap = 2 * shared / (len(ones) + len(others))
            if shared >= min(FEWEST_SHARED, len(others)) and overlap >= min(bars[one], bars[other]):
                yield one, other, overlap

    def _nearest(self, vectors: Floats, numbers: NDArray[np.intp], bars: Floats) -> Iterator[Pair]:
        """Each new document's nearest, among the old ones and the new ones before it."""
        order = np.argsort(self._new[numbers], kind="stable")
        vectors, numbers = vectors[order], numbers[order]
        positions = np.full(len(self._new), len(numbers))
        positions[numbers] = np.arange(len(numbers))
        for start in range(int(np.count_nonzero(~self._new[numbers])), len(numbers), _BATCH):
            batch = slice(start, start + _BATCH)
            own, cosines = numbers[batch], vectors[batch] @ vectors[: batch.stop].T
            cosines[:, start:] = np.tril(cosines[:, start:], -1)
            for row, number in enumerate(own.tolist()):
                if number in self._never:
                    columns = positions[self._never[number]]
                    cosines[row, columns[columns < cosines.shape[1]]] = 0
            nearest, highest = numbers[cosines.argmax(axis=1)], cosines.max(axis=1)
            for found in np.flatnonzero(highest >= np.minimum(bars[own], bars[nearest])):
                yield int(nearest[found]), int(own[found]), min(1.0, float(highest[found]))


def _centres(corpus: Corpus, numbers: NDArray[np.intp]) -> Floats:
    centres = corpus.vectors.get(corpus.first_row.values[numbers])
    counts = corpus.row_count.values[numbers]
    for step in range(1, int(counts.max(initial=0))):
        longer = np.flatnonzero(counts > step)
        centres[longer] += corpus.vectors.get(corpus.first_row.values[numbers[longer]] + step)
    centres /= corpus.magnitude.values[numbers, None]
    return centres
