"""Saving fitted objects as JSON and arrays, so that loading a file never runs code from it."""

import json
from importlib import import_module
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from scipy import sparse

from mlrej.atomic import replacing
from mlrej.errors import InputError


class Storable:
    """An object made of arrays, CSR matrices, plain values, containers and other storables.

    Class and attribute names are part of the saved format. Attributes that start with an
    underscore are caches and are not saved.
    """

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {}
        tree = json.dumps(_encode(self, arrays)).encode()
        with replacing(path) as partial, partial.open("wb") as file:
            np.savez(file, allow_pickle=False, tree=np.frombuffer(tree, np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with np.load(path, allow_pickle=False) as arrays:
                loaded = _decode(json.loads(arrays["tree"].tobytes()), arrays)
            if not isinstance(loaded, cls):
                raise TypeError(f"it holds no {cls.__name__}")
        except (
            AttributeError, BadZipFile, EOFError, ImportError, LookupError, TypeError, ValueError
        ) as error:  # fmt: skip
            raise InputError(
                f"{path.name} is damaged or was not saved by mlrej: {error}"
            ) from error
        return loaded


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        name = str(len(arrays))
        arrays[name] = value
        return {"array": name}
    if isinstance(value, sparse.csr_array):
        return {"csr": _encode([value.data, value.indices, value.indptr, value.shape], arrays)}
    if isinstance(value, list):
        return [_encode(each, arrays) for each in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _encode([list(value), list(value.values())], arrays)}
    if isinstance(value, Storable):
        state = {key: each for key, each in vars(value).items() if not key.startswith("_")}
        return {"object": [type(value).__module__, type(value).__name__, _encode(state, arrays)]}
    raise TypeError(f"{type(value).__name__} cannot be saved")


def _decode(node: Any, arrays: Any) -> Any:
    match node:
        case list():
            return [_decode(each, arrays) for each in node]
        case {"array": name}:
            return arrays[name]
        case {"csr": parts}:
            data, indices, indptr, shape = _decode(parts, arrays)
            matrix = sparse.csr_array((data, indices, indptr), shape=shape)
            matrix.check_format(full_check=True)
            return matrix
        case {"tuple": parts}:
            return tuple(_decode(parts, arrays))
        case {"dict": parts}:
            return dict(zip(*_decode(parts, arrays), strict=True))
        case {"object": [module, name, state]}:
            return _restore(module, name, _decode(state, arrays))
    return node


def _restore(module: str, name: str, state: dict[str, Any]) -> Storable:
    kind = getattr(import_module(module), name) if module.startswith("mlrej.") else None
    if not (isinstance(kind, type) and issubclass(kind, Storable)):
        raise TypeError(f"{module}.{name} is not part of a model")
    restored = kind.__new__(kind)
    vars(restored).update(state)
    return restored
