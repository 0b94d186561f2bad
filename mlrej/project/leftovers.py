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

from mlrej.project.database import Database

_PARTIAL = ".*.partial"


@contextmanager
def building(parent: Path, prefix: str = "") -> Iterator[Path]:
    """A new folder that `sweep` leaves alone during the block. It is removed if the block fails."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / (prefix + token_hex(8))
    with _claimed(folder):
        folder.mkdir()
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
    names = parent.glob(prefix + "[0-9a-f]" * 16 + "*")
    for name in {path.name.removesuffix(".lock") for path in names}:
        with suppress(OSError), _claimed(parent / name):
            if not keep(name):
                shutil.rmtree(parent / name)


def tidy(db: Database, job: str) -> None:
    """Remove the leftovers of one kind of job. The caller holds that job's lock."""
    folder = db.path.parent
    sweep(folder, ".")
    if job == "import":
        # An import copies its photos inside its transaction, so none is on its way in now.
        with db.writing():
            kept = set(db.column("SELECT photo FROM items WHERE photo IS NOT NULL"))
            for path in folder.glob("images/*/*"):
                if path.name not in kept:
                    path.unlink()
    elif job == "train":
        listed = "SELECT 1 FROM models WHERE folder = ?"
        sweep(folder / "models", keep=lambda name: bool(db.one(listed, name)))
        for path in folder.glob(f"models/*/{_PARTIAL}"):
            if db.one(listed, path.parent.name):
                path.unlink(missing_ok=True)
    else:
        for path in list((folder / "exports").glob(_PARTIAL)):
            (shutil.rmtree if path.is_dir() else Path.unlink)(path)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    lock = folder.with_name(f"{folder.name}.lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            with suppress(OSError):  # Windows cannot remove an open file.
                lock.unlink()
