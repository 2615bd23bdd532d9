"""An array that grows at its end."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Column:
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

    def keep(self, kept: NDArray[np.bool_]) -> None:
        self.values = self._buffer = self.values[kept]
