"""The in-process search index. All of it is derived, and rebuilt from the store at start-up."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from memories.index import document, duplicates, lexical, ranking, similarity
from memories.index.calibration import calibration_for
from memories.index.corpus import Corpus, GroupFilter
from memories.index.match import Match
from memories.index.words import language

__all__ = ["Match", "SearchIndex"]

Floats = NDArray[np.float32]

_STEP = 0.03  # A share of the score.

_COMPARED_CHARACTERS = 4000


class SearchIndex:
    """Incremental, and not thread-safe.

    Each document is in a group of the caller's choosing. `admits` is asked once about each group,
    and what it refuses takes no part in a search.
    """

    def __init__(self, model: str) -> None:
        self._calibration = calibration_for(model)
        self._corpus = Corpus()
        self._compared: dict[Hashable, duplicates.Known] = {}

    def put(self, key: str, analysed: bytes, vectors: Floats | None, group: Hashable) -> None:
        """Add or replace a document: its `analyse` result, and a vector for each passage."""
        self._corpus.put(key, analysed, vectors, group)

    def regroup(self, key: str, group: Hashable) -> None:
        self._corpus.regroup(key, group)

    def remove(self, key: str) -> None:
        self._corpus.remove(key)

    def search(
        self,
        query: str,
        query_vector: Floats | None,
        *,
        admits: GroupFilter,
        threshold: float | None,
        limit: int,
        yielding: Sequence[GroupFilter] = (),
        anchor: str = "",
    ) -> list[Match]:
        """Rank the documents, by text alone if there is no vector. The threshold is optional.

        A document loses near ties, by one step for each of the `yielding` filters that admits it.
        With an `anchor`, only the documents that have it are returned, scored as among all.
        """
        corpus = self._corpus
        admitted = corpus.admitted(admits)
        if not admitted.any():
            return []
        evidence = lexical.weigh(corpus, query, admitted)
        if query_vector is None:
            ranked = ranking.by_text(evidence)
        else:
            ranked = ranking.hybrid(
                corpus,
                evidence,
                corpus.vectors.cosines(query_vector, corpus.rows),
                phrases=corpus.closest_phrase(query_vector),
                language=language(query),
                admitted=admitted,
                calibration=self._calibration,
            )
        lowest = ranked.threshold if threshold is None else threshold
        matches = []
        steps = sum(map(corpus.admitted, yielding), np.zeros_like(ranked.scores))
        order = ranked.scores * (1 - ranked.spread * _STEP * steps) * (ranked.scores >= lowest)
        if anchor:
            order *= np.isin(np.arange(len(order)), lexical.anchored(corpus, anchor, admitted))
        for number in _best(np.asarray(order, np.float32), 0, limit):
            row, score = ranked.best_section(corpus, number), float(order[number])
            margin = 0.0 if ranked.margins is None else float(ranked.margins[number])
            weak = bool(ranked.scores[number] < ranked.sure)
            matches.append(self._match(row, score, weak, margin, margin + ranked.rise))
        return matches

    def related(
        self, analysed: bytes, vectors: Floats | None, *, admits: GroupFilter, limit: int
    ) -> list[Match]:
        """The documents that say much the same as a new text, each with its first section."""
        corpus = self._corpus
        scores = similarity.closeness(
            corpus,
            analysed,
            vectors,
            admitted=corpus.admitted(admits),
            calibration=self._calibration,
        )
        return [
            self._match(corpus.rows_of(number).start, float(scores[number]))
            for number in _best(scores, 0, limit)
        ]

    def lookalike(
        self, key: str, title: str, content: str, *, admits: GroupFilter, among: GroupFilter
    ) -> str | None:
        """The admitted document that this one closely matches, judged against those `among`."""
        corpus, calibration = self._corpus, self._calibration
        admitted, vectors = corpus.admitted(admits), None
        if (number := corpus.number_of(key)) is not None and corpus.embedded.values[number]:
            rows = corpus.rows_of(number)
            vectors = corpus.vectors.get(np.arange(rows.start, rows.stop))
            others = corpus.admitted(among)
            others[number] = False
            admitted &= similarity.standing_out(corpus, vectors, others, calibration)
        if not admitted.any():
            return None
        analysed = document.analyse(title, content[:_COMPARED_CHARACTERS], ())
        scores = similarity.closeness(
            corpus, analysed, vectors, admitted=admitted, calibration=calibration
        )
        return next((corpus.keys[best] for best in _best(scores, 0, 1)), None)

    def pairing(
        self, name: Hashable, *, admits: GroupFilter, apart: duplicates.Apart
    ) -> Callable[[], list[tuple[str, str, float]]]:
        """A job that lists likely duplicates with no lock. It builds on the last of its name."""
        corpus, known = self._corpus, self._compared.get(name, duplicates.Known())
        admitted = corpus.admitted(admits)
        comparison = duplicates.Comparison(corpus, admitted, self._calibration, known, apart)

        def job() -> list[tuple[str, str, float]]:
            found = self._compared[name] = comparison.run()
            return found.closest()

        return job

    def _match(self, row: int, score: float, weak: bool = False, *margins: float) -> Match:
        key = self._corpus.keys[self._corpus.owner.values[row]]
        chunk = self._corpus.chunks.values[row]
        return Match(key, min(score, 1.0), int(chunk["start"]), int(chunk["end"]), weak, *margins)


def _best(scores: Floats, lowest: float, limit: int) -> list[int]:
    """Ties go to the earlier document, so that pages of one search never overlap."""
    numbers = np.flatnonzero(scores >= lowest if lowest > 0 else scores > 0)
    if len(numbers) > limit > 0:
        numbers = numbers[scores[numbers] >= np.partition(scores[numbers], -limit)[-limit]]
    return list(map(int, numbers[np.argsort(-scores[numbers], kind="stable")][:limit]))
