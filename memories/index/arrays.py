"""The growing arrays that hold the index: plain columns, vectors and postings."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

_BLOCK = 4096
_COUNT_BITS = 6
_TERM_SHIFT = 32
_LOW_HALF = np.uint64(2**_TERM_SHIFT - 1)
_MERGE_RATIO = 4
_LARGEST_MERGE = 2**19  # In postings. A larger merge would slow the search that does it.


class Column:
    """An array that grows at its end."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._buffer: NDArray[Any] = np.empty(0, dtype)
        self.values: NDArray[Any] = self._buffer

    def extend(self, values: NDArray[Any]) -> None:
        used, needed = len(self.values), len(self.values) + len(values)
        if needed > len(self._buffer):
            self._buffer = np.empty(needed * 2, self._buffer.dtype)
            self._buffer[:used] = self.values
        self._buffer[used:needed] = values
        self.values = self._buffer[:needed]

    def keep(self, kept: Mask) -> None:
        self.values = self._buffer = self.values[kept]


class Vectors:
    """Vectors are held in fixed blocks, so growing copies nothing. A missing vector is zeros."""

    def __init__(self) -> None:
        self._blocks: dict[int, Floats] = {}
        self._width = 0

    def set(self, row: int, vectors: Floats) -> None:
        """Store vectors at consecutive rows."""
        if self._blocks and vectors.shape[1] != self._width:
            raise ValueError("vectors of two models cannot share an index")
        self._width = vectors.shape[1]
        for position, vector in enumerate(vectors, row):
            number, offset = divmod(position, _BLOCK)
            if number not in self._blocks:
                self._blocks[number] = np.zeros((_BLOCK, self._width), np.float32)
            self._blocks[number][offset] = vector

    def get(self, rows: NDArray[np.intp]) -> Floats:
        found = np.zeros((len(rows), self._width), np.float32)
        numbers, offsets = np.divmod(rows, _BLOCK)
        for number, block in self._blocks.items():
            inside = numbers == number
            found[inside] = block[offsets[inside]]
        return found

    def cosines(self, vector: Floats, rows: int) -> Floats:
        found = np.zeros(rows, np.float32)
        for number, block in self._blocks.items():
            part = found[number * _BLOCK : (number + 1) * _BLOCK]
            np.matmul(block[: len(part)], vector, out=part)
        return found

    def keep(self, kept: Mask) -> None:
        """Keep only these rows, and renumber them."""
        blocks, self._blocks = self._blocks, {}
        for number in sorted(blocks):
            inside = kept[number * _BLOCK : (number + 1) * _BLOCK]
            first = int(np.count_nonzero(kept[: number * _BLOCK]))
            self.set(first, blocks.pop(number)[: len(inside)][inside])


class Found(NamedTuple):
    terms: NDArray[np.intp]  # Positions among the terms that were asked for.
    rows: NDArray[np.intp]
    counts: NDArray[np.intp]


class Postings:
    """The inverted index: which rows hold a term, and how often.

    A posting is one integer (term, row, count from the high bits down), so a sorted array is an
    index. New postings make a small sorted run of their own, and runs of like size are merged.
    """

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

    def keep(self, kept: Mask) -> None:
        """Keep only these rows, and renumber them."""
        drop = np.cumsum(~kept).astype(np.uint64) << _COUNT_BITS
        for number, run in enumerate(self._runs):
            rows = (run & _LOW_HALF) >> _COUNT_BITS
            self._runs[number] = (run - drop[rows])[kept[rows]]
