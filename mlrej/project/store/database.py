"""A project's SQLite file: connections, transactions, versions."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

import msgspec
import numpy as np
from filelock import FileLock

from mlrej.errors import ProjectError
from mlrej.project.store import format1, schema
from mlrej.scores import Ints
from mlrej.utils.atomic import replacing

Rows = Sequence[int] | Ints
FILE = "project.sqlite"
DAMAGE_MARK = "needs-recovery"
"""A file of this name beside the database keeps every process from writing to it."""
NEWER = "This project was saved by a newer mlrej and was left untouched. Upgrade mlrej to open it."
PATIENCE = 15
"""Seconds that a write waits for its turn."""
BUSY = "The project is busy with an import. Try again when it has finished."
_TROUBLE = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space and try again; nothing was changed.",
    sqlite3.SQLITE_IOERR: "The disk could not be written to, and may be full. Nothing was changed.",
    sqlite3.SQLITE_BUSY: BUSY,
    sqlite3.SQLITE_READONLY: "The project's folder is read-only. Nothing was changed.",
    sqlite3.SQLITE_CANTOPEN: "The project's folder is read-only or gone. Nothing was changed.",
}
_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode
AMONG = "IN (SELECT value FROM json_each(?))"
"""A test against a list of any length, which is given as one value by `as_json`."""


class StorageError(ProjectError):
    """The disk is busy, full or read-only. The same change may succeed later."""


class DamageError(StorageError):
    """Browsers keep their unsent tags, and send them once the project is recovered."""

    def __init__(self, folder: Path) -> None:
        super().__init__(
            "This project's database is damaged and cannot be read in full. Press Recover in the "
            f"list of projects, or run: mlrej project recover {folder.name}"
        )


class _Cursor(sqlite3.Cursor):
    """Damage can come to light at any row."""

    database: "Database"

    def __next__(self) -> Any:
        try:
            return super().__next__()
        except sqlite3.DatabaseError as error:
            self.database.fail(error)

    def fetchone(self) -> Any:
        return next(self, None)

    def fetchall(self) -> list[Any]:
        try:
            return super().fetchall()
        except sqlite3.DatabaseError as error:
            self.database.fail(error)


class Database:
    """One connection for each thread. A transaction that returns is on the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.unwritable = ""
        """Why the file had to be opened for reading only, if it had."""
        self._local = threading.local()
        # SQLite makes a writer sleep for up to 100 ms between tries; a lock wakes it at once.
        self._turn = threading.RLock()
        try:
            self._open()
            with explained():
                self._upgrade()
        except sqlite3.DatabaseError as error:
            raise ProjectError(
                f"The project in {path.parent.name} cannot be read: {error}."
            ) from error

    def _open(self) -> None:
        try:
            # While one connection lives, SQLite keeps the side files that a full disk refuses.
            self._keeper: sqlite3.Connection | None = self.connection
            if not self.one("SELECT count(*) FROM sqlite_master"):
                self.report_damage()
        except DamageError:
            self.close()
            raise
        except StorageError as error:
            # Without side files it can only be read, and only if its log holds nothing.
            if log_size(self.path) or str(error) == _TROUBLE[sqlite3.SQLITE_BUSY]:
                raise
            self.close()
            self.unwritable = str(error)

    @staticmethod
    def create(path: Path) -> None:
        with explained(), closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            connection.execute("PRAGMA journal_mode = WAL")
            _migrate(connection, 0)

    @property
    def connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            mode = "immutable=1" if self.unwritable else "mode=rw"
            try:
                connection = connect(self.path, mode)
                connection.executescript(
                    "PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 67108864;"
                    # On macOS, a plain fsync leaves the data in the drive's own cache.
                    "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;" + schema.HIDING
                )
            except sqlite3.DatabaseError as error:
                if connection:
                    connection.close()
                self.fail(error)
            connection.row_factory = sqlite3.Row
            self._local.connection = connection
        return connection

    def close(self) -> None:
        """Let go of the file, so that its folder can be moved.

        Other threads may be using their connections, which close once they are garbage.
        """
        if connection := getattr(self._local, "connection", None):
            connection.close()
        self._local, self._keeper = threading.local(), None

    def run(self, sql: str, *values: Any) -> sqlite3.Cursor:
        cursor = self.connection.cursor(_Cursor)
        cursor.database = self
        try:
            return cursor.execute(sql, values)
        except sqlite3.DatabaseError as error:
            self.fail(error)

    def stream(self, sql: str, *values: Any) -> Iterator[tuple[Any, ...]]:
        """As `run`, but quicker over many rows, which come as plain tuples."""
        cursor = self.connection.cursor()
        cursor.row_factory = None
        try:
            # Not `yield from`, which closes the cursor late, when its connection may be gone.
            for row in cursor.execute(sql, values):  # noqa: UP028
                yield row
        except sqlite3.DatabaseError as error:
            self.fail(error)

    def run_many(self, sql: str, rows: Iterator[Sequence[Any]] | list[Any]) -> None:
        try:
            self.connection.executemany(sql, rows)
        except sqlite3.DatabaseError as error:
            self.fail(error)

    def fail(self, error: sqlite3.DatabaseError) -> NoReturn:
        """Raise SQLite's error in plain words, unless it is a mistake in our SQL."""
        if is_damage(error):
            self.report_damage()
        with explained():
            raise error

    def report_damage(self) -> NoReturn:
        with suppress(OSError):
            self.path.with_name(DAMAGE_MARK).touch()
        raise DamageError(self.path.parent)

    def check_undamaged(self) -> None:
        if self.path.with_name(DAMAGE_MARK).exists():
            raise DamageError(self.path.parent)

    def one(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.run(sql, *values).fetchone()
        return row and row[0]

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.stream(sql, *values)]

    def rows(self, sql: str, *values: Any) -> Ints:
        """The one integer column of a query, which may be long."""
        # Joined in SQLite, it comes several times faster than row by row.
        joined = self.one(f"WITH found(n) AS ({sql}) SELECT group_concat(n) FROM found", *values)
        return np.fromstring(joined or "", int, sep=",")

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's changes or none. Blocks may nest."""
        if self.unwritable:
            raise StorageError(self.unwritable)
        if not self._turn.acquire(timeout=PATIENCE):
            raise StorageError(_TROUBLE[sqlite3.SQLITE_BUSY])
        try:
            with explained(), self._transaction():
                yield
        finally:
            self._turn.release()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if not (nested := self.connection.in_transaction):
            self.check_undamaged()
        self.run("SAVEPOINT part" if nested else "BEGIN IMMEDIATE")
        try:
            yield
            self.run("RELEASE part" if nested else "COMMIT")
        except BaseException:
            if self.connection.in_transaction:
                for undo in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                    self.run(undo)
            raise

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Let the block make its changes, and then take them all back."""
        with self.writing():
            self.run("SAVEPOINT trial")
            yield
            self.run("ROLLBACK TO trial")

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Read one moment's state, while others go on writing."""
        self.run("SAVEPOINT snapshot")
        try:
            yield
        finally:
            self.run("RELEASE snapshot")

    def get(self, key: str, default: Any = None) -> Any:
        value = self.one("SELECT value FROM meta WHERE key = ?", key)
        return default if value is None else json.loads(value)

    def set(self, key: str, value: Any) -> None:
        with self.writing():
            self.run("REPLACE INTO meta VALUES (?, ?)", key, json.dumps(value))

    def copy_to(self, path: Path) -> None:
        """A consistent copy, even while tags are being saved. A damaged one is not kept."""
        with replacing(path) as partial, closing(connect(partial, "mode=rw")) as copy:
            try:
                copy.execute("PRAGMA journal_mode = OFF")
                self.connection.backup(copy)
                if not is_intact(copy):
                    self.report_damage()
            except sqlite3.DatabaseError as error:
                self.fail(error)

    def _upgrade(self) -> None:
        if format_version(self.connection) == len(schema.STEPS):
            return
        if self.unwritable:
            raise StorageError(
                "This project is from an earlier mlrej, and cannot be upgraded where it is. "
                + self.unwritable
            )
        with FileLock(self.path.with_name("upgrade.lock")):
            # Another process may have done it meanwhile.
            if (version := format_version(self.connection)) < len(schema.STEPS):
                self.copy_to(self.path.with_name(f"backup-format-{version}.sqlite"))
                with format1.converted(self.path.parent / "models"):
                    _migrate(self.connection, version)


