"""People's decisions on whole items: an append-only history, and what stands after it."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from sqlite3 import Row
from typing import NamedTuple

import orjson

from mlrej.errors import InputError, ProjectError
from mlrej.project.database import Database
from mlrej.project.items import as_json
from mlrej.project.labels import Labels, names
from mlrej.vocabulary import Label


@dataclass(frozen=True)
class NewTag:
    operation: str
    """Chosen by the sender, so that sending twice stores once."""
    item: int
    labels: Sequence[str]
    suggested: Sequence[str] = ()
    """The labels that were ticked when the item was shown."""
    model: int | None = None
    seconds: float | None = None
    replaces: Sequence[str] = ()
    """Other people's tags that the sender saw and overrules."""


class Tag(NamedTuple):
    id: int
    operation: str
    at: float
    person: str
    item: int
    labels: tuple[str, ...]
    suggested: tuple[str, ...]
    purpose: str
    """review, first (a random start), audit; import or returned (a file, before or after a cut)."""
    seconds: float | None


class Tags:
    """Each person has at most one standing tag on an item. Two that differ are a dispute."""

    def __init__(self, db: Database, labels: Labels) -> None:
        self._db = db
        self._labels = labels

    @property
    def last(self) -> int:
        return self._db.one("SELECT max(id) FROM tags") or 0

    def save(self, tag: NewTag, person: str = "", purpose: str = "") -> None:
        """Store a tag. When this returns it is on the disk."""
        with self._db.writing():
            if self.stored(tag.operation):
                return
            if not self._db.one("SELECT 1 FROM items WHERE row = ?", tag.item):
                raise ProjectError("There is no such item in this project.")
            labels = [name.strip() for name in tag.labels]
            unknown = [name for name in labels if self._labels.find(name) is None]
            if unknown and self._labels.closed:
                raise InputError(f"The vocabulary is closed, and '{unknown[0]}' is not in it.")
            queued = self._db.one("SELECT purpose FROM queue WHERE item = ?", tag.item)
            self._db.run(
                "INSERT INTO tags (operation, at, person, item, labels, suggested, model, purpose, "
                "seconds, replaces) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                tag.operation,
                time.time(),
                person,
                tag.item,
                as_json(list(dict.fromkeys(map(self._labels.number, labels)))),
                as_json(list(filter(None, map(self._labels.find, tag.suggested)))),
                tag.model,
                purpose or queued or "review",
                tag.seconds,
                as_json(list(tag.replaces)),
            )
            self._replay(tag.item)
            self._db.run("DELETE FROM leases WHERE item = ? AND person = ?", tag.item, person)

    def undo(self, operation: str, undoes: str, person: str = "") -> None:
        """Take back one of the person's own tags. What stood before it stands again."""
        with self._db.writing():
            if self.stored(operation):
                return
            item = self._db.one(
                "SELECT item FROM tags WHERE operation = ? AND person = ? AND undoes IS NULL",
                undoes,
                person,
            )
            if item is None:
                raise ProjectError("There is no such tag of yours to undo.")
            self._db.run(
                "INSERT INTO tags (operation, at, person, item, undoes) VALUES (?, ?, ?, ?, ?)",
                *(operation, time.time(), person, item, undoes),
            )
            self._replay(item)

    def standing(self, rows: Sequence[int] | None = None) -> dict[int, list[Tag]]:
        """The tags in force on these rows (default: all), oldest first."""
        only = "" if rows is None else "WHERE standing.item IN (SELECT value FROM json_each(?))"
        values = () if rows is None else (as_json(rows),)
        known = self._labels.by_number()
        by_item = defaultdict(list)
        for stored in self._db.run(
            f"SELECT tags.* FROM standing JOIN tags ON tags.id = tag {only} ORDER BY tag", *values
        ):
            by_item[stored["item"]].append(_tag(stored, known))
        return dict(by_item)

    def recent(self, person: str = "", limit: int = 50, before: int | None = None) -> list[Tag]:
        """A person's standing tags, newest first, from before the tag with that id."""
        known = self._labels.by_number()
        found = self._db.run(
            "SELECT tags.* FROM standing JOIN tags ON tags.id = tag WHERE standing.person = ? "
            "AND tag < coalesce(?, 1e18) AND purpose NOT IN ('import', 'returned') "
            "ORDER BY tag DESC LIMIT ?",
            *(person, before, limit),
        )
        return [_tag(stored, known) for stored in found]

    def history(self, item: int) -> list[Tag]:
        """Every tag that an item was ever given, oldest first."""
        known = self._labels.by_number()
        found = self._db.run(
            "SELECT * FROM tags WHERE item = ? AND undoes IS NULL ORDER BY id", item
        )
        return [_tag(stored, known) for stored in found]

    def stored(self, operation: str) -> bool:
        return bool(self._db.one("SELECT 1 FROM tags WHERE operation = ?", operation))

    def _replay(self, item: int) -> None:
        history = self._db.run("SELECT * FROM tags WHERE item = ? ORDER BY id", item).fetchall()
        undone = {tag["undoes"] for tag in history}
        standing: list[Row] = []
        for tag in history:
            if tag["undoes"] is None and tag["operation"] not in undone:
                replaced = orjson.loads(tag["replaces"])
                standing = [
                    earlier
                    for earlier in standing
                    if earlier["person"] != tag["person"] and earlier["operation"] not in replaced
                ] + [tag]
        self._db.run("DELETE FROM standing WHERE item = ?", item)
        self._db.run_many(
            "INSERT INTO standing VALUES (?, ?, ?)",
            [(item, tag["person"], tag["id"]) for tag in standing],
        )
        # A tag that overrules others settles the item, however many were asked.
        settled = any(tag["replaces"] != "[]" for tag in standing)
        self._db.run(
            "UPDATE queue SET done = (? >= people OR ?) WHERE item = ?",
            len(standing),
            settled,
            item,
        )


def agreed(tags: Sequence[Tag]) -> Tag | None:
    """The first of an item's standing tags, unless they differ."""
    return tags[0] if len({frozenset(tag.labels) for tag in tags}) == 1 else None


def _tag(stored: Row, known: dict[int, Label]) -> Tag:
    return Tag(
        stored["id"],
        stored["operation"],
        stored["at"],
        stored["person"],
        stored["item"],
        names(known, orjson.loads(stored["labels"])),
        names(known, orjson.loads(stored["suggested"])),
        stored["purpose"],
        stored["seconds"],
    )
