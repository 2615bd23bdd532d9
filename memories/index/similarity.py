"""Which memories say much the same: by vectors, and by shared terms where those are missing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from memories.index import document
from memories.index.arrays import Floats, Mask
from memories.index.corpus import Corpus
from memories.index.ranking import Calibration

_RELATED_OVERLAP = 0.36
_FEWEST_SHARED = 3
_DOUBT = 0.04  # How far under the bar a cosine may be when the terms agree.
_SHORT, _LONG = 18, 170  # In terms.
_RISE_WITH_LENGTH = 0.07
_CROWD = 5
_ABOVE_THE_CROWD = 0.09
_NEARLY_THE_SAME = 0.93

Pair = tuple[int, int, float]
Apart = frozenset[frozenset[str]]  # Pairs of keys that are never paired.

_BATCH = 512
_SKETCH_WIDTH = 512
_SKETCH_ERROR = 0.12


def closeness(
    corpus: Corpus, analysed: bytes, vectors: Floats | None, admitted: Mask, model: Calibration
) -> Floats:
    """Each document's closeness to a new text, or zero if it is not close enough to mention."""
    head, _, postings = document.split(analysed)
    length = np.frombuffer(head, document.HEAD)["length"].astype(np.float32)
    rise = _rise_with_length(np.minimum(corpus.length.values, length))
    scores, open_cases = np.zeros(len(admitted), np.float32), admitted
    if vectors is not None:
        chunks = np.frombuffer(head, document.HEAD)["chunks"][0]  # The rest are of `use_when`.
        cosines = _cosines(corpus, vectors[:chunks])
        margin = cosines - rise - model.related
        scores = cosines * (admitted & (margin >= 0))
        open_cases = admitted & (margin < 0) & ((margin >= -_DOUBT) | ~corpus.embedded.values)
    if open_cases.any():
        overlap = _overlap(corpus, postings)
        scores += overlap * (open_cases & (overlap >= _RELATED_OVERLAP + rise))
    return scores


def standing_out(corpus: Corpus, vectors: Floats, others: Mask, model: Calibration) -> Mask:
    """The documents that are much closer to a text than its other neighbours are.

    In a store on one subject most texts have a related one, so that alone says little.
    """
    cosines = _cosines(corpus, vectors)
    crowd = np.sort(cosines[others])[-_CROWD] if np.count_nonzero(others) >= _CROWD else -1
    bar = min(float(crowd) + model.spread * _ABOVE_THE_CROWD, _NEARLY_THE_SAME)
    return np.asarray((cosines >= bar) | ~corpus.embedded.values, np.bool_)


def _rise_with_length(lengths: Floats) -> Floats:
    """How much the bar rises with length, since long texts resemble each other more."""
    return np.asarray(_RISE_WITH_LENGTH * np.log(lengths.clip(_SHORT, _LONG) / _SHORT), np.float32)


def _cosines(corpus: Corpus, vectors: Floats) -> Floats:
    """The cosine between the mean of these vectors and each document's mean vector."""
    centre = vectors.mean(axis=0)
    centre /= max(float(np.linalg.norm(centre)), 1e-9)
    cosines = corpus.total(corpus.vectors.cosines(centre, corpus.rows))
    cosines /= corpus.magnitude.values
    return cosines


def _overlap(corpus: Corpus, postings: bytes) -> Floats:
    """Dice's coefficient. A term counts once in each section that holds it, on both sides."""
    own = np.frombuffer(postings, document.POSTING)["term"]
    rows = corpus.postings.find(np.unique(own).tolist()).rows
    shared = corpus.total(np.bincount(rows, minlength=corpus.rows).astype(np.float32))
    shared *= shared >= min(_FEWEST_SHARED, len(own))
    sizes = corpus.total(corpus.chunks.values["terms"].astype(np.float32))
    return np.asarray(2 * shared.clip(0, len(own)) / (sizes + len(own)).clip(1), np.float32)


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
    """Finds likely duplicates. Each document keeps its nearest, so only new ones are compared.

    Making one copies what it needs of the corpus, so that `run` needs no lock.
    """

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
        self._rise, self._related = _rise_with_length(corpus.length.values), calibration.related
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
        admitted, bars = self._admitted, _RELATED_OVERLAP + self._rise
        numbers = np.flatnonzero(admitted)
        postings = self._owners.astype(np.int64) << 32 | self._terms
        held = np.unique(postings[admitted[self._owners]])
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
            bar = min(bars[one], bars[other])
            if shared >= min(_FEWEST_SHARED, len(others)) and overlap >= bar:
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
