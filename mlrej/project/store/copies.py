"""Reading a copy of a project's database without opening it as a project."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mlrej.errors import InputError
from mlrej.project.store import schema
from mlrej.project.store.database import connect, format_version, is_intact
from mlrej.project.store.items import KEPT_FILES


class References(NamedTuple):
    """What a database expects to find in its project's folder."""

    photos: list[str]
    models: list[int]
    scored_batches: list[int]


def references(path: Path) -> References:
    queries = (
        KEPT_FILES,
        "SELECT id FROM models",
        "SELECT id FROM batches WHERE scored",
    )
    with closing(_read_only(path)) as copy:
        return References(*([value for (value,) in copy.execute(sql)] for sql in queries))


def check_untrusted(path: Path) -> None:
    """Views and triggers are code, so the layout must be ours to the letter."""
    layout = "SELECT type, name, tbl_name, sql FROM sqlite_master ORDER BY name"
    with closing(_read_only(path)) as theirs, closing(sqlite3.connect(":memory:")) as ours:
        ours.executescript(";".join(schema.STEPS[: format_version(theirs)]))
        if theirs.execute(layout).fetchall() != ours.execute(layout).fetchall():
            raise InputError("its database has tables or triggers that are not mlrej's.")
        if not is_intact(theirs) or theirs.execute("PRAGMA foreign_key_check").fetchone():
            raise InputError("its database fails the integrity check.")


def _read_only(path: Path) -> sqlite3.Connection:
    connection = connect(path, "immutable=1")
    connection.execute("PRAGMA cell_size_check = ON")
    return connection
