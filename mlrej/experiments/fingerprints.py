"""Digests of data and of code, which are the same in every process until either changes."""

import dis
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import packages_distributions, version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from scipy import sparse

import mlrej
from mlrej.collection import Item

_LIBRARIES = tuple({sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib")})
_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic)
_CLASS_PLUMBING = ("__dataclass_", "_abc_", "__doc__", "__firstlineno__", "__slotnames__")


def fingerprint(value: Any) -> str:
    """A user's code counts by its instructions and by all that it refers to, so moving it or
    editing its comments changes nothing. An installed library counts by its version."""
    digest = hashlib.sha256()
    for piece in _pieces(value, {}):
        digest.update(len(piece).to_bytes(8) + piece)
    return digest.hexdigest()


@cache
def environment() -> dict[str, str]:
    """What every result depends on. A checkout's code changes while its version stays."""
    source = [path.read_bytes() for path in sorted(Path(mlrej.__file__).parent.rglob("*.py"))]
    versions = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {"mlrej": f"{mlrej.__version__} {fingerprint(source)[:12]}", **versions}


def _pieces(value: Any, met: dict[int, Any]) -> Iterator[bytes]:
    """`met` holds the code seen so far and the objects that contain this one, to end circles."""
    if isinstance(value, _PLAIN):
        yield value if isinstance(value, bytes) else ascii(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
    elif id(value) in met:
        yield b"as before, %d" % list(met).index(id(value))
    else:
        met[id(value)] = value
        yield b"("
        for part in _parts(value):
            yield from _pieces(part, met)
        yield b")"
        if not isinstance(value, FunctionType | ModuleType | type):
            del met[id(value)]


def _parts(value: Any) -> Any:
    match value:
        case list() | tuple():
            return value
        case set() | frozenset():
            return sorted(map(fingerprint, value))
        case Mapping():
            return list(value.items())
        case np.ndarray():
            return value.tolist()
        case Item():
            content = value.photo and value.photo.read()
            return [value.id, value.title, value.text, value.features, content, value.columns]
        case partial():
            return [value.func, value.args, value.keywords]
        case CodeType():
            return [value.co_code, value.co_names, value.co_varnames, value.co_consts]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget]
    if sparse.issparse(value):
        matrix = sparse.csr_array(value)
        return [matrix.shape, matrix.data, matrix.indices.astype(int), matrix.indptr.astype(int)]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, ModuleType | type) or inspect.isroutine(value):
        return _code(value)
    if hasattr(value, "get_params"):
        return [type(value), value.get_params(deep=False)]
    with suppress(Exception):  # A lock or an open file has no state that could be compared.
        how = value.__reduce_ex__(4)  # What a copy of the object would be made from.
        if isinstance(how, str):
            return [how]
        return [list(each) if isinstance(each, Iterator) else each for each in how]
    return [type(value)]


def _code(value: Any) -> list[Any]:
    module = value if isinstance(value, ModuleType) else inspect.getmodule(value)
    if module and not _is_users(module):
        # A library's decorator may wrap a user's function.
        name = getattr(value, "__qualname__", "")
        return [module.__name__, name, _version(module), getattr(value, "__wrapped__", None)]
    if isinstance(value, ModuleType):
        return [Path(value.__file__).read_bytes() if value.__file__ else value.__name__]
    if isinstance(value, type):
        own = {k: v for k, v in vars(value).items() if not k.startswith(_CLASS_PLUMBING)}
        return [value.__bases__, own]
    if not isinstance(value, FunctionType):
        return [getattr(value, "__qualname__", ""), getattr(value, "__wrapped__", None)]
    used = {name: value.__globals__.get(name) for name in _names(value.__code__)}
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, cells, used]


def _names(code: CodeType) -> Iterator[str]:
    """The global names that some code reads."""
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _is_users(module: ModuleType) -> bool:
    top = module.__name__.partition(".")[0]
    if top == "mlrej" or top in sys.stdlib_module_names:
        return False
    file = getattr(module, "__file__", None) or ""
    return top == "__main__" or not (file.startswith(_LIBRARIES) or "site-packages" in file)


def _version(module: ModuleType) -> list[str]:
    top = module.__name__.partition(".")[0]
    if top == "mlrej" or top in sys.stdlib_module_names:
        return []
    stated = getattr(sys.modules.get(top), "__version__", None)
    return [str(stated)] if stated else [version(each) for each in _distributions().get(top, ())]


_distributions = cache(packages_distributions)
