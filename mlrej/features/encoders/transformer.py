"""The ONNX graph of a transformer encoder, built from its published weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from mlrej.scores import Floats

_RUNTIME = "com.microsoft"
# Without VNNI, x86 adds pairs of products in 16 bits, and 8-bit weights would overflow them.
_LARGEST_WEIGHT = 63


class Graph:
    """Layers that take one item's tokens, shaped (1, tokens, width), under the name "input".

    Activations are quantised with one scale for the whole tensor, so a batch would let one
    item change another's embedding. Items go through one at a time, on parallel threads.
    """

    def __init__(
        self, weights: Mapping[str, Floats], config: Mapping[str, Any], quantise: bool
    ) -> None:
        self.weights, self.config, self.quantise = weights, config, quantise
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, op: str, *inputs: str | Any, outputs: int = 1, **attributes: Any) -> str:
        """Add an operator on named tensors or arrays. Further outputs add 1, 2... to the name."""
        name = f"node{len(self.nodes)}_"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        made = [name, *(f"{name}{number}" for number in range(1, outputs))]
        self.nodes.append(helper.make_node(op, names, made, **attributes))
        return name

    def layer(self, name: str) -> tuple[Floats, Floats]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def norm(self, x: str, name: str) -> str:
        epsilon = float(self.config["layer_norm_eps"])
        return self.node("LayerNormalization", x, *self.layer(name), epsilon=epsilon)

    def linear(self, x: str, weight: Floats, bias: Floats, gain: Floats | None = None) -> str:
        if gain is not None:
            weight, bias = weight * gain[:, None], bias * gain
        if not self.quantise:
            return self.node("Add", self.node("MatMul", x, weight.T), bias)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-20) / _LARGEST_WEIGHT
        rounded = np.rint(weight / scale[:, None]).astype(np.int8).T
        return self.node("DynamicQuantizeMatMul", x, rounded, scale, "", bias, domain=_RUNTIME)

    def attend(self, x: str, name: str, parts: Sequence[str] = ("query", "key", "value")) -> str:
        layers = [self.layer(f"{name}.{part}") for part in parts]
        joined = self.linear(x, *map(np.concatenate, zip(*layers, strict=True)))
        split = self.node("Split", joined, outputs=3, axis=2, num_outputs=3)
        inputs = (split, f"{split}1", f"{split}2")
        heads = self.config["num_attention_heads"]
        return self.node("MultiHeadAttention", *inputs, num_heads=heads, domain=_RUNTIME)

    def expand(self, x: str, name: str, activation: str = "Gelu") -> str:
        return self.node(activation, self.linear(x, *self.layer(name)), domain=_RUNTIME)

    def session(self, outputs: Sequence[str]) -> Any:
        def tensors(*names: str) -> list[Any]:
            shape = (1, None, None)
            return [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n in names]

        graph = helper.make_graph(
            self.nodes, "encoder", tensors("input"), tensors(*outputs), self.constants
        )
        versions = [helper.make_opsetid("", 18), helper.make_opsetid(_RUNTIME, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, ["CPUExecutionProvider"]
        )

    def _constant(self, array: Any) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name


def bert_layers(graph: Graph) -> str:
    """From summed word, position and type embeddings to the last hidden state."""
    x = graph.norm("input", "embeddings.LayerNorm")
    for number in range(graph.config["num_hidden_layers"]):
        at = f"encoder.layer.{number}"
        mixed = graph.attend(x, f"{at}.attention.self")
        mixed = graph.linear(mixed, *graph.layer(f"{at}.attention.output.dense"))
        x = graph.norm(graph.node("Add", x, mixed), f"{at}.attention.output.LayerNorm")
        wide = graph.expand(x, f"{at}.intermediate.dense")
        narrow = graph.linear(wide, *graph.layer(f"{at}.output.dense"))
        x = graph.norm(graph.node("Add", x, narrow), f"{at}.output.LayerNorm")
    return x


def dinov2_layers(graph: Graph, x: str) -> list[str]:
    """From embedded patches to the hidden state after each layer, before the final norm."""
    states = []
    for number in range(graph.config["num_hidden_layers"]):
        at = f"encoder.layer.{number}"
        gains = [graph.weights[f"{at}.layer_scale{half}.lambda1"] for half in (1, 2)]
        mixed = graph.attend(graph.norm(x, f"{at}.norm1"), f"{at}.attention.attention")
        mixed = graph.linear(mixed, *graph.layer(f"{at}.attention.output.dense"), gains[0])
        x = graph.node("Add", x, mixed)
        wide = graph.expand(graph.norm(x, f"{at}.norm2"), f"{at}.mlp.fc1")
        x = graph.node("Add", x, graph.linear(wide, *graph.layer(f"{at}.mlp.fc2"), gains[1]))
        states.append(x)
    return states


def siglip_layers(graph: Graph, x: str) -> str:
    """From embedded patches or words to the last hidden state, before the final norm."""
    for number in range(graph.config["num_hidden_layers"]):
        at = f"encoder.layers.{number}"
        normed = graph.norm(x, f"{at}.layer_norm1")
        mixed = graph.attend(normed, f"{at}.self_attn", ("q_proj", "k_proj", "v_proj"))
        x = graph.node("Add", x, graph.linear(mixed, *graph.layer(f"{at}.self_attn.out_proj")))
        wide = graph.expand(graph.norm(x, f"{at}.layer_norm2"), f"{at}.mlp.fc1", "FastGelu")
        x = graph.node("Add", x, graph.linear(wide, *graph.layer(f"{at}.mlp.fc2")))
    return x
