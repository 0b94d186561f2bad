"""Embeddings remembered by content. The cache may be deleted at any time."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

MOST_BYTES = 2 * 10**9
"""For all the encoders of a folder together: about 500,000 pictures or two million texts."""
_AFTER_TRIMMING = 0.9
_FILES = "[0-9a-f]" * 32 + "*.sqlite"
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class EmbeddingCache:
    """One encoder's vectors, in SQLite, which makes sharing and sudden stops safe.

    A cache that is locked, full, read-only or damaged only costs time.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def get(self, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        marks = ",".join("?" * len(keys))
        with self._forgiving(), self._database() as database:
            with suppress(OSError):
                self.path.touch()  # The file that was used longest ago is the first to be trimmed.
            return dict(database.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", keys))
        return {}

    def put(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._forgiving(), self._database() as database:
            database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
        with suppress(OSError):
            _keep_within_limit(self.path.parent)

    def drop_oldest(self, share: float) -> None:
        with self._forgiving(), self._database() as database:
            [count] = database.execute("SELECT count(*) FROM vectors").fetchone()
            oldest = "SELECT rowid FROM vectors ORDER BY rowid LIMIT ?"
            dropped = math.ceil(share * count)
            database.execute(f"DELETE FROM vectors WHERE rowid IN ({oldest})", [dropped])
            database.executescript("VACUUM")

    def forget(self, keys: Iterable[bytes]) -> None:
        """Leave no trace of these vectors, if need be by giving up all the others."""
        try:
            with self._database() as database:
                pairs = ((key,) for key in keys)
                if database.executemany("DELETE FROM vectors WHERE key = ?", pairs).rowcount:
                    database.executescript("VACUUM")
        except sqlite3.Error:
            self.path.unlink(missing_ok=True)

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(0o600)
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector)")
            yield database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        with suppress(OSError):
            try:
                yield
            except sqlite3.Error as error:
                if error.sqlite_errorcode in _DAMAGED:
                    self.path.unlink()


def caches_in(folder: Path) -> list[EmbeddingCache]:
    return [EmbeddingCache(path) for path in folder.glob(_FILES)]


def _keep_within_limit(folder: Path) -> None:
    files = {cache: cache.path.stat() for cache in caches_in(folder)}
    total = sum(file.st_size for file in files.values())
    excess = total - _AFTER_TRIMMING * MOST_BYTES if total > MOST_BYTES else 0
    for cache, file in sorted(files.items(), key=lambda pair: pair[1].st_mtime):
        if excess <= 0:
            return
        if excess >= file.st_size:
            cache.path.unlink()
        else:
            cache.drop_oldest(excess / file.st_size)
        excess -= file.st_size
