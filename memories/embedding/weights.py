"""Reads bfloat16 tensors from a safetensors file, whole or a few rows at a time."""

import json
import math
import threading
import weakref
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


class WeightsFile:
    """Uses plain reads, because the touched pages of a memory map would stay in the process."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        header_size = int.from_bytes(self._file.read(8), "little")
        if header_size > path.stat().st_size:
            raise ValueError("not a safetensors file")
        header = self._file.read(header_size)
        self._tensors = json.loads(header)
        self._data_start = 8 + header_size
        self.names = sorted(self._tensors.keys() - {"__metadata__"})
        self.checksum = zlib.crc32(header)
        """The CRC-32 of the header and of every whole tensor read so far."""

    def tensors(self, names: Sequence[str]) -> list[NDArray[np.float32]]:
        """Whole tensors. They share one block, which the system gets back when they are dropped."""
        shapes = [self._tensors[name]["shape"] for name in names]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        parts = np.split(np.empty(ends[-1], np.float32), ends[:-1])
        for name, part in zip(names, parts, strict=True):
            raw = self._read(self._tensors[name]["data_offsets"][0], part.size * 2)
            self.checksum = zlib.crc32(raw, self.checksum)
            _widen(raw, part)
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def rows(self, name: str, numbers: Sequence[int]) -> NDArray[np.float32]:
        start = self._tensors[name]["data_offsets"][0]
        width = self._tensors[name]["shape"][1]
        rows = np.empty(len(numbers) * width, np.float32)
        _widen(b"".join(self._read(start + n * width * 2, width * 2) for n in numbers), rows)
        return rows.reshape(-1, width)

    def _read(self, offset: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(self._data_start + offset)
            return self._file.read(size)


def _widen(raw: bytes, result: NDArray[np.float32]) -> None:
    """A bfloat16 is the upper half of a float32."""
    np.left_shift(np.frombuffer(raw, "<u2"), 16, out=result.view(np.uint32), dtype=np.uint32)
