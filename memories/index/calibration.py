"""How to read each model's cosines."""

import math
import re
from dataclasses import dataclass
from typing import Final

from memories.embedding import files

_REFERENCE_SIZE: Final = 170  # The size of store at which the thresholds hold as written.
_SMALLEST_SIZE, _LARGEST_SIZE = 50, 500  # Rising further would cut off real answers.
_RISE_WITH_SIZE: Final = 0.01  # The best of many scores higher by chance.


@dataclass(frozen=True, slots=True)
class Calibration:
    threshold: float  # Nine off-topic queries in ten stay under it, among _REFERENCE_SIZE memories.
    spread: float  # The range of its cosines relative to the default model's. It scales bonuses.
    related: float  # The cosine from which two short texts are about the same thing.

    def threshold_among(self, memories: int) -> float:
        """The threshold rises with the number of memories, as the best chance match does."""
        growth = math.log(min(max(memories, _SMALLEST_SIZE), _LARGEST_SIZE) / _REFERENCE_SIZE)
        return self.threshold + self.spread * _RISE_WITH_SIZE * growth


_DEFAULT: Final = Calibration(threshold=0.658, spread=1.0, related=0.75)
_MINILM: Final = Calibration(threshold=0.38, spread=3.0, related=0.6)  # English only.
_UNKNOWN: Final = Calibration(threshold=0.3, spread=2.0, related=0.9)  # A lenient guess.


def calibration_for(model: str) -> Calibration:
    if files.is_default(model):
        return _DEFAULT
    return _MINILM if re.search(r"all-MiniLM-L6-v2\b", model, re.IGNORECASE) else _UNKNOWN
