"""Any sentence-transformers model, on whatever device torch finds."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from transformers.utils import logging as transformers_logging

from memories.embedding.base import lower_if_capitals


class TransformerEmbedder:
    def __init__(self, folder: Path, *, name: str) -> None:
        self.name = name
        self.notice = ""
        transformers_logging.disable_progress_bar()
        # Some models ask for bfloat16, which is several times slower on most processors.
        self._model = SentenceTransformer(
            str(folder), local_files_only=True, model_kwargs={"dtype": torch.float32}
        )
        self._lock = threading.Lock()  # The tokenizer refuses concurrent use.
        self._width = len(self.embed_query("width"))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if not texts:
            return np.empty((0, self._width), np.float32)
        with self._lock:
            rows = self._model.encode_document(
                list(texts), normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(rows, np.float32)

    def embed_query(self, text: str) -> NDArray[np.float32]:
        with self._lock:
            row = self._model.encode_query(
                lower_if_capitals(text), normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(row, np.float32)
