"""Retrieval suites: loading them, deriving others from them, and scoring answers."""

import json
import math
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Final

OWN_SUITES: Final = Path(__file__).parent / "suites"

_IDENTIFIER: Final = re.compile(
    r"""(?<![\w./-])(?:
        [A-Za-z]\w*_\w*[A-Za-z0-9]              # snake_case, ERROR_CODES
      | [A-Za-z][a-z]+(?:[A-Z][a-z0-9]+)+       # camelCase, ClassNames
      | [A-Za-z]\w+(?:[./][A-Za-z]\w+)+         # dotted.names, file/paths
      | [A-Z]{2,}-?\d{2,}                       # RFC-2119, EIP712
    )(?![\w/-]|\.\w)""",
    re.VERBOSE,
)
_LONG_WORD: Final = re.compile(r"(?<![\w./-])[a-z]{9,}(?![\w./-])")
_LANGUAGE_SUFFIX: Final = re.compile(r"-(en|es)$")
_DRAWN_PER_SUITE: Final = 60


@dataclass(frozen=True)
class Document:
    id: str
    title: str
    content: str


@dataclass(frozen=True)
class Query:
    text: str
    relevant: frozenset[str]  # Empty when the right answer is nothing.
    kind: str = ""


@dataclass(frozen=True)
class Suite:
    name: str
    documents: list[Document]
    queries: list[Query]


@dataclass(frozen=True)
class Scores:
    """NaN where there was no query of the kind."""

    ndcg: float  # At 10.
    recall: float  # At 5.
    silence: float  # The share of off-topic queries answered with nothing.


def load(folder: Path) -> Suite:
    documents = [
        Document(row["id"], row["title"], row["content"]) for row in rows(folder / "corpus.jsonl")
    ]
    queries = [
        Query(row["query"], frozenset(row["relevant"]), row.get("kind", ""))
        for row in rows(folder / "queries.jsonl")
    ]
    return Suite(folder.name, documents, queries)


def load_all(data: Path) -> list[Suite]:
    return [load(corpus.parent) for corpus in sorted(data.glob("*/corpus.jsonl"))]


def identifier_queries(suite: Suite) -> list[Query]:
    """Identifiers that exactly one document holds, each as a query for that document."""
    return _drawn(suite, _IDENTIFIER, None)


def rare_word_queries(suite: Suite) -> list[Query]:
    """Long words whose first five letters, so any inflection, exactly one document holds."""
    return _drawn(suite, _LONG_WORD, 5)


def trivia(suite: Suite) -> list[Query]:
    return [query for query in suite.queries if query.kind == "offtopic_general"]


def without_copies(suites: Sequence[Suite]) -> list[Suite]:
    """Leaves out a suite that is put together from several others' documents."""
    ids = [{document.id for document in suite.documents} for suite in suites]
    return [
        suite
        for suite, own in zip(suites, ids, strict=True)
        if not own <= set().union(*(other for other in ids if other is not own))
    ]


def pooled(suites: Sequence[Suite]) -> Suite:
    """All the documents, and the queries that have an answer. Its translation is right too."""
    documents = [document for suite in suites for document in suite.documents]
    versions: dict[str, set[str]] = defaultdict(set)
    for document in documents:
        versions[_LANGUAGE_SUFFIX.sub("", document.id)].add(document.id)
    queries = [
        Query(
            query.text,
            frozenset(v for key in query.relevant for v in versions[_LANGUAGE_SUFFIX.sub("", key)]),
        )
        for suite in suites
        for query in suite.queries
        if query.relevant
    ]
    return Suite("pooled", documents, queries)


def score(queries: Sequence[Query], answers: Sequence[Sequence[str]]) -> Scores:
    """A query has one right answer, perhaps in several versions: the first to appear counts."""
    ranks, silent = [], []
    for query, answer in zip(queries, answers, strict=True):
        if query.relevant:
            found = (rank for rank, key in enumerate(answer, 1) if key in query.relevant)
            ranks.append(next(found, math.inf))
        else:
            silent.append(not answer)
    return Scores(
        ndcg=mean(1 / math.log2(rank + 1) if rank <= 10 else 0 for rank in ranks),
        recall=mean(rank <= 5 for rank in ranks),
        silence=mean(silent),
    )


def mean(values: Iterable[float]) -> float:
    return fmean(list(values) or [math.nan])


def _drawn(suite: Suite, pattern: re.Pattern[str], telling: int | None) -> list[Query]:
    texts = {each.id: f"{each.title}\n{each.content}" for each in suite.documents}
    lowered = {key: text.lower() for key, text in texts.items()}
    candidates = sorted({found for text in texts.values() for found in pattern.findall(text)})
    random.Random(0).shuffle(candidates)
    queries: list[Query] = []
    for candidate in candidates:
        needle = candidate.lower()[:telling]
        holders = frozenset(key for key, text in lowered.items() if needle in text)
        if len(holders) == 1 and len(queries) < _DRAWN_PER_SUITE:
            queries.append(Query(candidate, holders))
    return queries


def rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]
