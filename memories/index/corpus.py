"""The index's contents as arrays: numbered documents, and one row for each of their chunks."""

from collections.abc import Callable, Hashable
from itertools import compress
from typing import Any

import numpy as np

from memories import limits
from memories.index import document
from memories.index.arrays import Column, Floats, Mask, Postings, Vectors

GroupFilter = Callable[[Any], bool]  # Says whether a search may see a group of documents.

_REMOVED = 0  # The group number of documents that were replaced or removed.
_MOST_PENDING = 8192
_FEWEST_TO_COMPACT = 256


class Corpus:
    """A change appends a document or marks one removed. Call `admitted` before reading."""

    def __init__(self) -> None:
        # These have one entry for each document.
        self.keys: list[str] = []
        self.first_row = Column(np.intp)
        self.row_count = Column(np.intp)
        self.length = Column(np.float32)
        self.language = Column(np.int8)
        self.embedded = Column(np.bool_)
        self.magnitude = Column(np.float32)  # The length of the sum of its vectors.
        self._group = Column(np.intp)
        # These have one entry for each row, that is, for each chunk.
        self.rows = 0
        self.owner = Column(np.intp)
        self.chunks = Column(document.CHUNK)
        self.postings = Postings()
        self.vectors = Vectors()
        # These have one entry for each phrase of a `use_when`.
        self._phrases = Vectors()
        self._phrase_owner = Column(np.intp)

        self._numbers: dict[str, int] = {}
        self._group_numbers: dict[Hashable, int] = {}
        self._pending: list[tuple[bytes, bytes, bytes, int, bool, float]] = []
        self._removed_rows = 0

    def put(self, key: str, analysed: bytes, vectors: Floats | None, group: Hashable) -> None:
        """Add or replace a document: its `analyse` result, and a vector for each passage."""
        head, chunks, postings = document.split(analysed)
        count = len(chunks) // document.CHUNK.itemsize
        magnitude = 1.0
        if vectors is not None:
            if not count <= len(vectors) <= count + limits.USE_WHEN_PHRASES:
                raise ValueError(f"{len(vectors)} vectors for {count} chunks")
            vectors, phrases = vectors[:count], vectors[count:]
            self.vectors.set(self.rows, vectors)
            if len(phrases):
                self._phrases.set(len(self._phrase_owner.values), phrases)
                self._phrase_owner.extend(np.full(len(phrases), len(self.keys)))
            if count > 1:
                magnitude = float(np.linalg.norm(vectors.sum(axis=0))) or 1.0
        self.remove(key)
        self._numbers[key] = len(self.keys)
        self.keys.append(key)
        self.rows += count
        embedded = vectors is not None
        self._pending.append((head, chunks, postings, self._number(group), embedded, magnitude))
        if len(self._pending) >= _MOST_PENDING:
            self._flush()

    def regroup(self, key: str, group: Hashable) -> None:
        if key in self._numbers:
            self._mark(self._numbers[key], self._number(group))

    def remove(self, key: str) -> None:
        if (number := self._numbers.pop(key, None)) is not None:
            self._mark(number, _REMOVED)
            self._removed_rows += int(self.row_count.values[number])

    def admitted(self, admits: GroupFilter) -> Mask:
        """Bring the arrays up to date, and say which documents the caller may be given."""
        self._flush()
        if self._removed_rows > max(_FEWEST_TO_COMPACT, self.rows // 3):
            self._compact()
        verdicts = np.array([False, *map(admits, self._group_numbers)], np.bool_)
        return np.take(verdicts, self._group.values)

    def rows_of(self, number: int) -> slice:
        first = int(self.first_row.values[number])
        return slice(first, first + int(self.row_count.values[number]))

    def number_of(self, key: str) -> int | None:
        return self._numbers.get(key)

    def highest(self, by_row: Floats) -> Floats:
        """For each document, the highest value among its rows."""
        found: Floats = by_row[self.first_row.values]
        np.maximum.at(found, self.owner.values, by_row)
        return found

    def closest_phrase(self, vector: Floats) -> Floats:
        """For each document, the best cosine among its phrases, or zero if it has none."""
        found, owners = np.zeros(len(self.keys), np.float32), self._phrase_owner.values
        np.maximum.at(found, owners, self._phrases.cosines(vector, len(owners)))
        return found

    def total(self, by_row: Floats) -> Floats:
        """For each document, the sum over its rows."""
        found = np.zeros(len(self.keys), np.float32)
        np.add.at(found, self.owner.values, by_row)
        return found

    def _number(self, group: Hashable) -> int:
        return self._group_numbers.setdefault(group, len(self._group_numbers) + 1)

    def _mark(self, number: int, group_number: int) -> None:
        if number >= len(self._group.values):
            self._flush()
        self._group.values[number] = group_number

    def _flush(self) -> None:
        if not self._pending:
            return
        *records, groups, embedded, magnitudes = zip(*self._pending, strict=True)
        self._pending = []
        heads = np.frombuffer(b"".join(records[0]), document.HEAD)
        chunks = np.frombuffer(b"".join(records[1]), document.CHUNK)
        postings = np.frombuffer(b"".join(records[2]), document.POSTING)
        counts = heads["chunks"].astype(np.intp)
        rows = np.arange(self.rows - len(chunks), self.rows)
        self.postings.add(postings["term"], rows.repeat(chunks["terms"]), postings["count"])
        self.chunks.extend(chunks)
        self.owner.extend(np.arange(len(self.keys) - len(heads), len(self.keys)).repeat(counts))
        self.first_row.extend(rows[counts.cumsum() - counts])
        self.row_count.extend(counts)
        self.length.extend(heads["length"])
        self.language.extend(heads["language"])
        self.embedded.extend(np.array(embedded))
        self.magnitude.extend(np.array(magnitudes))
        self._group.extend(np.array(groups))

    def _compact(self) -> None:
        kept = self._group.values != _REMOVED
        kept_rows = kept[self.owner.values]
        for by_row in (self.owner, self.chunks, self.postings, self.vectors):
            by_row.keep(kept_rows)
        kept_phrases = kept[self._phrase_owner.values]
        self._phrases.keep(kept_phrases)
        self._phrase_owner.keep(kept_phrases)
        self._phrase_owner.values[:] = (kept.cumsum() - 1)[self._phrase_owner.values]
        facts = (self.length, self.language, self.embedded, self.magnitude, self._group)
        for column in (self.first_row, self.row_count, *facts):
            column.keep(kept)
        self.keys = list(compress(self.keys, kept))
        self._numbers = {key: number for number, key in enumerate(self.keys)}
        counts = self.row_count.values
        self.first_row.values[:] = counts.cumsum() - counts
        self.owner.values[:] = np.arange(len(counts)).repeat(counts)
        self.rows, self._removed_rows = len(self.owner.values), 0
