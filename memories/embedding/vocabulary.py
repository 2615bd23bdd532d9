"""Turns text into the default model's token ids."""

import re
import zlib
from pathlib import Path

from sentencepiece import SentencePieceProcessor

PADDING = 1
_CRC32 = 0xDE7A1F7E
_MOST_TOKENS = 512
_START, _END, _UNKNOWN = 0, 2, 3
_SPECIAL = {
    "<s>": _START,
    "<pad>": PADDING,
    "</s>": _END,
    "<unk>": _UNKNOWN,
    "<mask>": 250_001,
}
_AT_SPECIAL = re.compile(f"({'|'.join(_SPECIAL)})")


class Vocabulary:
    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        if zlib.crc32(data) != _CRC32:
            raise ValueError("the vocabulary has a wrong checksum")
        self._pieces = SentencePieceProcessor(model_proto=data)

    def tokens(self, text: str) -> list[int]:
        tokens: list[int] = []
        for part in _AT_SPECIAL.split(text):
            if part in _SPECIAL:
                tokens.append(_SPECIAL[part])
            else:
                # The model's ids are sentencepiece's, shifted by one.
                pieces = self._pieces.encode(part.encode("utf-8", "replace"))
                tokens.extend(piece + 1 if piece else _UNKNOWN for piece in pieces)
        return [_START, *tokens[: _MOST_TOKENS - 2], _END]
