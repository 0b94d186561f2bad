"""Keeping an import's items hidden until it is whole. `schema.HIDING` does the hiding."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from mlrej.project.store.database import AMONG, BUSY, PATIENCE, Database, StorageError, as_json
from mlrej.project.store.schema import HIDDEN_FROM

_UNMARK = "DELETE FROM meta WHERE key IN ('hidden from', 'imports before')"
_DISCARDED_AT_ONCE = 20_000
_CACHE_KILOBYTES = 100_000
"""Room for the index of fingerprints, which is written all over."""


class Staging:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._lock = FileLock(db.path.parent / "jobs" / "staging.lock")

    @contextmanager
    def alone(self, patience: float = PATIENCE) -> Iterator[None]:
        """Keep other imports out, and first discard what a killed one has left."""
        with self._db.writing():
            pass  # A read-only project is refused here, in plain words.
        try:
            held = self._lock.acquire(timeout=patience)
        except Timeout as error:
            raise StorageError(BUSY) from error
        with held:
            self.discard()
            usual = self._db.one("PRAGMA cache_size")
            self._db.run(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
            try:
                yield
            finally:
                self._db.run(f"PRAGMA cache_size = {usual}")

    def check_idle(self) -> None:
        """Make sure that no item is hidden, or raise if an import is under way."""
        if self._hidden_from:
            with self.alone(patience=0):
                pass

    @contextmanager
    def hiding(self, first_row: int) -> Iterator[None]:
        """A transaction that sees every item, and leaves those from `first_row` on hidden."""
        with self.revealing():
            yield
            self._db.set("hidden from", first_row)
            self._db.set("imports before", self._db.one("SELECT count(*) FROM imports"))

    @contextmanager
    def revealing(self) -> Iterator[None]:
        """A transaction that sees every item, and leaves none hidden."""
        with self._db.writing():
            self._db.run(_UNMARK)
            yield

    def discard(self) -> None:
        """Delete the hidden items, a part at a time. The caller is `alone`."""
        batches = set[int | None]()
        while first := self._hidden_from:
            with self._db.writing():
                last = self._db.one("SELECT max(row) FROM main.items") or 0
                start = max(first, last - _DISCARDED_AT_ONCE)
                sql = "DELETE FROM main.items WHERE row >= ? RETURNING batch"
                batches.update(self._db.column(sql, start))
                if start == first:
                    self._db.run(_UNMARK)
                    self._db.run(
                        f"DELETE FROM batches WHERE id {AMONG} AND NOT (size OR scored) "
                        "AND NOT EXISTS (SELECT 1 FROM items WHERE batch = batches.id)",
                        as_json(list(batches)),
                    )

    @property
    def _hidden_from(self) -> int | None:
        first: int | None = self._db.get("hidden from")
        return first


def drop_unfinished(rebuilt: sqlite3.Connection) -> None:
    """In a salvaged database, the mark may come from a copy made before the import finished."""
    rebuilt.execute(
        f"DELETE FROM items WHERE row >= {HIDDEN_FROM} AND (SELECT count(*) FROM imports) <= "
        "(SELECT CAST(value AS INTEGER) FROM meta WHERE key = 'imports before')"
    )
    rebuilt.execute(_UNMARK)
