"""A sound database from what a damaged one still gives, with the gaps filled from a copy."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, NamedTuple

from mlrej.errors import ProjectError
from mlrej.project.store import schema
from mlrej.project.store.database import (
    FILE,
    NEWER,
    Database,
    connect,
    explained,
    format_version,
    is_damage,
    is_intact,
)
from mlrej.project.store.question_state import mark_questions
from mlrej.project.store.queue import mark_queue
from mlrej.project.store.staging import drop_unfinished
from mlrej.project.store.store import Store
from mlrej.utils.atomic import patiently

_WORKED_OUT = ("standing", "leases", "queue_size")
_PEOPLES_WORK = {"tags", "screens", "answers", "edits", "edited", "flags"}
_LONGEST_GAP = 100_000
"""After this many unreadable rows in a run, the rest of a table is taken to be lost."""


class Losses(NamedTuple):
    any_rows: bool
    """Whether a table could not be read to its end, so that its latest changes may be gone."""
    peoples_work: bool
    """The same, of tags, answers, edits and flags."""
    items: int


def is_undamaged(path: Path, mode: str) -> bool:
    with suppress(sqlite3.DatabaseError), closing(connect(path, mode)) as connection:
        return _is_a_project(connection) and is_intact(connection)
    return False


def rebuild(folder: Path, damaged: Path | None, copy: Path | None) -> Losses:
    """Make a database in `folder`. A table that the damaged file gives whole is taken as it is."""
    Database.create(folder / FILE)
    with ExitStack() as stack, explained():
        new = stack.enter_context(closing(connect(folder / FILE, "mode=rw")))
        sources = [_opened(damaged, "mode=ro", stack), _opened(copy, "immutable=1", stack)]
        if not any(sources):
            raise ProjectError("Nothing can be read.")
        new.execute("BEGIN")
        listing = "SELECT name, sql FROM sqlite_master WHERE type = ?"
        tables, triggers = (new.execute(listing, [x]).fetchall() for x in ("table", "trigger"))
        for name, _ in triggers:
            new.execute(f"DROP TRIGGER {name}")
        broken = {name for name, _ in tables if name not in _WORKED_OUT}
        for table in sorted(broken):
            if sources[0] and _take(sources[0], table, new):
                broken.remove(table)
            elif sources[1]:
                _take(sources[1], table, new)
        drop_unfinished(new)
        lost_items = _stand_in_for_lost_items(new)
        _drop_orphans(new)
        counted = "SELECT count(*), total(done) FROM queue"
        new.execute(f"UPDATE queue_size SET (size, done) = ({counted})")
        for _, sql in triggers:
            new.execute(sql)
        new.execute("COMMIT")
    with closing(Store(folder)) as store:
        _work_out_the_rest(store)
    return Losses(bool(broken), bool(broken & _PEOPLES_WORK), lost_items)


def put_in_place(sound: Path, path: Path) -> None:
    """Through SQLite where it can be done, so that other processes' connections stay right."""
    try:
        with closing(connect(sound, "mode=rw")) as new, closing(connect(path, "mode=rw")) as old:
            new.backup(old)
    except sqlite3.DatabaseError as error:
        if path.exists() and not is_damage(error):
            with explained():
                raise
        for ending in ("-wal", "-shm"):
            path.with_name(path.name + ending).unlink(missing_ok=True)
        patiently(lambda: sound.replace(path))


def _is_a_project(connection: sqlite3.Connection) -> bool:
    try:
        return bool(format_version(connection))
    except ProjectError as error:
        if str(error) == NEWER:
            raise
        return False


def _opened(path: Path | None, mode: str, stack: ExitStack) -> sqlite3.Connection | None:
    with suppress(sqlite3.DatabaseError):
        if path:
            connection = stack.enter_context(closing(connect(path, mode)))
            # The first lets a file that is cut short be read as far as it goes.
            connection.executescript("PRAGMA writable_schema = ON; PRAGMA cell_size_check = ON")
            if _is_a_project(connection):
                return connection
    return None


