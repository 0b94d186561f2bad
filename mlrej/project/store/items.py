"""A project's items, read back from the store."""

import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.json import decode

from mlrej.collection import FeatureRow, Item, Kind, Photo, Record, chunks
from mlrej.errors import ProjectError
from mlrej.project.store.database import AMONG, Database, Rows, among, as_json
from mlrej.project.store.label_lookup import distinct_names
from mlrej.project.store.labels import Labels
from mlrej.scores import Ints
from mlrej.vocabulary import Label

NewRow = tuple[object, ...]
_VALUES_AT_ONCE = 1000
_CONTENT = (
    "labels, automatic, numbered, title, photo, columns, text, feature_values, feature_indices, "
    "record_format, record"
)
_PRESENT = "row NOT IN removed_rows"
LOST = "lost"
"""The record format of an empty item in the place of one that damage has destroyed."""
KEPT_FILES = (
    "SELECT photo FROM items WHERE photo IS NOT NULL "
    "UNION SELECT CAST(record AS TEXT) FROM items WHERE record_format = 'pdf'"
)
"""The names of the photos and PDFs in the folder images/."""


class ItemCounts(NamedTuple):
    items: int
    labelled: int
    """Labelled by people in their files, and not held out."""
    tagged: int
    """Outside the test parts, whose tags never teach."""


