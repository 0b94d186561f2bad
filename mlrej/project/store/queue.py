"""The review queue: which items wait for a person, in what order, and who holds them."""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from mlrej.project.store.database import AMONG, Database, Rows, among, as_json
from mlrej.project.store.question_state import mark_questions
from mlrej.project.tags import WorkCount
from mlrej.scores import Ints

LEASE_SECONDS = 90.0
# An audit comes before other work, and its items must be tagged in the order drawn.
_START = {"audit": -(2**40), "first": 0, "picked": 2**39, "review": 2**40}
# A multiplicative hash spreads the second readings evenly and never changes its mind.
PEOPLE = "1 + (item * 2654435761 % 4294967296 < ? * 4294967296)"
"""How many people see an item, given the two-people share."""
# A sample drawn by lot is tagged in full, whatever has been edited by hand.
_CLOSED_BY_EDIT = (
    "purpose IN ('review', 'picked') "
    "AND EXISTS (SELECT 1 FROM edited_whole WHERE item = queue.item)"
)
_UNTAGGED = "item NOT IN (SELECT item FROM standing)"


class Waiting(NamedTuple):
    item: int
    batch: int
    purpose: str
    """review, picked, first or audit. Only review and first show suggestions."""


def mark_queue(db: Database, condition: str, *values: Any) -> None:
    """Work out `done` afresh for the queued items that meet an SQL condition."""
    # A tag that overrules others settles the item, however many were asked.
    db.run(
        "UPDATE queue SET done = people <= (SELECT count(*) FROM standing WHERE item = queue.item) "
        "OR EXISTS (SELECT 1 FROM tags WHERE item = queue.item AND replaces != '[]' "
        "AND operation NOT IN "
        "(SELECT undoes FROM tags WHERE item = queue.item AND undoes IS NOT NULL)) "
        f"OR {_CLOSED_BY_EDIT} WHERE {condition}",
        *values,
    )


def end_lapsed_leases(db: Database) -> float:
    """Returns when a lease given now expires. One that ends far later saw the clock set back."""
    now = time.time()
    db.run("DELETE FROM leases WHERE expires NOT BETWEEN ? AND ?", now, now + 2 * LEASE_SECONDS)
    return now + LEASE_SECONDS


