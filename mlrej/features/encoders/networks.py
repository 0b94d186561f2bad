"""Pretrained networks that turn one item's content into one vector."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from mlrej.features.encoders.transformer import Graph, bert_layers, dinov2_layers
from mlrej.features.pictures import square
from mlrej.scores import Floats

_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)


class Bert:
    """The mean of a BERT model's last hidden state over a text's first tokens."""

    def __init__(self, folder: Path, tokens: int, quantise: bool = True) -> None:
        from tokenizers import Tokenizer, Truncation

        graph = _read(folder, "bert", quantise)
        self.words = graph.weights["embeddings.word_embeddings.weight"]
        self.positions = (
            graph.weights["embeddings.position_embeddings.weight"][:tokens]
            + graph.weights["embeddings.token_type_embeddings.weight"][0]
        )
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(len(self.positions))
        self.tokenizer = tokenizer.compile()
        self.session = graph.session([bert_layers(graph)])

    def __call__(self, content: bytes) -> Floats | None:
        ids = self.tokenizer.encode(content.decode()).ids
        tokens = self.words[ids] + self.positions[: len(ids)]
        return unit(self.session.run(None, {"input": tokens[None]})[0][0].mean(axis=0))


class Dinov2:
    """DINOv2's class token and mean patch token, for a picture cut into `grid` by `grid`.

    They are taken from the last layer, and again three quarters of the way up, where more is left
    of colour and texture.
    """

    def __init__(self, folder: Path, grid: int, quantise: bool = True) -> None:
        graph = _read(folder, "dinov2", quantise)
        self.grid, self.patch = grid, graph.config["patch_size"]
        weight, bias = graph.layer("embeddings.patch_embeddings.projection")
        positions = graph.weights["embeddings.position_embeddings"][0]
        # The class token enters as a patch of zeros, so its vector goes in with the positions.
        first = graph.weights["embeddings.cls_token"][0] + positions[:1]
        offsets = np.vstack([first, resample(positions[1:], grid) + bias])
        x = graph.node("MatMul", "input", weight.reshape(len(weight), -1).T)
        states = dinov2_layers(graph, graph.node("Add", x, offsets))
        taken = (states[-1], states[len(states) * 3 // 4 - 1])
        self.session = graph.session([graph.norm(state, "layernorm") for state in taken])

    def __call__(self, content: bytes) -> Floats | None:
        picture = square(content, self.grid * self.patch)
        if picture is None:
            return None
        pixels = (np.asarray(picture, np.float32) / 255 - _MEAN) / _DEVIATION
        tokens = np.pad(patches_of(pixels, self.grid), ((1, 0), (0, 0)))
        states = self.session.run(None, {"input": tokens[None]})
        parts = [part for (state,) in states for part in (state[0], state[1:].mean(axis=0))]
        return np.concatenate([unit(part) for part in parts]) / 2**0.5


def _read(folder: Path, model_type: str, quantise: bool) -> Graph:
    config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != model_type or config.get("hidden_act") != "gelu":
        raise ValueError(f"it is a {config.get('model_type')} model, where {model_type} is needed")
    weights = {
        name.removeprefix(f"{model_type}."): array.astype(np.float32, copy=False)
        for name, array in load_file(folder / "model.safetensors").items()
    }
    return Graph(weights, config, quantise)


def patches_of(pixels: Floats, grid: int) -> Floats:
    """A row for each patch, in the order of a convolution's weights: colour, row, column."""
    side = len(pixels) // grid
    return pixels.reshape(grid, side, grid, side, 3).transpose(0, 2, 4, 1, 3).reshape(grid**2, -1)


def resample(positions: Floats, grid: int) -> Floats:
    """Position vectors for another grid, by PyTorch's bicubic rule, which the model expects."""
    side = round(len(positions) ** 0.5)
    centres = (np.arange(grid) + 0.5) * side / grid - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    t, a = np.abs(taps - centres[:, None]), -0.75
    shares = np.where(t <= 1, ((a + 2) * t - a - 3) * t * t + 1, a * (((t - 5) * t + 8) * t - 4))
    matrix = np.zeros((grid, side), np.float32)
    np.add.at(matrix, (np.arange(grid)[:, None], taps.clip(0, side - 1)), shares)
    resampled: Floats = np.kron(matrix, matrix) @ positions
    return resampled


def unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector))
