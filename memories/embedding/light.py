"""The default model without torch: sentencepiece and ONNX Runtime."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray

from memories.embedding import files
from memories.embedding.base import DEFAULT_MODEL, lower_if_capitals
from memories.embedding.encoder import WIDTH, Encoder
from memories.embedding.vocabulary import Vocabulary
from memories.embedding.weights import WeightsFile

logger = logging.getLogger(__name__)

_ENCODER_CRC32: Final = 0xBF3A4EF0
# A text's tokens, and how its vector starts in float32.
_KNOWN_TOKENS: Final = (0, 3731, 35745, 7, 6817, 12207, 40, 456, 15123, 678, 4420, 16713, 2)
_KNOWN_START: Final = (
    0.015, 0.057, 0.018, 0.050, 0.037, 0.025, 0.002, -0.001, 0.062, 0.010, -0.095, -0.005,
    0.059, 0.051, -0.010, 0.041, -0.015, 0.020, 0.073, 0.012, 0.011, 0.016, 0.052, 0.069,
)  # fmt: skip
_MOST_DISTANCE: Final = 0.06  # Rounding alone gives about 0.02.


class LightEmbedder:
    def __init__(self, folder: Path, vocabulary: Vocabulary) -> None:
        self.name = DEFAULT_MODEL
        self.notice = ""
        self._vocabulary = vocabulary
        self._encoder = _load_encoder(folder / files.WEIGHTS, quantised=True)
        start = self._encoder.encode(_KNOWN_TOKENS)[: len(_KNOWN_START)]
        if not math.dist(start, _KNOWN_START) < _MOST_DISTANCE:
            self.notice = (
                "The quantised model gives wrong vectors on this processor, so float32 is used. "
                "Results are the same, but it is slower."
            )
            logger.warning("%s", self.notice)
            self._encoder = _load_encoder(folder / files.WEIGHTS, quantised=False)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = np.empty((len(texts), WIDTH), np.float32)
        for number, text in enumerate(texts):
            rows[number] = self._encoder.encode(self._vocabulary.tokens(text))
        return rows

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._encoder.encode(self._vocabulary.tokens(lower_if_capitals(text)))


def _load_encoder(path: Path, *, quantised: bool) -> Encoder:
    weights = WeightsFile(path)
    encoder = Encoder(weights, quantised)
    if path.stat().st_size != files.DEFAULT_WEIGHTS_SIZE or weights.checksum != _ENCODER_CRC32:
        raise ValueError("the weights have a wrong checksum")
    return encoder
