"""A sound database from what a damaged one still gives, with the gaps filled from a copy."""

import sqlite3
from collections.abc import Iterable, Iterator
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
from mlrej.project.store.items import LOST
from mlrej.project.store.question_state import mark_questions
from mlrej.project.store.queue import mark_queue
from mlrej.project.store.removals import WITHOUT_ID
from mlrej.project.store.staging import drop_unfinished
from mlrej.project.store.store import Store
from mlrej.utils.atomic import patiently

_WORKED_OUT = ("standing", "leases", "queue_size")
_PEOPLES_WORK = {"tags", "screens", "answers", "edits", "edited", "flags"}
_KEYED_BY_ITEM = ("answers", "edited", "questions")
_MENTIONS_OF_ITEMS = " UNION ".join(
    f"SELECT max(item) FROM {table}" for table in ("tags", "queue", *_KEYED_BY_ITEM)
)
_MENTIONS_OF_LABELS = "SELECT max(label) FROM screens" + "".join(
    f" UNION SELECT max(value) FROM {table}, json_each(labels) WHERE json_valid(labels)"
    for table in ("items", "tags", "edited")
)
_LONGEST_GAP = 100_000
"""After this many unreadable rows in a run, the rest of a table is taken to be lost."""


class Losses(NamedTuple):
    any_rows: bool
    """Whether a table could not be read to its end, so that its latest changes may be gone."""
    peoples_work: bool
    """The same, of tags, answers, edits and flags."""
    items: int
    later_items: bool
    """Whether whole imports may be gone, so that their items cannot be counted."""
    label_names: int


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
                # A later import may have used the rows of one that never finished.
                _take(sources[1], table, new, schema.SHOWN if table == "items" else "1")
        lost_items = _stand_in_for_lost_items(new, sources[0] if "items" in broken else None)
        drop_unfinished(new)
        if "items" in broken and not new.execute("SELECT 1 FROM items").fetchone() and not copy:
            raise ProjectError("No item can be read.")
        unnamed = _stand_in_for_lost_labels(new, sources[0]) if "labels" in broken else 0
        _match_removals(new, trust_items="removed" in broken)
        _drop_orphans(new)
        counted = "SELECT count(*), total(done) FROM queue"
        new.execute(f"UPDATE queue_size SET (size, done) = ({counted})")
        for _, sql in triggers:
            new.execute(sql)
        new.execute("COMMIT")
    with closing(Store(folder)) as store, store.writing():
        if damaged:  # A removal notes which models have scored the item's batch.
            store.models.folder = damaged.with_name(store.models.folder.name)
        if lost_items := store.removals.present(lost_items):
            store.removals.remove(lost_items)
        _work_out_the_rest(store)
        if "labels" in broken:
            store.labels.reinstate_used()
    whole_imports = {"items", "imports"} <= broken
    return Losses(
        bool(broken), bool(broken & _PEOPLES_WORK), len(lost_items), whole_imports, unnamed
    )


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


def _take(source: sqlite3.Connection, table: str, new: sqlite3.Connection, only: str = "1") -> bool:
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
        new.executemany(insert, source.execute(f"SELECT * FROM {table} NOT INDEXED WHERE {only}"))
    except sqlite3.DatabaseError:
        for row in _readable_rows(source, table):
            with suppress(sqlite3.IntegrityError, sqlite3.ProgrammingError):
                new.execute(insert, row)
        return False
    return True


def _readable_rows(source: sqlite3.Connection, table: str) -> Iterator[Any]:
    """One key at a time, to get past the damage."""
    key = "item" if table in _KEYED_BY_ITEM else "rowid"
    following = f"SELECT min({key}) FROM {table} NOT INDEXED WHERE {key} >= ?"
    wanted = last_read = 0
    while wanted - last_read < _LONGEST_GAP:
        with suppress(sqlite3.DatabaseError):
            [found] = source.execute(following, (wanted,)).fetchone()
            if not isinstance(found, int):
                return
            yield from source.execute(f"SELECT * FROM {table} WHERE {key} = ?", (found,))
            last_read = wanted = max(wanted, found)
        wanted += 1


def _indexed(damaged: sqlite3.Connection | None, table: str, column: str) -> dict[int, Any]:
    """A column by row number, as far as its index gives it without the table's own pages."""
    found: dict[int, Any] = {}
    if damaged is None:
        return found
    for order in ("ASC", "DESC"):
        with suppress(sqlite3.DatabaseError):
            sql = f"SELECT rowid, {column} FROM {table} ORDER BY {column} {order}"
            found.update(damaged.execute(sql))
            break
    return found


def _gaps(new: sqlite3.Connection, table: str, mentions: str, indexed: Iterable[int]) -> set[int]:
    """Items and labels are numbered without gaps, and no number may get a second meaning."""
    present = {row for (row,) in new.execute(f"SELECT rowid FROM {table}")}
    last = max([0, *present, *indexed, *(n or 0 for (n,) in new.execute(mentions))])
    return set(range(1, last + 1)) - present


def _stand_in_for_lost_items(
    new: sqlite3.Connection, damaged: sqlite3.Connection | None
) -> list[int]:
    """Empty items with the lost ones' IDs and fingerprints, by which an import knows them again."""
    ids, prints, batches = (_indexed(damaged, "items", x) for x in ("id", "fingerprint", "batch"))
    lost = sorted(_gaps(new, "items", _MENTIONS_OF_ITEMS, ids))
    insert = (
        "INSERT OR IGNORE INTO items "
        "(row, id, fingerprint, batch, numbered, title, columns, text, record_format) "
        f"VALUES (?, ?, ?, ?, 0, '', '{{}}', '', '{LOST}')"
    )
    new.executemany(insert, ((n, ids.get(n), prints.get(n), batches.get(n)) for n in lost))
    new.executemany(insert, ((n, f"lost {n}", str(n).encode(), None) for n in lost))
    return lost


def _stand_in_for_lost_labels(new: sqlite3.Connection, damaged: sqlite3.Connection | None) -> int:
    """Returns how many of them have lost their name too."""
    names = _indexed(damaged, "labels", "name")
    lost = _gaps(new, "labels", _MENTIONS_OF_LABELS, names)
    insert = (
        "INSERT OR IGNORE INTO labels (id, name, withdrawn) "
        "VALUES (?1, ?2, ?1 NOT IN (SELECT label FROM questions))"
    )
    new.executemany(insert, ((n, names.get(n)) for n in lost))
    return new.executemany(insert, ((n, f"Lost label {n}") for n in lost)).rowcount


def _match_removals(new: sqlite3.Connection, trust_items: bool) -> None:
    """A removed item has given up its ID. Either table may be from before it left or returned."""
    gave_up = "FROM items WHERE id = char(31) || row"
    if trust_items:
        new.execute(f"DELETE FROM removed WHERE item NOT IN (SELECT row {gave_up})")
    new.execute(f"UPDATE items SET {WITHOUT_ID} WHERE row IN removed_rows")
    new.execute(
        "INSERT OR IGNORE INTO removed SELECT row, 'lost ' || row, fingerprint, "
        f"json_object('state', json_array(NULL)) {gave_up}"
    )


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
