"""Writes the default model's forward pass (XLM-RoBERTa, first-token pooling) as two ONNX graphs.

    python -m memories.embedding.graph

One multiplies by quantised weights, and the other by float32 ones.

A graph names its weights and holds none, so it is small enough to ship. A server therefore
needs neither the `onnx` package nor a cache of its own. The model's published ONNX file would
keep the 384 MB word table in memory.
"""

from typing import Any

from onnx import NodeProto, TensorProto, helper

from memories.embedding.files import graph_file

_WIDTH = 384
_HIDDEN_WIDTH = 1536
_HEADS = 12
_LAYERS = 6
_POSITIONS = 514
_EPSILON = 1e-12
_FUSED = "com.microsoft"  # The domain of ONNX Runtime's own, faster operators.


class _Graph:
    def __init__(self, quantised: bool) -> None:
        self.quantised = quantised
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """Add a node, and return the name of its result."""
        result = str(len(self.nodes))
        self.nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def weight(self, name: str, *shape: int, kind: int = TensorProto.FLOAT) -> str:
        """Declare a tensor of the weights file, which `Encoder` supplies when it loads."""
        tensor = TensorProto(name=name, data_type=kind, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="supplied")
        self.weights.append(tensor)
        return name

    def dense(self, state: str, name: str, inputs: int = _WIDTH, outputs: int = _WIDTH) -> str:
        bias = self.weight(f"{name}.bias", outputs)
        if self.quantised:
            matrix = self.weight(f"{name}.weight", inputs, outputs, kind=TensorProto.INT8)
            scales = self.weight(f"{name}.weight.scales", outputs)
            return self.add("DynamicQuantizeMatMul", state, matrix, scales, "", bias, domain=_FUSED)
        matrix = self.weight(f"{name}.weight", outputs, inputs)
        product = self.add("FusedMatMul", state, matrix, transB=1, domain=_FUSED)
        return self.add("Add", product, bias)

    def add_and_norm(self, state: str, other: str, name: str) -> str:
        # The fused SkipLayerNormalization takes five times as long as these two.
        weights = [self.weight(f"{name}.LayerNorm.{part}", _WIDTH) for part in ("weight", "bias")]
        total = self.add("Add", state, other)
        return self.add("LayerNormalization", total, *weights, epsilon=_EPSILON)

    def embeddings(self) -> str:
        table = self.weight("embeddings.position_embeddings.weight", _POSITIONS, _WIDTH)
        state = self.add("Add", "words", self.add("Gather", table, "positions"))
        types = self.weight("embeddings.token_type_embeddings.weight", 2, _WIDTH)
        first_type = self.add("Gather", types, self.add("Constant", value_int=0))
        return self.add_and_norm(state, first_type, "embeddings")

    def layer(self, wanted: str, state: str, name: str) -> str:
        """The next state of the `wanted` tokens, which attend to all the tokens of `state`."""
        query = self.dense(wanted, f"{name}.attention.self.query")
        key = self.dense(state, f"{name}.attention.self.key")
        value = self.dense(state, f"{name}.attention.self.value")
        heads = self.add("MultiHeadAttention", query, key, value, num_heads=_HEADS, domain=_FUSED)
        attended = self.dense(heads, f"{name}.attention.output.dense")
        attended = self.add_and_norm(attended, wanted, f"{name}.attention.output")
        evened = attended
        if self.quantised:
            evened = self.add("Div", attended, self.weight(f"{name}.divisors", _WIDTH))
        hidden = self.dense(evened, f"{name}.intermediate.dense", outputs=_HIDDEN_WIDTH)
        hidden = self.add("Gelu", hidden, domain=_FUSED)
        output = self.dense(hidden, f"{name}.output.dense", inputs=_HIDDEN_WIDTH)
        return self.add_and_norm(output, attended, f"{name}.output")


def build(quantised: bool) -> bytes:
    graph = _Graph(quantised)
    state = graph.embeddings()
    for number in range(_LAYERS - 1):
        state = graph.layer(state, state, f"encoder.layer.{number}")
    # Pooling reads only the first token, so the last layer computes no other.
    first = graph.add("Gather", state, graph.add("Constant", value_ints=[0]), axis=1)
    state = graph.layer(first, state, f"encoder.layer.{_LAYERS - 1}")
    vector = graph.add("LpNormalization", state)
    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", _WIDTH]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["tokens"]),
    ]
    outputs = [helper.make_tensor_value_info(vector, TensorProto.FLOAT, [1, 1, _WIDTH])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.weights),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


if __name__ == "__main__":
    for each in (True, False):
        graph_file(each).write_bytes(build(each))
