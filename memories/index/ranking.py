"""One score for each document, from its cosines and its words."""

import math
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from memories.embedding import files
from memories.index.arrays import Floats, Mask
from memories.index.corpus import Corpus
from memories.index.lexical import Evidence

_REFERENCE_SIZE = 170  # The size of store at which the thresholds hold as written.
_SMALLEST_SIZE, _LARGEST_SIZE = 50, 500  # Rising further would cut off real answers.
_RISE_WITH_SIZE = 0.01  # The best of many scores higher by chance.

# These weights are in cosines of the default model.
_WORDS = 0.09  # Squared: sharing most of a query counts, and one word hardly does.
_LITERAL = 0.06  # The model misses a rare name or an exact phrase.
_BREVITY = 0.03  # A short answer has a lower cosine with its question than a long one.
_NEAR_TIE = 0.06  # A hit this close to the best is as likely to be the answer.
_LONE_WORD = 0.03  # All the cosines of one word are lower.
_CLEARANCE = 0.001  # Keeps a lifted score over its bar after rounding.
_RISE_EMBEDDED = 0.03  # Keeps the hits that words admit in the order of their words.
_RISE_UNEMBEDDED = 0.18  # This larger weight also makes up for the missing cosine.
_SURE = 0.05  # Just over the threshold, an answer and a text on its topic look alike.
_SURE_IF_LONG = 0.068  # A long query resembles every text, so it must clear this too.
_WEAK_IF_LONG = 0.03  # Weak hits of a long query are mostly chance, so few are served.
_FEW_WORDS = 0.08  # No text holds most of a bug report, so `_WORDS` would vanish.
_WORDS_IN_SECTION = 0.3  # The section shown should hold the words that were asked.
_MOSTLY_TITLE = 0.15  # A tiny section matches by the title in front of it.

_SHORT_QUERY, _LONG_QUERY = 12, 20  # In terms: from a question to a bug report.
_CROWD = 10  # So many scores after the best tell how well the store matches by chance.
_CROWD_SHARE = 0.6  # In a store on one subject, everything matches a little.
_PHRASE_SHARE = 0.6  # `use_when` says more of a task than the text does, but not all.
_MUCH_OF_QUERY = 0.4  # With no vectors yet, a word or two in common is chance.
_OTHER_SECTIONS = 0.25  # A text on the subject throughout beats one lucky section.
_OTHER_LANGUAGE = 0.5  # An answer in Spanish cannot share an English question's words.
_SHORTEST, _FULL_LENGTH = 12, 70  # In terms. They keep the bonus for brevity from 0 to 0.05.
_USUAL_TITLE = 40  # Characters, to tell how much of a section is its title.
_TEXT_TAIL = 0.15  # Share of the best BM25 under which a match is incidental.
_SURE_OF_TEXT = 0.4  # With words alone, a hit that holds less of the query is weak.


class Calibration(NamedTuple):
    """How to read a model's cosines."""

    threshold: float  # Nine off-topic queries in ten stay under it, among _REFERENCE_SIZE memories.
    spread: float  # The range of its cosines relative to the default model's. It scales bonuses.
    related: float  # The cosine from which two short texts are about the same thing.

    def threshold_among(self, memories: int) -> float:
        """The threshold rises with the number of memories, as the best chance match does."""
        growth = math.log(min(max(memories, _SMALLEST_SIZE), _LARGEST_SIZE) / _REFERENCE_SIZE)
        return self.threshold + self.spread * _RISE_WITH_SIZE * growth


_DEFAULT = Calibration(threshold=0.658, spread=1.0, related=0.75)
_MINILM = Calibration(threshold=0.38, spread=3.0, related=0.6)  # English only.
_UNKNOWN = Calibration(threshold=0.3, spread=2.0, related=0.9)  # A lenient guess.


def calibration_for(model: str) -> Calibration:
    if files.is_default(model):
        return _DEFAULT
    return _MINILM if re.search(r"all-MiniLM-L6-v2\b", model, re.IGNORECASE) else _UNKNOWN


class Ranking(NamedTuple):
    scores: Floats  # By document.
    margins: Floats  # By document: see `Match.margin`.
    sections: Floats  # By row.
    threshold: float  # Used unless the user has set one.
    sure: float  # Scores under it are weak.
    spread: float = 1.0
    rise: float = 0.0  # How much the query's length has raised the threshold, as a margin.

    def best_section(self, corpus: Corpus, number: int) -> int:
        """The row to show. A tiny section is held back, because it matches by the title alone."""
        rows = corpus.rows_of(number)
        chunks = corpus.chunks.values[rows]
        title_share = _USUAL_TITLE / (_USUAL_TITLE + chunks["end"] - chunks["start"])
        fitness = self.sections[rows] - self.spread * _MOSTLY_TITLE * title_share
        return int(rows.start + fitness.argmax())


