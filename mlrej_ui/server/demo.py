"""A private, temporary home for each visitor of a public showing."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, get_args

from mlrej.errors import MlrejError, ProjectError

if TYPE_CHECKING:
    from mlrej.project import Home

MOST_VISITORS = 50
MOST_PROJECTS = 4
MOST_BYTES = 200 * 2**20
MOST_JOBS = 3
IDLE_SECONDS = 30 * 60
_CHECK_SECONDS = 20


class Visitors:
    def __init__(self) -> None:
        self._homes: dict[str, tuple[Home, float]] = {}
        self._lock = threading.Lock()

    @contextmanager
    def hosted_in(self, parent: Path) -> Iterator[None]:
        """All copies go when the block ends or, after a crash, when the next demo starts."""
        from mlrej.utils import temporary_files

        stopped = threading.Event()

        def watch() -> None:
            while not stopped.wait(_CHECK_SECONDS):
                self.expire(time.monotonic())

        with temporary_files.scratch(parent) as self._folder:
            threading.Thread(target=watch, daemon=True).start()
            try:
                yield
            finally:
                stopped.set()
                self.expire(float("inf"))

    def home(self, visitor: str) -> "Home":
        from mlrej.project import Home

        with self._lock:
            if visitor in self._homes:
                home = self._homes[visitor][0]
            elif len(self._homes) < MOST_VISITORS:
                home = Home(self._folder / token_hex(8), MOST_PROJECTS)
            else:
                raise ProjectError("The demo is full at the moment. Please come back later.")
            self._homes[visitor] = home, time.monotonic()
        return home

    def expire(self, now: float) -> None:
        """Remove the copies that are idle or have grown too large."""
        from mlrej.project.jobs import Name

        for visitor, (home, seen) in list(self._homes.items()):
            if now - seen > IDLE_SECONDS or _size(home.path) > MOST_BYTES:
                with self._lock:
                    self._homes.pop(visitor, None)
                with suppress(MlrejError, OSError):
                    for project in home.listing().projects:
                        for name in get_args(Name):
                            project.job(name).cancel()
                home.close()
                shutil.rmtree(home.path, ignore_errors=True)


def _size(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size


visitors = Visitors()