def connect(path: Path, mode: str) -> sqlite3.Connection:
    # Not `as_uri`: SQLite refuses the host name that it gives a Windows network path.
    uri = f"file:{quote(os.fsencode(path.absolute()), safe='')}?{mode}"
    connection = sqlite3.connect(
        uri, uri=True, isolation_level=None, timeout=PATIENCE, check_same_thread=False
    )
    connection.execute("PRAGMA trusted_schema = OFF")
    return connection


def log_size(path: Path) -> int:
    """The bytes in a database's write-ahead log."""
    with suppress(FileNotFoundError):
        return path.with_name(f"{path.name}-wal").stat().st_size
    return 0


def is_intact(connection: sqlite3.Connection) -> bool:
    return bool(connection.execute("PRAGMA integrity_check(1)").fetchone()[0] == "ok")


def is_damage(error: sqlite3.Error) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "decode to UTF" in str(error)


def as_json(value: object) -> str:
    return _encode(value).decode()


def among(column: str, rows: Rows | None) -> tuple[str, tuple[str, ...]]:
    """A condition that keeps these rows (default: all), and the values that it takes."""
    return ("1", ()) if rows is None else (f"{column} {AMONG}", (as_json(rows),))


def format_version(connection: sqlite3.Connection) -> int:
    """The version of a project's database, if it is one that this mlrej can open."""
    application, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version")
    )
    if application != schema.APPLICATION_ID or version < 1:
        raise ProjectError("This is not an mlrej project.")
    if version > len(schema.STEPS):
        raise ProjectError(NEWER)
    return int(version)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if trouble := _TROUBLE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise StorageError(trouble) from error
        raise


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    steps = ";".join(schema.STEPS[version:])
    try:
        connection.executescript(
            f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(schema.STEPS)}; COMMIT"
        )
    finally:
        connection.rollback()
