"""Files of named arrays that carry the version of their format."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from mlrej.errors import InputError, MlrejError
from mlrej.utils.atomic import replacing

FORMAT = "format"
FORMAT_VERSION = 2


def write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **{FORMAT: FORMAT_VERSION, **arrays})


@contextmanager
def reading_arrays(path: Path) -> Iterator[Any]:
    """Open the file. What goes wrong in the block is reported as damage to it."""
    try:
        with np.load(path, allow_pickle=False) as arrays:
            yield arrays
    except MlrejError:
        raise
    except (AttributeError, BadZipFile, EOFError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path.name} is damaged or was not saved by mlrej: {error}") from error


def is_sound(path: Path) -> bool:
    """Whether the file is there and matches its checksums. Only the first call reads it."""
    try:
        file = path.stat()
    except FileNotFoundError:
        return False
    return _matches_checksums(path, file.st_size, file.st_mtime_ns)


@lru_cache(maxsize=4096)
def _matches_checksums(path: Path, size: int, modified: int) -> bool:
    try:
        with ZipFile(path) as file:
            return bool(file.namelist()) and file.testzip() is None
    except (PermissionError, MemoryError):
        raise
    except Exception:  # A damaged header can fail in many ways.
        return False


def check_format(arrays: Any, path: Path) -> None:
    if arrays[FORMAT] != FORMAT_VERSION:
        raise InputError(f"{path.name} was saved by a newer mlrej. Upgrade mlrej to open it.")