def _take(source: sqlite3.Connection, table: str, new: sqlite3.Connection) -> bool:
    """Add the rows that `new` lacks. Returns whether all of them could be read."""
    # An older format lacks some tables, and the last columns of others.
    with closing(sqlite3.connect(":memory:")) as layout:
        layout.executescript(";".join(schema.STEPS[: format_version(source)]))
        columns = [each[1] for each in layout.execute(f"PRAGMA table_info({table})")]
    if not columns:
        return True
    marks = ",".join("?" * len(columns))
    insert = f"INSERT OR IGNORE INTO {table} ({','.join(columns)}) VALUES ({marks})"
    try:
        new.executemany(insert, source.execute(f"SELECT * FROM {table} NOT INDEXED"))
    except sqlite3.DatabaseError:
        for row in _readable_rows(source, table):
            with suppress(sqlite3.IntegrityError, sqlite3.ProgrammingError):
                new.execute(insert, row)
        return False
    return True


def _readable_rows(source: sqlite3.Connection, table: str) -> Iterator[list[Any]]:
    """One at a time, to get past the damage. None for a table without row numbers."""
    sql = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    wanted = last_read = 0
    while wanted - last_read < _LONGEST_GAP:
        try:
            found = source.execute(sql, (wanted,)).fetchone()
        except sqlite3.DatabaseError:
            wanted += 1
            continue
        if found is None:
            return
        last_read, *row = found
        yield row
        wanted = max(wanted, last_read) + 1


def _stand_in_for_lost_items(new: sqlite3.Connection) -> int:
    """Rows have no gaps, so a lost item becomes an empty one that counts as removed."""
    last = "SELECT max(row) AS n FROM items UNION SELECT max(item) FROM tags"
    [size] = new.execute(f"SELECT coalesce(max(n), 0) FROM ({last})").fetchone()
    lost = set(range(1, size + 1)) - {row for (row,) in new.execute("SELECT row FROM items")}
    for sql in (
        "INSERT INTO items (row, id, fingerprint, numbered, title, columns, text) "
        "VALUES (?1, char(31) || ?1, CAST(?1 AS BLOB), 0, '', '{}', '')",
        "REPLACE INTO removed VALUES (?1, 'lost ' || ?1, CAST(?1 AS BLOB), '{}')",
        "DELETE FROM queue WHERE item = ?",
        "DELETE FROM questions WHERE item = ?",
    ):
        new.executemany(sql, [(row,) for row in lost])
    return len(lost)


def _drop_orphans(new: sqlite3.Connection) -> None:
    """Take out what refers to a lost row. An item or a batch only loses the reference."""
    new.execute(
        "INSERT OR IGNORE INTO batches (id, name) "
        "SELECT DISTINCT batch, 'Batch ' || batch FROM items WHERE batch"
    )
    while orphans := {(each[0], each[3]) for each in new.execute("PRAGMA foreign_key_check")}:
        for table, number in orphans:
            keys = new.execute(f"PRAGMA foreign_key_list({table})").fetchall()
            parent, column = next(key[2:4] for key in keys if key[0] == number)
            is_orphan = f"{column} NOT IN (SELECT rowid FROM {parent}) AND {column} IS NOT NULL"
            if table in ("batches", "labels"):
                new.execute(f"UPDATE {table} SET {column} = NULL WHERE {is_orphan}")
            else:
                new.execute(f"DELETE FROM {table} WHERE {is_orphan}")


def _work_out_the_rest(store: Store) -> None:
    db = store.db
    with store.writing():
        db.run(
            "UPDATE batches SET size = (SELECT count(*) FROM items "
            "WHERE batch = batches.id AND row NOT IN removed_rows)"
        )
        store.tags.replay(db.rows("SELECT item FROM tags WHERE item NOT IN removed_rows"))
        mark_queue(db, "1")
        mark_questions(db)
        store.labels.recount()
        if not db.one("SELECT 1 FROM models WHERE id = ?", db.get("model")):
            db.set("model", None)
        store.name = store.name or "Recovered project"
        if store.items.kind is None and (first := next(store.items.stream(), None)):
            store.items.kind = first[1].kind
        # Other processes then forget what they remember of the project.
        db.set("vocabulary", token_hex(8))
        if db.one("SELECT 1 FROM removed"):
            db.set("removals", token_hex(8))
