"""Runs the default model on ONNX Runtime: token ids in, a unit vector out."""

import os
from collections.abc import Sequence
from typing import Final

import numpy as np
from numpy.typing import NDArray

from memories.embedding.files import GRAPH
from memories.embedding.weights import WeightsFile

# ONNX Runtime reports to Microsoft unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

WIDTH: Final = 384
PADDING: Final = 1
_WORDS: Final = "embeddings.word_embeddings.weight"
_MOST_THREADS: Final = 4  # The editor and the compiler need the other cores.


class Encoder:
    """Takes no lock while it computes, so a query runs beside a long import, not after it."""

    def __init__(self, weights: WeightsFile) -> None:
        self._weights = weights
        onnxruntime.disable_telemetry_events()  # Windows' event tracing ignores the variable.
        names = [name for name in weights.names if name != _WORDS and "pooler" not in name]
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in weights.tensors(names)]
        options = _options()
        options.add_external_initializers(names, values)
        self._session = onnxruntime.InferenceSession(
            GRAPH.read_bytes(), options, providers=["CPUExecutionProvider"]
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


def _options() -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(os.cpu_count() or 1, _MOST_THREADS)
    # Waking a thread for each step slows a query, so it spins, briefly and only within a run.
    options.add_session_config_entry("session.intra_op.allow_spinning", "1")
    options.add_session_config_entry("session.intra_op.spin_duration_us", "150")
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # The arena would keep for good the memory that the longest text needed.
    options.enable_cpu_mem_arena = False
    options.enable_mem_pattern = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return options
