"""The inverted index: which rows hold a term, and how often.

A posting is one integer (term, row, count from the high bits down), so a sorted array is an
index. New postings make a small sorted run of their own, and runs of like size are merged.
"""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

_COUNT_BITS: Final = 6
_TERM_SHIFT: Final = 32
_LOW_HALF: Final = np.uint64(2**_TERM_SHIFT - 1)
_MERGE_RATIO: Final = 4
_LARGEST_MERGE: Final = 2**19  # In postings. A larger merge would slow the search that does it.


class Found(NamedTuple):
    terms: NDArray[np.intp]  # Positions among the terms that were asked for.
    rows: NDArray[np.intp]
    counts: NDArray[np.intp]


class Postings:
    def __init__(self) -> None:
        self._runs: list[NDArray[np.uint64]] = []

    def add(
        self, terms: NDArray[np.uint32], rows: NDArray[np.intp], counts: NDArray[np.uint8]
    ) -> None:
        """Add postings. Their rows must come after all the rows that were added before."""
        run = terms.astype(np.uint64)
        run <<= _TERM_SHIFT
        run |= rows.astype(np.uint64) << _COUNT_BITS
        run |= counts
        while self._runs and len(self._runs[-1]) <= min(_MERGE_RATIO * len(run), _LARGEST_MERGE):
            run = np.concatenate((self._runs.pop(), run))
        run.sort()
        self._runs.append(run)

    def find(self, terms: Sequence[int]) -> Found:
        """The postings of these terms, by term and then by row."""
        lowest = np.array(terms, np.uint64) << _TERM_SHIFT
        highest = lowest | _LOW_HALF
        spans = [
            (run, run.searchsorted(lowest).tolist(), run.searchsorted(highest, "right").tolist())
            for run in self._runs
        ]
        pieces = [
            run[starts[n] : ends[n]] for n in range(len(terms)) for run, starts, ends in spans
        ]
        low = (np.concatenate([lowest[:0], *pieces]) & _LOW_HALF).astype(np.intp)
        owners = np.arange(len(terms)).repeat(len(spans)).repeat([len(piece) for piece in pieces])
        return Found(owners, low >> _COUNT_BITS, low & (2**_COUNT_BITS - 1))

    def everything(self) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
        """The term and the row of each posting."""
        every = np.concatenate(self._runs)
        rows = (every & _LOW_HALF) >> _COUNT_BITS
        return (every >> _TERM_SHIFT).astype(np.uint32), rows.astype(np.intp)

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Keep only these rows, and renumber them."""
        drop = np.cumsum(~kept).astype(np.uint64) << _COUNT_BITS
        for number, run in enumerate(self._runs):
            rows = (run & _LOW_HALF) >> _COUNT_BITS
            self._runs[number] = (run - drop[rows])[kept[rows]]
