"""Which memories say much the same as a new text: by vectors, and by shared terms."""

from typing import Final

import numpy as np
from numpy.typing import NDArray

from memories.index import document
from memories.index.calibration import Calibration
from memories.index.corpus import Corpus

Floats = NDArray[np.float32]

RELATED_OVERLAP: Final = 0.36
FEWEST_SHARED: Final = 3
_DOUBT: Final = 0.04  # How far under the bar a cosine may be when the terms agree.
_SHORT, _LONG = 18, 170  # In terms.
_RISE_WITH_LENGTH: Final = 0.07
_CROWD: Final = 5
_ABOVE_THE_CROWD: Final = 0.09
_NEARLY_THE_SAME: Final = 0.93


def closeness(
    corpus: Corpus,
    analysed: bytes,
    vectors: Floats | None,
    *,
    admitted: NDArray[np.bool_],
    calibration: Calibration,
) -> Floats:
    """Each document's closeness to a new text, or zero if it is not close enough to mention."""
    head, _, postings = document.split(analysed)
    length = np.frombuffer(head, document.HEAD)["length"].astype(np.float32)
    rise = rise_with_length(np.minimum(corpus.length.values, length))
    scores, open_cases = np.zeros(len(admitted), np.float32), admitted
    if vectors is not None:
        chunks = np.frombuffer(head, document.HEAD)["chunks"][0]  # The rest are of `use_when`.
        cosines = _cosines(corpus, vectors[:chunks])
        margin = cosines - rise - calibration.related
        scores = cosines * (admitted & (margin >= 0))
        open_cases = admitted & (margin < 0) & ((margin >= -_DOUBT) | ~corpus.embedded.values)
    if open_cases.any():
        overlap = _overlap(corpus, postings)
        scores += overlap * (open_cases & (overlap >= RELATED_OVERLAP + rise))
    return scores


def standing_out(
    corpus: Corpus, vectors: Floats, others: NDArray[np.bool_], calibration: Calibration
) -> NDArray[np.bool_]:
    """The documents that are much closer to a text than its other neighbours are.

    In a store on one subject most texts have a related one, so that alone says little.
    """
    cosines = _cosines(corpus, vectors)
    crowd = np.sort(cosines[others])[-_CROWD] if np.count_nonzero(others) >= _CROWD else -1
    bar = min(float(crowd) + calibration.spread * _ABOVE_THE_CROWD, _NEARLY_THE_SAME)
    return np.asarray((cosines >= bar) | ~corpus.embedded.values, np.bool_)


def rise_with_length(lengths: Floats) -> Floats:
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
    shared *= shared >= min(FEWEST_SHARED, len(own))
    sizes = corpus.total(corpus.chunks.values["terms"].astype(np.float32))
    return np.asarray(2 * shared.clip(0, len(own)) / (sizes + len(own)).clip(1), np.float32)