class Queue:
    def __init__(self, db: Database) -> None:
        self._db = db

    @property
    def overlap(self) -> float:
        """The share of items that go to two people, to be tagged or asked about."""
        return float(self._db.get("overlap", 0))

    @overlap.setter
    def overlap(self, share: float) -> None:
        with self._db.writing():
            self._db.set("overlap", share)
            self._assign_people()
            self._db.run(f"UPDATE questions SET people = {PEOPLE} WHERE done = 0", share)
            mark_questions(self._db, "done = 0 AND item IN (SELECT item FROM answers)")

    def count(self, batch: int | None = None, purpose: str | None = None) -> WorkCount:
        """How far the work has come, in all or in one batch or for one purpose."""
        if batch is None and purpose is None:
            return WorkCount(*self._db.run("SELECT done, size - done FROM queue_size").fetchone())
        done, size = self._db.run(
            "SELECT total(done), count(*) FROM queue "
            "WHERE batch = coalesce(?, batch) AND purpose = coalesce(?, purpose)",
            batch,
            purpose,
        ).fetchone()
        return WorkCount(int(done), size - int(done))

    def waiting(self, batch: int, purpose: str | None = "review") -> list[int]:
        wanted = "? IS NULL" if purpose is None else "purpose = ?"
        sql = f"SELECT item FROM queue WHERE batch = ? AND {wanted} AND NOT done"
        rows: list[int] = self._db.rows(sql, batch, purpose).tolist()
        return rows

    def sent_to_review(self, batch: int, rows: Rows | None = None) -> Ints:
        """Those of `rows` (default: all) that were rejected, whether or not they are tagged."""
        only, values = among("item", rows)
        sql = f"SELECT item FROM queue WHERE {only} AND +batch = ? AND +purpose = 'review'"
        return self._db.rows(sql, *values, batch)

    def never_queued(self) -> list[tuple[int, int]]:
        """The row and batch of each item that has no cut and has not been queued."""
        return self._db.run(
            "SELECT row, batch FROM items WHERE batch IN (SELECT id FROM batches "
            "WHERE NOT test AND cut IS NULL) AND row NOT IN (SELECT item FROM queue) "
            "AND row NOT IN removed_rows"
        ).fetchall()

    def ahead(self, size: int) -> list[int]:
        """The next rows that will be shown with suggestions."""
        return self._db.column(
            "SELECT item FROM queue WHERE done = 0 AND +purpose IN ('first', 'review') "
            "ORDER BY position LIMIT ?",
            size,
        )

    def blind(self, rows: Sequence[int]) -> set[int]:
        """Those of `rows` that are tagged without suggestions, so that nobody is steered."""
        return set(
            self._db.column(
                f"SELECT item FROM queue WHERE item {AMONG} AND purpose IN ('audit', 'picked')",
                as_json(rows),
            )
        )

    def audited(self, rows: Sequence[int]) -> set[int]:
        """Those of `rows` that were drawn for an audit."""
        sql = (
            "SELECT item FROM queue WHERE item IN (SELECT value FROM json_each(?)) AND purpose = ?"
        )
        return set(self._db.column(sql, as_json(rows), "audit"))

    def reviewed(self, batch: int) -> list[int]:
        """The rows that were sent to review and have a tag, or were labelled by hand."""
        return self._db.column(
            "SELECT item FROM (SELECT item FROM standing UNION SELECT item FROM edited_whole) "
            "CROSS JOIN queue USING (item) "
            "WHERE batch = ? AND purpose = 'review'",
            batch,
        )

    def replace(self, batch: int, rows: Sequence[int]) -> None:
        """Make `rows` a batch's items for review. Whatever has been tagged or picked stays."""
        with self._db.writing():
            self._db.run(
                f"DELETE FROM queue WHERE batch = ? AND {_UNTAGGED} AND purpose != 'picked' "
                f"AND NOT ({_CLOSED_BY_EDIT})",
                batch,
            )
            self._db.run(
                "UPDATE queue SET purpose = 'review' WHERE batch = ? AND purpose = 'audit' "
                "AND item IN (SELECT value FROM json_each(?))",
                batch,
                as_json(rows),
            )
            self.add(rows, batch, "review")

    def add(self, rows: Sequence[int], batch: int, purpose: str) -> None:
        """Put untagged rows at the end of their kind of work, in the order given."""
        with self._db.writing():
            last = self._db.one(
                "SELECT max(position) FROM queue WHERE done = 0 AND position < ?",
                _START[purpose] + 2**38,
            )
            if purpose == "audit":
                self.unpick(rows)
            self._db.run(
                "INSERT OR IGNORE INTO queue (item, batch, purpose, position) "
                "SELECT value, ?, ?, ? + json_each.key FROM json_each(?) "
                "WHERE value NOT IN (SELECT item FROM standing)",
                batch,
                purpose,
                max(_START[purpose], _START[purpose] if last is None else last + 1),
                as_json(rows),
            )
            if self.overlap:
                self._assign_people()
            mark_queue(self._db, "item IN edited_whole AND NOT done")

    def pick(self, rows: Rows) -> list[int]:
        """Queue items by hand, ahead of the rejected ones. Returns those that were free to go."""
        by_batch = defaultdict(list)
        for row, batch in self._db.run(
            f"SELECT row, batch FROM items WHERE row {AMONG} AND +batch "
            "AND row NOT IN removed_rows AND row NOT IN edited_whole "
            "AND row NOT IN (SELECT item FROM queue) AND row NOT IN (SELECT item FROM standing)",
            as_json(rows),
        ):
            by_batch[batch].append(row)
        for batch, some in by_batch.items():
            self.add(some, batch, "picked")
        return sorted(row for some in by_batch.values() for row in some)

    def unpick(self, rows: Rows) -> list[int]:
        """Returns those of `rows` that were queued by hand and had no tag yet."""
        return self._db.column(
            f"DELETE FROM queue WHERE item {AMONG} AND purpose = 'picked' AND {_UNTAGGED} "
            "RETURNING item",
            as_json(rows),
        )

    def lease(self, person: str = "", held: Sequence[int] = (), size: int = 20) -> list[Waiting]:
        """Reserve up to `size` items for a person, those in `held` first, and release her others.

        An item of `held` that is missing from the answer is no longer hers to tag.
        """
        free = (
            "done = 0"
            " AND NOT EXISTS (SELECT 1 FROM standing WHERE item = queue.item AND person = ?1)"
            " AND people > (SELECT count(*) FROM standing WHERE item = queue.item)"
            " + (SELECT count(*) FROM leases WHERE item = queue.item AND label = 0)"
        )
        with self._db.writing():
            expires = end_lapsed_leases(self._db)
            self._db.run("DELETE FROM leases WHERE person = ? AND label = 0", person)
            kept = self._db.run(
                "SELECT item, batch, purpose FROM json_each(?2) AS held "
                f"CROSS JOIN queue ON item = held.value WHERE {free} ORDER BY held.key",
                person,
                as_json(held),
            ).fetchall()
            fresh = self._db.run(
                f"SELECT item, batch, purpose FROM queue WHERE {free} ORDER BY position LIMIT ?2",
                person,
                size,
            ).fetchall()
            leased = list(dict.fromkeys(Waiting(*row) for row in kept + fresh))[:size]
            self._db.run_many(
                "INSERT INTO leases VALUES (?, 0, ?, ?)",
                [(each.item, person, expires) for each in leased],
            )
        return leased

    def release(self, person: str = "") -> None:
        """Hand back everything that a person holds."""
        if self._db.one("SELECT 1 FROM leases WHERE person = ?", person):
            with self._db.writing():
                self._db.run("DELETE FROM leases WHERE person = ?", person)

    def skip(self, item: int) -> None:
        """Move an item to the end of its kind of work."""
        with self._db.writing():
            self._db.run(
                "UPDATE queue SET position = (SELECT position + 1 FROM queue AS other "
                "WHERE done = 0 AND +purpose = queue.purpose ORDER BY position DESC LIMIT 1) "
                "WHERE item = ? AND done = 0",
                item,
            )

    def unskip(self, item: int) -> None:
        """Move an item to the head of its kind of work."""
        with self._db.writing():
            if purpose := self._db.one("SELECT purpose FROM queue WHERE item = ?", item):
                self._db.run(
                    "UPDATE queue SET position = (SELECT min(?, min(position)) - 1 FROM queue "
                    "WHERE done = 0 AND purpose = ?) WHERE item = ? AND done = 0",
                    *(_START[purpose], purpose, item),
                )

    def _assign_people(self) -> None:
        self._db.run(f"UPDATE queue SET people = {PEOPLE} WHERE done = 0", self.overlap)
        self._db.run(
            "UPDATE queue SET done = 1 "
            "WHERE done = 0 AND people = 1 AND item IN (SELECT item FROM standing)"
        )