def by_text(evidence: Evidence) -> Ranking:
    """Rank by words alone. Weak matches are served, since there is no other evidence."""
    strength = evidence.bm25 + evidence.literal / 2
    tail = _TEXT_TAIL * float(strength.max())
    scores = np.asarray(strength / (strength + 1), np.float32)
    threshold, sure = tail / (tail + 1), _SURE_OF_TEXT / (_SURE_OF_TEXT + 1)
    _put_first(scores, evidence.anchored, at_least=threshold)
    return Ranking(scores, np.zeros_like(scores), evidence.coverage, threshold, sure)


def hybrid(
    corpus: Corpus, evidence: Evidence, vector: Floats, admitted: Mask, calibration: Calibration
) -> Ranking:
    cosines, phrases = corpus.vectors.cosines(vector, corpus.rows), corpus.closest_phrase(vector)
    spread = calibration.spread
    usual = calibration.threshold_among(int(np.count_nonzero(admitted)))
    words = np.minimum(evidence.bm25, 1) ** 2
    scores = _meaning(corpus, cosines, spread)
    by_phrase = _PHRASE_SHARE * (phrases - scores) * (phrases > 0)
    scores += np.maximum(by_phrase, 0)  # A question about its text must still find a memory.
    foreign = corpus.language.values * evidence.language < 0
    credit = _OTHER_LANGUAGE * (words * ~foreign).max()
    scores += spread * _WORDS * (words + foreign * (1 - words) * credit)
    length = min(max((evidence.terms - _SHORT_QUERY) / (_LONG_QUERY - _SHORT_QUERY), 0), 1)
    few_words = _FEW_WORDS * np.minimum(evidence.bm25, 1)
    scores += spread * length * few_words
    threshold, sure = _bars(scores[admitted], usual, spread, length)

    # Words can admit a document: the model misses buried names, and some texts lack vectors.
    by_words = evidence.literal > 0
    by_words |= ~corpus.embedded.values & (corpus.highest(evidence.coverage) > _MUCH_OF_QUERY)
    lifted = np.flatnonzero(by_words)
    embedded = corpus.embedded.values[lifted]
    rise = np.where(embedded, _RISE_EMBEDDED, _RISE_UNEMBEDDED)
    floor = np.where(embedded, usual, threshold) + spread * (_CLEARANCE + rise * words[lifted])
    scores[lifted] = np.maximum(scores[lifted], floor)
    scores += spread * _LITERAL * evidence.literal
    scores *= admitted
    _put_first(scores, evidence.anchored, at_least=threshold)

    # For a task, `use_when` also tells when a memory should not come up.
    margins = (scores + np.minimum(by_phrase, 0) - threshold) / spread + (1 - length) * few_words
    risen, best = (threshold - usual) / spread, float(scores.max())
    if evidence.opaque:  # The model finds all codes and hashes alike, so ask for more.
        threshold, sure = threshold + spread * _SURE, math.inf
    elif best >= threshold:  # The query is on topic.
        threshold = min(threshold, best - spread * _NEAR_TIE)
    elif evidence.words == 1:
        threshold -= spread * _LONE_WORD
    sections = cosines + spread * _WORDS_IN_SECTION * evidence.coverage**2
    return Ranking(scores, margins.astype(np.float32), sections, threshold, sure, spread, risen)


def crowding(excess: ArrayLike) -> float:
    """The mean of the ten values after the highest. Negative or missing ones count as zero."""
    values = np.asarray(excess)
    return float(np.sort(values[values > 0])[-_CROWD - 1 : -1].sum()) / _CROWD


def _bars(scores: Floats, usual: float, spread: float, length: float) -> tuple[float, float]:
    """The lowest score that is served, and the lowest that is not weak. `length` is 0 to 1."""
    crowd = _CROWD_SHARE * crowding(scores - usual)
    sure = usual + spread * (_SURE + _SURE_IF_LONG * length) + crowd
    return usual + length * (sure - spread * _WEAK_IF_LONG - usual), sure


def _put_first(scores: Floats, numbers: NDArray[np.intp], *, at_least: float) -> None:
    """Raise these documents above all others, in their own order."""
    if len(numbers):
        bar = np.delete(scores, numbers).max(initial=at_least) + _CLEARANCE
        scores[numbers] += max(0, bar - scores[numbers].min())


def _meaning(corpus: Corpus, cosines: Floats, spread: float) -> Floats:
    scores = (1 - _OTHER_SECTIONS) * corpus.highest(cosines)
    scores += _OTHER_SECTIONS * corpus.total(cosines) / corpus.row_count.values
    length = corpus.length.values.clip(_SHORTEST, _FULL_LENGTH)
    scores += spread * _BREVITY * np.log(_FULL_LENGTH / length)
    return scores
