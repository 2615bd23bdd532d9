"""Whether a text's opening finds the related memories that its whole text finds."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks import suite
from benchmarks.report import print_table
from benchmarks.suite import Document
from memories.embedding.base import DEFAULT_MODEL, Embedder
from memories.embedding.provider import ModelProvider
from memories.index import document
from memories.index.indexer import Text
from memories.index.search_index import SearchIndex

_LONGEST = 1500  # An assistant's saves are short.


def related(
    model: Embedder, stored: Sequence[Document], new: Sequence[Document]
) -> tuple[list[list[str]], list[list[str]]]:
    """What each new text is told of: by its whole text, and by its opening."""
    index = SearchIndex(DEFAULT_MODEL)
    for each in stored:
        vectors = model.embed(document.passages(each.title, each.content))
        index.put(each.id, document.analyse(each.title, each.content, ()), vectors, 0)
    whole, by_opening = list[list[str]](), list[list[str]]()
    for each in new:
        terms, text = document.analyse(each.title, each.content, ()), Text(each.title, each.content)
        for found, passages in ((whole, text.passages()), (by_opening, [text.opening()])):
            vectors = model.embed(passages)
            found.append(index.related(terms, vectors, admits=lambda _: True, limit=3))
    return whole, by_opening


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("retrieval", type=Path, help="the folder that has pyfaq_en and pyfaq_es")
    folder = parser.parse_args().retrieval
    model = ModelProvider(DEFAULT_MODEL, "", True).get(wait_for_download=True)
    assert model
    english, spanish = (
        [each for each in suite.load(folder / name).documents if len(each.content) < _LONGEST]
        for name in ("pyfaq_en", "pyfaq_es")
    )
    # The opening's length was chosen on the other half of the English texts.
    stored = english[1::2]
    twins = {each.id.replace("-en", "-es"): each.id for each in stored}
    rows = []
    for label, found in zip(("Whole", "Opening"), related(model, stored, spanish), strict=True):
        told = list(zip(spanish, found, strict=True))
        repeats = [twins[new.id] in ids for new, ids in told if new.id in twins]
        others = fmean(len(ids) for new, ids in told if new.id not in twins)
        rows.append([label, f"{sum(repeats)} of {len(repeats)}", f"{others:.2f}"])
    print_table(["Text", "A translation finds its original", "Named for any other text"], rows)


if __name__ == "__main__":
    main()
