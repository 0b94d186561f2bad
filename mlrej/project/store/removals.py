"""Items that have been taken out of the project, and can be put back.

A removed item keeps its row, its tags and its answers. It gives up its ID, so that a corrected
file can use it, and its place in the review.
"""

from collections import Counter, defaultdict
from secrets import token_hex
from typing import Any

from msgspec.json import decode

from mlrej.project.store.batches import Batches
from mlrej.project.store.database import AMONG, Database, Rows, as_json
from mlrej.project.store.labels import Labels
from mlrej.project.store.models import Models
from mlrej.project.store.queue import mark_queue
from mlrej.project.store.staging import Staging
from mlrej.project.store.tags import Tags

WITHOUT_ID = "id = char(31) || row, fingerprint = CAST(row AS BLOB)"
_WORK_TABLES = ("queue", "questions")


class Removals:
    def __init__(
        self,
        db: Database,
        labels: Labels,
        tags: Tags,
        batches: Batches,
        models: Models,
        staging: Staging,
    ) -> None:
        self._db, self._staging = db, staging
        self._labels, self._tags, self._batches, self._models = labels, tags, batches, models

    @property
    def version(self) -> str:
        """Changes whenever items leave or return. Empty if none ever has."""
        return str(self._db.get("removals", ""))

    def among(self, rows: Rows) -> list[int]:
        """Those of `rows` that are removed."""
        return self._db.column(f"SELECT item FROM removed WHERE item {AMONG}", as_json(rows))

    def present(self, rows: Rows) -> list[int]:
        sql = f"SELECT row FROM items WHERE row {AMONG} AND row NOT IN removed_rows"
        return self._db.column(sql, as_json(rows))

    def with_fingerprint(self, fingerprint: bytes) -> list[int]:
        """The removed items that had this ID and content, newest first."""
        sql = "SELECT item FROM removed WHERE fingerprint = ? ORDER BY item DESC"
        return self._db.column(sql, fingerprint)

    def rivals(self, rows: Rows) -> list[int]:
        """The items in the project that have taken the place of these removed ones."""
        return self._db.column(
            "SELECT row FROM removed JOIN items "
            "ON items.id = removed.id OR items.fingerprint = removed.fingerprint "
            f"WHERE item {AMONG}",
            as_json(rows),
        )

    def remove(self, rows: Rows) -> list[int]:
        """Returns those of `rows` that were still in the project."""
        rows = self.present(rows)
        chosen, work = as_json(rows), self._work(rows)
        for batch, some in self._batches.of_rows(rows).items():
            self._batches.grow(Counter({batch.id: -len(some)}))
            state = self._state(batch.id)
            for row in some:
                work[row]["state"] = state
        self._db.run_many(
            "INSERT INTO removed SELECT row, id, fingerprint, ? FROM items WHERE row = ?",
            ((as_json(work.get(row, {})), row) for row in rows),
        )
        self._db.run(f"UPDATE main.items SET {WITHOUT_ID} WHERE row {AMONG}", chosen)
        for table in (*_WORK_TABLES, "leases", "standing"):
            self._db.run(f"DELETE FROM {table} WHERE item {AMONG}", chosen)
        self._changed()
        return rows

    def restore(self, rows: Rows, batch_name: str) -> list[int]:
        """Returns those of `rows` that were removed.

        Where a batch has been scored or cut without them, its untagged items join a new one.
        """
        rows = self.among(rows)
        chosen = as_json(rows)
        found = self._db.run(f"SELECT item, work FROM removed WHERE item {AMONG}", chosen)
        work = {row: decode(stored) for row, stored in found}
        self.reclaim_ids(rows)
        self._db.run(f"DELETE FROM removed WHERE item {AMONG}", chosen)
        self._tags.replay(rows)
        tagged = set(self._tags.tagged_rows(rows).tolist())
        for batch, some in self._batches.of_rows(rows).items():
            state = self._state(batch.id)
            late = {row for row in set(some) - tagged if _moved_on(work[row]["state"], state)}
            self._batches.grow(Counter({batch.id: len(some) - len(late)}))
            if late:
                self._move(sorted(late), self._batches.for_import(batch_name, batch.test))
            for row in set(some) - late:
                self._put_back(work[row])
        self._tags.replay(rows)
        mark_queue(self._db, f"item {AMONG}", chosen)
        self._labels.update_questions()
        self._changed()
        self._labels.reinstate_used()
        return rows

    def reclaim_ids(self, rows: Rows) -> None:
        """Give removed items their IDs again, ahead of `restore`."""
        self._staging.check_idle()  # A hidden item may have the same ID.
        self._db.run(
            "UPDATE main.items SET id = removed.id, fingerprint = removed.fingerprint FROM removed "
            f"WHERE item = row AND item {AMONG}",
            as_json(rows),
        )

    def _work(self, rows: Rows) -> dict[int, dict[str, Any]]:
        work: dict[int, dict[str, Any]] = defaultdict(dict)
        for table in _WORK_TABLES:
            for stored in self._db.run(f"SELECT * FROM {table} WHERE item {AMONG}", as_json(rows)):
                work[stored["item"]].setdefault(table, []).append(list(stored))
        return work

    def _put_back(self, work: dict[str, Any]) -> None:
        for table in _WORK_TABLES:
            for values in work.get(table, ()):
                self._db.run(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", *values)

    def _state(self, batch: int) -> list[int | None]:
        """The batch's cut, and the models that have scored it."""
        models = self._models
        scored = [each.id for each in models.history() if models.has_decided(each.folder, batch)]
        return [self._db.one("SELECT cut FROM batches WHERE id = ?", batch), *scored]

    def _move(self, rows: list[int], batch: int) -> None:
        self._db.run(f"UPDATE main.items SET batch = ? WHERE row {AMONG}", batch, as_json(rows))
        self._batches.grow(Counter({batch: len(rows)}))

    def _changed(self) -> None:
        self._labels.recount()
        self._db.set("removals", token_hex(8))


def _moved_on(then: list[int | None], now: list[int | None]) -> bool:
    """Whether a batch has another cut, or a further model. Earlier ones may have been pruned."""
    return then[0] != now[0] or not set(now[1:]) <= set(then[1:])
