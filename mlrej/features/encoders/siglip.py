"""SigLIP, whose two networks put a picture near the phrases that describe it."""

import json
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.special import softmax

from mlrej.features.encoders.networks import patches_of, resample, unit
from mlrej.features.encoders.transformer import Graph, siglip_layers
from mlrej.features.pictures import square
from mlrej.scores import Floats

_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "patch_size": 16,
}
"""What the publisher's configuration leaves out."""


class Pictures:
    """A picture's vector, from `grid` by `grid` patches."""

    def __init__(self, folder: Path, grid: int, quantise: bool = True) -> None:
        graph = _read(folder, "vision", quantise)
        self.grid, self.patch = grid, graph.config["patch_size"]
        weight, bias = graph.layer("embeddings.patch_embedding")
        positions = resample(graph.weights["embeddings.position_embedding.weight"], grid)
        x = graph.node("MatMul", "input", weight.reshape(len(weight), -1).T)
        x = siglip_layers(graph, graph.node("Add", x, positions + bias))
        self.session = graph.session([graph.norm(x, "post_layernorm")])
        self.pool = _AttentionPool(graph)

    def __call__(self, content: bytes) -> Floats | None:
        picture = square(content, self.grid * self.patch)
        if picture is None:
            return None
        patches = patches_of(np.asarray(picture, np.float32) / 127.5 - 1, self.grid)
        return unit(self.pool(self.session.run(None, {"input": patches[None]})[0][0]))


class Phrases:
    """A short text's vector. The network was trained on texts padded to their full length."""

    def __init__(self, folder: Path, tokens: int, quantise: bool = True) -> None:
        from tokenizers import Tokenizer, Truncation

        graph = _read(folder, "text", quantise)
        self.words = graph.weights["embeddings.token_embedding.weight"]
        self.positions = graph.weights["embeddings.position_embedding.weight"][:tokens]
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(len(self.positions))
        self.tokenizer = tokenizer.compile()
        self.head = graph.layer("head")
        x = siglip_layers(graph, "input")
        self.session = graph.session([graph.norm(x, "final_layer_norm")])

    def __call__(self, content: bytes) -> Floats | None:
        ids = self.tokenizer.encode(content.decode()).ids
        # The last token ends the text, and is also the padding.
        tokens = self.words[np.pad(ids, (0, len(self.positions) - len(ids)), "edge")]
        last = self.session.run(None, {"input": (tokens + self.positions)[None]})[0][0, -1]
        weight, bias = self.head
        return unit(weight @ last + bias)


class _AttentionPool:
    """One learned query attends to the patches. It is too little work to need the graph."""

    def __init__(self, graph: Graph) -> None:
        heads, weights = graph.config["num_attention_heads"], graph.weights
        probe = weights["head.probe"].ravel()
        query, key, self.value = weights["head.attention.in_proj_weight"].reshape(
            3, heads, -1, len(probe)
        )
        query_bias, _, self.value_bias = weights["head.attention.in_proj_bias"].reshape(
            3, heads, -1
        )
        asked = (query @ probe + query_bias) / np.float32(query.shape[1] ** 0.5)
        self.attention = np.einsum("hd,hdw->hw", asked, key)
        self.layers = [
            graph.layer(f"head.{name}") for name in ("attention.out_proj", "mlp.fc1", "mlp.fc2")
        ]
        self.norm, self.epsilon = graph.layer("head.layernorm"), graph.config["layer_norm_eps"]

    def __call__(self, patches: Floats) -> Floats:
        # Plain sums, since BLAS would start threads beside those that embed other pictures.
        shares = softmax(np.einsum("hw,pw->hp", self.attention, patches), axis=1)
        mixed = np.einsum("hp,pw->hw", shares, patches)
        values = np.einsum("hdw,hw->hd", self.value, mixed) + self.value_bias
        x = self._linear(0, values.ravel())
        normed = (x - x.mean()) / np.sqrt(x.var() + self.epsilon) * self.norm[0] + self.norm[1]
        wide = self._linear(1, normed)
        active = wide / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (wide + 0.044715 * wide**3)))
        return x + self._linear(2, active)

    def _linear(self, number: int, x: Floats) -> Floats:
        weight, bias = self.layers[number]
        return np.asarray(np.einsum("ij,j->i", weight, x) + bias)


def _read(folder: Path, tower: str, quantise: bool) -> Graph:
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != "siglip":
        raise ValueError(f"it is a {config.get('model_type')} model, where siglip is needed")
    prefix = f"{tower}_model."
    with safe_open(folder / "model.safetensors", "np") as file:
        names = [name for name in list(file.keys()) if name.startswith(prefix)]
        weights = {
            name.removeprefix(prefix): file.get_tensor(name).astype(np.float32, copy=False)
            for name in names
        }
    return Graph(weights, _DEFAULTS | config[f"{tower}_config"], quantise)
