"""What every embedder offers. Importing this loads no runtime."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from memories.errors import Unavailable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
SENTENCE_TRANSFORMERS = "sentence-transformers"


class Embedder(Protocol):
    """Turns text into unit vectors. Safe to call from several threads."""

    name: str
    """Identifies the vector space: vectors made under different names are never compared."""
    notice: str
    """Why it runs in a slower way than usual. Empty if it does not."""

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each passage."""

    def embed_query(self, text: str) -> NDArray[np.float32]:
        """One vector."""


def lower_if_capitals(query: str) -> str:
    """The model finds a query in capitals close to every text, so it gets lower case instead."""
    return query.lower() if query.isupper() else query


class ModelMissing(Unavailable):
    """The model's files are not all on disk. Fetching them helps."""


class ModelDamaged(ModelMissing):
    """The model's files are on disk but unusable. Fetching them afresh helps."""