class Items:
    """Items are named by their row, a number that never changes and is never reused."""

    def __init__(self, db: Database, labels: Labels) -> None:
        self._db = db
        self._labels = labels

    @property
    def kind(self) -> Kind | None:
        kind: Kind | None = self._db.get("kind")
        return kind

    @kind.setter
    def kind(self, kind: Kind | None) -> None:
        self._db.set("kind", kind)

    @property
    def last_row(self) -> int:
        return self._db.one("SELECT max(row) FROM items") or 0

    def counts(self) -> ItemCounts:
        emptied = self._labels.all_retired
        return ItemCounts(
            self.last_row - self._db.one("SELECT count(*) FROM removed"),
            self._db.one(f"SELECT count(*) FROM items WHERE {self._labelled}"),
            self._db.one(
                "SELECT count(*) FROM "
                "(SELECT item FROM standing UNION SELECT item FROM edited_whole) "
                "JOIN items ON row = item WHERE labels IS NULL OR automatic IS NOT NULL"
            )
            - self._db.one(
                "SELECT count(DISTINCT row) FROM standing CROSS JOIN tags ON tags.id = tag "
                "CROSS JOIN items ON row = standing.item "
                f"WHERE {emptied('tags.labels')} AND items.labels IS NULL"
            ),
        )

    def get(self, rows: Rows) -> list[Item]:
        """The items in these rows, in the order given, with the labels of their files."""
        found = dict(self.stream(rows, with_removed=True))
        if len(found) < len(set(rows)):
            raise ProjectError("There is no such item in this project.")
        return [found[row] for row in rows]

    def stream(
        self, rows: Rows | None = None, with_removed: bool = False
    ) -> Iterator[tuple[int, Item]]:
        """Rows and items in the order of import."""
        condition, values = among("row", rows)
        return self._where(condition if with_removed else f"{condition} AND {_PRESENT}", *values)

    def labelled(self, rows: Rows | None = None) -> Iterator[tuple[int, Item]]:
        """Those that people labelled in their files, outside the test parts."""
        only, values = among("row", rows)
        return self._where(f"{self._labelled} AND {only}", *values)

    def in_batch(self, batch: int) -> Iterator[tuple[int, Item]]:
        return self._where(f"batch = ? AND {_PRESENT}", batch)

    def ids(self) -> list[str]:
        return self._db.column(f"SELECT id FROM items WHERE {_PRESENT}")

    def column_names(self, rows: Rows | None = None) -> list[str]:
        """Those of these items (default: all), in the order in which they first occur."""
        only, values = among("row", rows)
        return self._db.column(
            "SELECT DISTINCT key FROM items, json_each(columns) "
            f"WHERE columns != '{{}}' AND {only} AND {_PRESENT} ORDER BY row",
            *values,
        )

    def has_id(self, id_: str) -> bool:
        return bool(self._db.one("SELECT 1 FROM items WHERE id = ?", id_))

    def photos(self) -> set[str]:
        return set(self._db.column(KEPT_FILES))

    def matching(self, id_: str, fingerprint: bytes) -> list[tuple[int, bytes]]:
        """The row and fingerprint of each item that has this ID or this fingerprint."""
        sql = "SELECT row, fingerprint FROM items WHERE fingerprint = ? OR id = ?"
        return self._db.run(sql, fingerprint, id_).fetchall()

    def taken_ids(self, ids: list[str]) -> set[str]:
        return set(self._db.column(f"SELECT id FROM items WHERE id {AMONG}", as_json(ids)))

    def known_contents(self, contents: list[bytes]) -> set[bytes]:
        """Those of `contents` that some item's fingerprint begins with."""
        found = set[bytes]()
        for some in chunks(sorted(contents), _VALUES_AT_ONCE):
            found.update(
                self._db.column(
                    f"SELECT column1 FROM (VALUES {','.join(['(?)'] * len(some))}) "
                    "WHERE (SELECT substr(fingerprint, 1, length(column1)) FROM items "
                    "WHERE fingerprint >= column1 ORDER BY fingerprint LIMIT 1) = column1",
                    *some,
                )
            )
        return found

    def rows_with_id(self, id_: str, last_row: int) -> list[int]:
        return self._db.column("SELECT row FROM items WHERE id = ? AND row <= ?", id_, last_row)

    def numeric_ids(self, last_row: int) -> list[tuple[int, str]]:
        """The rows and IDs, up to `last_row`, of the items whose ID begins as a number does."""
        sql = "SELECT row, id FROM items WHERE id >= '+' AND id < ':' AND +row <= ?"
        return self._db.run(sql, last_row).fetchall()

    def rows_with_content(self, content: bytes, last_row: int) -> list[int]:
        """One or two of the items up to `last_row` whose fingerprint begins with `content`."""
        sql = "SELECT row FROM items WHERE fingerprint BETWEEN ? AND ? AND +row <= ? LIMIT 2"
        return self._db.column(sql, content, content + b"\xff" * 8, last_row)

    def emptied(self, rows: Rows | None = None, in_batches: bool = True) -> Ints:
        """The items whose file gave them labels that have all been retired."""
        only, values = among("row", rows)
        return self._db.rows(
            f"SELECT row FROM items WHERE {self._labels.all_retired('labels')} AND {only} "
            f"AND (batch IS NOT NULL) = ? AND {_PRESENT}",
            *(*values, in_batches),
        )

    def can_return(self, row: int, item: Item, test: bool) -> bool:
        """Whether a removed item can stand for this one, which has the same ID and content.

        It cannot if the file has been corrected, unless people have worked on it.
        """
        stored = self._db.run(
            "SELECT labels, automatic, columns, record, coalesce(test, 0) FROM items "
            "LEFT JOIN batches ON batches.id = batch WHERE row = ?",
            row,
        ).fetchone()
        worked_on = (
            "SELECT 1 FROM tags WHERE item = ?1 UNION ALL SELECT 1 FROM answers WHERE item = ?1 "
            "UNION ALL SELECT 1 FROM edited WHERE item = ?1"
        )
        if stored["labels"] is None and not test and self._db.one(worked_on, row):
            return True
        given = [
            None if names is None else as_json([self._labels.number(name) for name in names])
            for names in (item.labels, item.automatic)
        ]
        return list(stored) == [
            *given,
            as_json(item.columns),
            item.record and item.record.data,
            test,
        ]

    def insert(self, rows: list[NewRow]) -> None:
        # None is slow to bind, and most columns hold nothing else.
        columns = list(zip(*rows, strict=True))
        filled = [column.count(None) < len(rows) for column in columns]
        marks = ", ".join("?" if each else "NULL" for each in filled)
        values = zip(*compress(columns, filled), strict=True)
        self._db.run_many(f"INSERT INTO main.items VALUES (NULL, {marks})", values)

    def is_lost(self, row: int) -> bool:
        return bool(self._db.one("SELECT record_format = ? FROM items WHERE row = ?", LOST, row))

    def refill(self, row: int, content: NewRow) -> bool:
        """Give a lost item its content again, unless it was labelled and now is not."""
        _, _, _, labels, automatic, *rest = content
        takes_labels = self._db.one(
            "SELECT coalesce(test, 1) FROM items LEFT JOIN batches ON batches.id = batch "
            "WHERE row = ?",
            row,
        )
        if takes_labels and labels is None:
            return False
        values = [labels, automatic] if takes_labels else [None, None]
        values += rest
        self._db.run(
            f"UPDATE main.items SET ({_CONTENT}) = ({','.join('?' * len(values))}) WHERE row = ?",
            *(*values, row),
        )
        return True

    def photo_path(self, digest: str) -> Path:
        if not re.fullmatch("[0-9a-f]{64}", digest):
            raise ProjectError("The project names an image outside its folder.")
        return self._db.path.parent / "images" / digest[:2] / digest

    @property
    def _labelled(self) -> str:
        emptied = self._labels.all_retired("labels")
        return f"batch IS NULL AND automatic IS NULL AND {_PRESENT} AND NOT {emptied}"

    def _where(self, condition: str, *values: object) -> Iterator[tuple[int, Item]]:
        known = self._labels.by_number()
        sql = f"SELECT row, id, {_CONTENT} FROM items WHERE {condition} ORDER BY row"
        for stored in self._db.stream(sql, *values):
            yield stored[0], self._item(stored, known)

    def _item(self, stored: tuple[Any, ...], known: dict[int, Label]) -> Item:
        _, id_, labels, automatic, numbered, title, photo, columns, text = stored[:9]
        values, indices, record_format, record = stored[9:]
        features = None
        if values is not None:
            positions = None if indices is None else np.frombuffer(indices, np.int32)
            features = FeatureRow(np.frombuffer(values, np.float32), positions)
        return Item(
            id_,
            title,
            text,
            labels and distinct_names(known, decode(labels)),
            photo and Photo(self.photo_path(photo)),
            features,
            decode(columns),
            record and Record(record_format, record),
            automatic and distinct_names(known, decode(automatic)),
            bool(numbered),
            pdf=Photo(self.photo_path(record.decode())) if record_format == "pdf" else None,
        )


def new_row(
    item: Item,
    id_: str,
    fingerprint: bytes,
    batch: int | None,
    numbers: list[int] | None,
    automatic: list[int] | None,
    photo: str | None,
) -> NewRow:
    """`numbers` are those of the item's labels, and `automatic` of its automatic ones."""
    return (
        id_,
        fingerprint,
        batch,
        None if numbers is None else as_json(numbers),
        None if automatic is None else as_json(automatic),
        int(item.numbered),
        item.title,
        photo,
        as_json(item.columns) if item.columns else "{}",
        item.text,
        *feature_bytes(item),
        *(item.record or (None, None)),
    )


def feature_bytes(item: Item) -> list[bytes | None]:
    """The values and the indices of an item's features, as they are stored."""
    if item.features is None:
        return [None, None]
    return [None if array is None else array.tobytes() for array in item.features]
