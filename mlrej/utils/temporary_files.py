"""Removing what killed work leaves behind, without touching work that is still under way.

The system frees a file lock however its process ends, which tells the dead from the slow without
trusting process numbers.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex

from filelock import FileLock


@contextmanager
def building(parent: Path, prefix: str = "") -> Iterator[Path]:
    """A new folder that `sweep` leaves alone during the block. It is removed if the block fails."""
    parent.mkdir(0o700, parents=True, exist_ok=True)
    folder = parent / (prefix + token_hex(8))
    with _claimed(folder):
        folder.mkdir(0o700)
        try:
            yield folder
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """A hidden folder that goes when the block ends, or else when the next one is made."""
    sweep(parent, ".")
    with building(parent, ".") as folder:
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


def sweep(parent: Path, prefix: str = "", keep: Callable[[str], bool] = lambda _: False) -> None:
    """Remove the folders that nobody is `building` any more."""
    pattern = prefix + "[0-9a-f]" * 16
    paths = [*parent.glob(pattern), *parent.glob(f"{pattern}.lock")]
    for name in {path.name.removesuffix(".lock") for path in paths}:
        with suppress(OSError), _claimed(parent / name):
            if not keep(name):
                shutil.rmtree(parent / name)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    lock = folder.with_name(f"{folder.name}.lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot remove an open file.
                lock.unlink()
