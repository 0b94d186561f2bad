"""A project's SQLite file: connections, transactions, versions."""

import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from mlrej.atomic import replacing
from mlrej.errors import ProjectError
from mlrej.project import schema

FILE = "project.sqlite"
_TROUBLE = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space and try again; nothing was changed.",
    sqlite3.SQLITE_IOERR: "The disk could not be written to, and may be full. Nothing was changed.",
    sqlite3.SQLITE_BUSY: "The project is busy with an import. Try again when it has finished.",
    sqlite3.SQLITE_READONLY: "The project's folder is read-only. Nothing was changed.",
}


class Database:
    """One connection for each thread. A transaction that returns is on the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._local = threading.local()
        try:
            self._upgrade()
        except sqlite3.DatabaseError as error:
            raise ProjectError(
                f"The project in {path.parent.name} cannot be read: {error}."
            ) from error

    @staticmethod
    def create(path: Path) -> None:
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
            connection.execute("PRAGMA journal_mode = WAL")
            _migrate(connection, 0)

    @property
    def connection(self) -> sqlite3.Connection:
        connection: sqlite3.Connection | None = getattr(self._local, "connection", None)
        if connection is None:
            uri = f"{self.path.resolve().as_uri()}?mode=rw"
            connection = sqlite3.connect(uri, uri=True, isolation_level=None, timeout=15)
            connection.row_factory = sqlite3.Row
            connection.executescript(
                "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA trusted_schema = OFF;"
                "PRAGMA journal_size_limit = 67108864"
            )
            self._local.connection = connection
        return connection

    def close(self) -> None:
        """Close this thread's connection."""
        self.connection.close()
        del self._local.connection

    def run(self, sql: str, *values: Any) -> sqlite3.Cursor:
        return self.connection.execute(sql, values)

    def run_many(self, sql: str, rows: Iterator[Sequence[Any]] | list[Any]) -> None:
        self.connection.executemany(sql, rows)

    def one(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.run(sql, *values).fetchone()
        return row and row[0]

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.run(sql, *values)]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """All of the block's changes or none. Blocks may nest."""
        nested = self.connection.in_transaction
        try:
            self.run("SAVEPOINT part" if nested else "BEGIN IMMEDIATE")
            yield
            self.run("RELEASE part" if nested else "COMMIT")
        except BaseException as error:
            if self.connection.in_transaction:
                for undo in ("ROLLBACK TO part", "RELEASE part") if nested else ("ROLLBACK",):
                    self.run(undo)
            if trouble := _TROUBLE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
                raise ProjectError(trouble) from error
            raise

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
        """A consistent copy, even while tags are being saved."""
        with replacing(path) as partial, closing(sqlite3.connect(partial)) as copy:
            self.connection.backup(copy)

    def _upgrade(self) -> None:
        if self.one("PRAGMA application_id") != schema.APPLICATION_ID:
            raise ProjectError(f"{self.path.parent.name} is not an mlrej project.")
        version = self.one("PRAGMA user_version")
        if version > len(schema.STEPS):
            raise ProjectError(
                "This project was saved by a newer mlrej and was left untouched. "
                "Upgrade mlrej to open it."
            )
        if version < len(schema.STEPS):
            self.copy_to(self.path.with_name(f"backup-format-{version}.sqlite"))
            _migrate(self.connection, version)


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    steps = ";".join(schema.STEPS[version:])
    try:
        connection.executescript(
            f"BEGIN IMMEDIATE; {steps}; PRAGMA user_version = {len(schema.STEPS)}; COMMIT"
        )
    finally:
        connection.rollback()
