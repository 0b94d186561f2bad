"""Files that appear whole or not at all."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import TypeVar

from mlrej.utils.permissions import copy_permissions

T = TypeVar("T")
PARTIAL = ".*.partial"
"""The names of files that are not whole yet."""
PATIENCE = 5.0 if sys.platform == "win32" else 0.0
"""Seconds to wait for a file that another program has open."""


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds.

    Whoever could read the old file can read the new one, and nobody else. Where there is no old
    file, `private` keeps other accounts out.
    """
    if is_stream(path):
        yield path
        return
    path = path.resolve()
    partial, existed = path.with_name(f".{token_hex(4)}.partial"), path.exists()
    try:
        partial.touch(0o600 if private or existed else 0o666, exist_ok=False)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if existed:
            copy_permissions(path, partial)
        patiently(lambda: partial.replace(path))
    except OSError as error:
        if error.filename == str(partial):  # The user has never heard of that name.
            error.filename, error.filename2 = str(path), None
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def is_stream(path: Path) -> bool:
    """Such as /dev/stdout or Windows' NUL, which must never be replaced."""
    return path.parent == Path("/dev") or path.is_fifo() or path.is_char_device()


def patiently(action: Callable[[], T]) -> T:
    """Wait out Windows' refusal to replace, rename or remove a file that is open.

    Readers, virus scanners and search indexers hold files for a moment, and a file that is being
    replaced cannot be read.
    """
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return action()
        time.sleep(0.01)
    return action()
