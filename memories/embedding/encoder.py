"""Runs the default model on ONNX Runtime: token ids in, a unit vector out."""

import os
from collections.abc import Sequence
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from memories.embedding.files import graph_file
from memories.embedding.vocabulary import PADDING
from memories.embedding.weights import WeightsFile

# ONNX Runtime reports to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

WIDTH: Final = 384
_WORDS: Final = "embeddings.word_embeddings.weight"
_MOST_THREADS: Final = 4
# Seven bits. With eight, sums overflow on processors that lack VNNI, and vectors are noise.
_LARGEST_WEIGHT: Final = 63


class Encoder:
    """Takes no lock while it computes, so a query runs beside a long import, not after it."""

    def __init__(self, weights: WeightsFile, quantised: bool) -> None:
        self._weights = weights
        onnxruntime.disable_telemetry_events()  # Windows' event tracing ignores the variable.
        names = [name for name in weights.names if name != _WORDS and "pooler" not in name]
        tensors = dict(zip(names, weights.tensors(names), strict=True))
        if quantised:
            _even_out(tensors)
            _quantise(tensors)
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in tensors.values()]
        options = _options()
        options.add_external_initializers(list(tensors), values)
        self._session = onnxruntime.InferenceSession(
            graph_file(quantised).read_bytes(), options, providers=["CPUExecutionProvider"]
        )

    def encode(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        """The unit vector of one tokenised text."""
        # RoBERTa skips padding when it counts positions, and counts on from the padding's id.
        counted = np.array(tokens) != PADDING
        inputs = {
            "words": self._weights.rows(_WORDS, tokens)[np.newaxis],
            "positions": counted.cumsum(dtype=np.int64) * counted + PADDING,
        }
        [vector] = self._session.run(None, inputs)
        return np.array(vector[0, 0], np.float32)


def _even_out(tensors: dict[str, NDArray[Any]]) -> None:
    """Move the size of a few outsized inputs into the weights, which leaves each product as it is.

    A layer's input is rounded on one scale, so those few would cost the rest their precision.
    """
    for name in list(tensors):
        if (layer := name.removesuffix(".attention.output.LayerNorm.weight")) != name:
            sizes = np.abs(tensors[name])
            tensors[f"{layer}.divisors"] = divisors = np.maximum(sizes, sizes.mean())
            tensors[f"{layer}.intermediate.dense.weight"] *= divisors


@np.errstate(all="ignore")  # Damaged weights are told by their checksum, afterwards.
def _quantise(tensors: dict[str, NDArray[Any]]) -> None:
    """Turn each layer's matrices into whole numbers, with a column and a scale for each output."""
    for name, matrix in list(tensors.items()):
        if name.startswith("encoder.") and matrix.ndim == 2:
            tensors[f"{name}.scales"] = scales = np.abs(matrix).max(axis=1) / _LARGEST_WEIGHT
            np.divide(matrix, scales[:, np.newaxis], out=matrix)
            tensors[name] = np.ascontiguousarray(np.rint(matrix, out=matrix).astype(np.int8).T)


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    # The editor, the compiler and the commit of a save need the other cores.
    options.intra_op_num_threads = min(max(1, (os.cpu_count() or 1) // 2), _MOST_THREADS)
    # Waking a thread for each step slows a query, so it spins, briefly and only within a run.
    options.add_session_config_entry("session.intra_op.allow_spinning", "1")
    options.add_session_config_entry("session.intra_op.spin_duration_us", "150")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # The arena would keep for good the memory that the longest text needed.
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options
