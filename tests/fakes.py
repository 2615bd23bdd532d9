"""A small embedder of our own. The store, the database and git are always real."""

import re
import zlib

import numpy as np

from memories.rules.names import fold


class WordEmbedder:
    """Texts that share words get close vectors."""

    def __init__(self, name="words", width=256):
        self.name = name
        self.width = width
        self.notice = ""

    def embed(self, texts):
        return np.array([self.embed_query(text) for text in texts], dtype=np.float32)

    def embed_query(self, text):
        # The constant lifts unrelated texts to about the cosine that the real model gives them.
        vector = np.zeros(self.width, dtype=np.float32)
        for word in set(re.findall(r"\w+", fold(text))):
            vector[1 + zlib.crc32(word.encode()) % (self.width - 1)] += 1
        vector /= np.linalg.norm(vector) or 1
        vector[0] = 0.9
        return vector / np.linalg.norm(vector)
