"""Fill the store of the working folder with generated memories, faster than a model could.

They take the real write path, in batches. Only their vectors are generated: the mean of the real
vectors of the notes that each is made of, with some noise.
"""

import itertools
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import django
import numpy as np
from numpy.typing import NDArray

from benchmarks import generated
from benchmarks.servers import own_environment
from memories.embedding.base import Embedder
from memories.runtime import default_workspace

ANCHORED_FILES: Final = 50
_BATCH: Final = 1000
_NOISE: Final = 0.02


def seed(workspace: Path, count: int, *, anchored: bool = False) -> None:
    subprocess.run(
        [sys.executable, "-m", "benchmarks.seed", str(count), *["anchored"] * anchored],
        cwd=workspace,
        env=own_environment(),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def anchors_of(number: int) -> list[str]:
    """Every third memory speaks of one function."""
    return [] if number % 3 else [f"src/module_{number % ANCHORED_FILES}.py::step_{number % 20}"]


class _Blender:
    """An embedder for one batch of generated memories."""

    def __init__(self, model: Embedder) -> None:
        self.name = model.name
        self.notice = ""
        self.embed_query = model.embed_query
        self.batch: list[generated.Generated] = []
        self._sources = model.embed(generated.source_texts())
        self._random = np.random.default_rng(0)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        rows = np.array([self._sources[list(each.sources)].mean(axis=0) for each in self.batch])
        rows += self._random.normal(0, _NOISE, rows.shape)
        return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), np.float32)


def _fill(count: int, *, anchored: bool) -> None:
    # These need Django set up.
    from memories import runtime
    from memories.index import indexer
    from memories.write import save
    from memories.write.drafts import Draft, check
    from memories.write.transaction import transaction

    workspace = default_workspace()
    actor, model = workspace.local_actor(), workspace.models.get()
    assert model
    blender, series = _Blender(model), generated.memories()
    for start in range(0, count, _BATCH):
        blender.batch = list(itertools.islice(series, min(_BATCH, count - start)))
        redactor = workspace.redactor()
        drafts = [
            Draft(
                title=each.title,
                content=each.content,
                type="decision",
                files=anchors_of(number) if anchored else None,
            )
            for number, each in enumerate(blender.batch, start)
        ]
        checked = [check(workspace, draft, actor, redactor) for draft in drafts]
        texts = [each.text for each in checked]
        prepared = dict(zip(texts, indexer.index_rows(texts, blender), strict=True))
        with transaction(workspace, actor, redactor=redactor) as batch:
            batch.prepared = prepared
            for each in checked:
                save.stage(batch, each)
    runtime.close_all()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "aimemory_site.settings"
    django.setup()
    _fill(int(sys.argv[1]), anchored="anchored" in sys.argv)
