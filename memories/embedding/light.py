"""The default model without torch: sentencepiece and ONNX Runtime."""

import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import numpy as np
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from memories.embedding import files
from memories.embedding.base import DEFAULT_MODEL, lower_if_capitals
from memories.embedding.encoder import PADDING, WIDTH, Encoder
from memories.embedding.weights import WeightsFile

_ENCODER_CRC32: Final = 0xBF3A4EF0
_VOCABULARY_CRC32: Final = 0xDE7A1F7E
_MOST_TOKENS: Final = 512
_START, _END, _UNKNOWN = 0, 2, 3
_SPECIAL: Final = {
    "<s>": _START,
    "<pad>": PADDING,
    "</s>": _END,
    "<unk>": _UNKNOWN,
    "<mask>": 250_001,
}
_AT_SPECIAL: Final = re.compile(f"({'|'.join(_SPECIAL)})")


class LightEmbedder:
    def __init__(self, folder: Path) -> None:
        self.name = DEFAULT_MODEL
        # The encoder loads first, so that the vocabulary reuses the memory that it frees.
        self._encoder = _load_encoder(folder / files.WEIGHTS)
        self._pieces = _load_vocabulary(folder / files.VOCABULARY)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = np.empty((len(texts), WIDTH), np.float32)
        for number, text in enumerate(texts):
            rows[number] = self._encoder.encode(self._tokens(text))
        return rows

    def embed_query(self, text: str) -> NDArray[np.float32]:
        return self._encoder.encode(self._tokens(lower_if_capitals(text)))

    def _tokens(self, text: str) -> list[int]:
        tokens: list[int] = []
        for part in _AT_SPECIAL.split(text):
            if part in _SPECIAL:
                tokens.append(_SPECIAL[part])
            else:
                # The model's ids are sentencepiece's, shifted by one.
                pieces = self._pieces.encode(part.encode("utf-8", "replace"))
                tokens.extend(piece + 1 if piece else _UNKNOWN for piece in pieces)
        return [_START, *tokens[: _MOST_TOKENS - 2], _END]


def _load_vocabulary(path: Path) -> SentencePieceProcessor:
    vocabulary = path.read_bytes()
    if zlib.crc32(vocabulary) != _VOCABULARY_CRC32:
        raise ValueError("the vocabulary has a wrong checksum")
    return SentencePieceProcessor(model_proto=vocabulary)


def _load_encoder(path: Path) -> Encoder:
    weights = WeightsFile(path)
    encoder = Encoder(weights)
    if path.stat().st_size != files.DEFAULT_WEIGHTS_SIZE or weights.checksum != _ENCODER_CRC32:
        raise ValueError("the weights have a wrong checksum")
    return encoder
