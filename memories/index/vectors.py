"""The vectors of all rows, compared exactly."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

_BLOCK: Final = 4096


class Vectors:
    """Vectors are held in fixed blocks, so growing copies nothing. A missing vector is zeros."""

    def __init__(self) -> None:
        self._blocks: dict[int, NDArray[np.float32]] = {}
        self._width = 0

    def set(self, row: int, vectors: NDArray[np.float32]) -> None:
        """Store vectors at consecutive rows."""
        if self._blocks and vectors.shape[1] != self._width:
            raise ValueError("vectors of two models cannot share an index")
        self._width = vectors.shape[1]
        for position, vector in enumerate(vectors, row):
            number, offset = divmod(position, _BLOCK)
            if number not in self._blocks:
                self._blocks[number] = np.zeros((_BLOCK, self._width), np.float32)
            self._blocks[number][offset] = vector

    def get(self, rows: NDArray[np.intp]) -> NDArray[np.float32]:
        found = np.zeros((len(rows), self._width), np.float32)
        numbers, offsets = np.divmod(rows, _BLOCK)
        for number, block in self._blocks.items():
            inside = numbers == number
            found[inside] = block[offsets[inside]]
        return found

    def cosines(self, vector: NDArray[np.float32], rows: int) -> NDArray[np.float32]:
        found = np.zeros(rows, np.float32)
        for number, block in self._blocks.items():
            part = found[number * _BLOCK : (number + 1) * _BLOCK]
            np.matmul(block[: len(part)], vector, out=part)
        return found

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Keep only these rows, and renumber them."""
        blocks, self._blocks = self._blocks, {}
        for number in sorted(blocks):
            inside = kept[number * _BLOCK : (number + 1) * _BLOCK]
            first = int(np.count_nonzero(kept[: number * _BLOCK]))
            self.set(first, blocks.pop(number)[: len(inside)][inside])
