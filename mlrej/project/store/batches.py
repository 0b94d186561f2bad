"""Batches of items to label, and the cut that divides each between machine and person."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from msgspec.json import decode

from mlrej.errors import InputError, ProjectError
from mlrej.evaluation.audit import Audit
from mlrej.metrics import Metric
from mlrej.project.store.database import AMONG, Database, Rows, as_json
from mlrej.project.store.models import Models
from mlrej.reject.plans import Mode
from mlrej.scores import Ints
from mlrej.settings import Objective

_CUT = "(SELECT cut FROM batches WHERE id = ?1)"
_CUT_COLUMNS = "model, r_max, objective, mode, target, measure, min_quality, hours"


@dataclass(frozen=True)
class Cut:
    """How a batch is divided between the model and people.

    Parameters
    ----------
    model : int
        The model's ID.
    r_max : float
        The largest share of the batch to review.
    objective : {"micro", "macro"}
    mode : {"tagging", "browsing", "hybrid"}
    target : float, optional
        The quality that was asked for, if r_max came from one.
    measure : {"f", "precision", "recall"}
        What `target` is a figure of.
    min_quality : float, optional
        The least expected F of an accepted item. Sending a cut fills it in, as
        `Settings.min_quality` does; it stays None where no evidence is asked for.
    hours : float, optional
        The working time that was given. It sets the size of a browsing or hybrid review.
    """

    model: int
    r_max: float
    objective: Objective = "micro"
    mode: Mode = "tagging"
    target: float | None = None
    measure: Metric = "f"
    min_quality: float | None = None
    hours: float | None = None


class Batch(NamedTuple):
    id: int
    name: str
    size: int
    test: bool
    """Its items have labels, which are hidden from training and measure the model."""
    cut: Cut | None
    """None until the batch has been sent to review."""
    lost_cut: Cut | None = None
    """Its cut, in place of `cut`, while the model's decisions are missing or damaged."""


class Batches:
    def __init__(self, db: Database, models: Models) -> None:
        self._db, self._models = db, models

    def all(self) -> list[Batch]:
        """Oldest first."""
        return [
            self.get(n) for n in self._db.column("SELECT id FROM batches WHERE size ORDER BY id")
        ]

    def get(self, number: int) -> Batch:
        stored = self._db.run(
            "SELECT id, name, size, test, cut FROM batches WHERE id = ?", number
        ).fetchone()
        if stored is None:
            raise ProjectError(f"There is no batch {number} in this project.")
        batch = Batch(number, stored[1], stored[2], bool(stored[3]), self._cut(stored[4]))
        if batch.cut and not self._models.can_cut(batch.cut.model, number):
            return batch._replace(cut=None, lost_cut=batch.cut)
        return batch

    def rows(self, batch: int) -> Ints:
        sql = "SELECT row FROM items WHERE batch = ? AND row NOT IN removed_rows"
        return np.sort(self._db.rows(sql, batch))

    def of_rows(self, rows: Rows) -> dict[Batch, list[int]]:
        """These rows by their batch. Items that came with labels have none."""
        found = defaultdict(list)
        sql = f"SELECT batch, row FROM items WHERE +batch AND row {AMONG}"
        for batch, row in self._db.stream(sql, as_json(rows)):
            found[batch].append(row)
        return {self.get(batch): some for batch, some in found.items()}

    def for_import(self, name: str, test: bool) -> int:
        """Unlabelled items join the last batch until it is cut or scored."""
        still_open = "SELECT id FROM batches WHERE size AND NOT (test OR scored) AND cut IS NULL"
        number = None if test else self._db.one(still_open)
        sql = "INSERT INTO batches (name, test) VALUES (?, ?) RETURNING id"
        return int(number or self._db.one(sql, name, test))

    def confirm(self, batch: int, name: str, first_row: int) -> int:
        """The batch for an import's items, if the one that they were to join has been closed."""
        self._db.run(
            "UPDATE batches SET scored = 0 WHERE id = ? AND NOT size AND cut IS NULL", batch
        )
        if not self._db.one("SELECT scored OR cut FROM batches WHERE id = ?", batch):
            return batch
        other = self.for_import(name, test=False)
        sql = "UPDATE main.items SET batch = ? WHERE batch = ? AND row >= ?"
        self._db.run(sql, other, batch, first_row)
        return other

    def grow(self, added: Counter[int | None]) -> None:
        self._db.run_many("UPDATE batches SET size = size + ?2 WHERE id = ?1", list(added.items()))

    def close(self) -> list[Batch]:
        """The batches to score. From here on, newly imported items start one of their own."""
        with self._db.writing():
            self._db.run("UPDATE batches SET scored = 1")
            return self.all()

    def latest_cut(self) -> Cut | None:
        """The latest that did not send its whole batch to review."""
        return self._cut(self._db.one("SELECT max(id) FROM cuts WHERE r_max < 1"))

    @property
    def version(self) -> str:
        """Changes with every cut and every audit sample."""
        return " ".join(
            map(str, self._db.run("SELECT max(id), total(audit_size) FROM cuts").fetchone())
        )

    def audit_size(self, batch: int) -> int:
        return int(self._db.one(f"SELECT audit_size FROM cuts WHERE id = {_CUT}", batch))

    def set_audit_size(self, batch: int, size: int) -> None:
        self._db.run(f"UPDATE cuts SET audit_size = ?2 WHERE id = {_CUT}", batch, size)

    def cut_id(self, batch: int) -> int:
        return int(self._db.one(f"SELECT {_CUT}", batch))

    def close_audit(self, cut: int, result: Audit | None) -> None:
        """Keep what an earlier cut's audit showed. With no result, it was never looked at."""
        self._db.run(
            "UPDATE cuts SET audit = ?2, audit_size = iif(?2 IS NULL, 0, audit_size) WHERE id = ?1",
            *(cut, result and as_json(result)),
        )

    def earlier_audits(self, batch: int) -> list[tuple[Cut, Audit | None]]:
        """The batch's earlier cuts that were audited, oldest first. Format 1 kept no results."""
        found = self._db.run(
            f"SELECT audit, {_CUT_COLUMNS} FROM cuts "
            f"WHERE batch = ?1 AND audit_size AND id != {_CUT} ORDER BY id",
            batch,
        )
        return [(Cut(*cut), decode(audit or "null", type=Audit | None)) for audit, *cut in found]

    def note_draw(self, batch: int) -> None:
        """Labelled items are being divided from this batch by lot."""
        self._db.run(
            "UPDATE batches SET drawn_at = coalesce(drawn_at, (SELECT max(row) FROM items)) "
            "WHERE id = ?",
            batch,
        )

    def was_drawn_with(self, batch: Batch, labelled: Ints) -> bool:
        """Whether the batch and these labelled rows are one pool, divided by lot."""
        drawn_at = self._db.one("SELECT drawn_at FROM batches WHERE id = ?", batch.id) or 0
        if drawn_at < max(labelled.max(initial=0), self.rows(batch.id).max(initial=1)):
            return False
        if batch.test:
            pool = self._db.rows("SELECT row FROM items WHERE batch IS NULL")
        else:
            sql = "SELECT item FROM queue WHERE batch = ? AND purpose = 'first'"
            pool = self._db.rows(sql, batch.id)
        return bool(np.isin(labelled, pool).all())

    def last_cut(self, batch: int, model: int) -> Cut | None:
        """How a model last cut a batch, for going back to it."""
        return self._cut(
            self._db.one("SELECT max(id) FROM cuts WHERE batch = ? AND model = ?", batch, model)
        )

    def record(self, batch: int, cut: Cut) -> None:
        number = self._db.one(
            f"INSERT INTO cuts (at, batch, {_CUT_COLUMNS}) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(time.time(), batch, *vars(cut).values()),
        )
        self._db.run("UPDATE batches SET cut = ? WHERE id = ?", number, batch)

    def hold_out(self, share: float = 0.3, seed: int = 0) -> Batch:
        """Hide a random share of the labelled items from training, as a test part."""
        with self._db.writing():
            rows = self._db.column(
                "SELECT row FROM items WHERE batch IS NULL AND automatic IS NULL "
                "AND row NOT IN removed_rows"
            )
            size = int(len(rows) * share)
            if not 0 < size < len(rows):
                raise InputError("There are too few labelled items to hold out that share.")
            number = self._db.one(
                "INSERT INTO batches (name, size, test) VALUES ('Test part', ?, 1) RETURNING id",
                size,
            )
            self._db.run(
                "UPDATE main.items SET batch = ? WHERE row IN (SELECT value FROM json_each(?))",
                number,
                as_json(np.random.default_rng(seed).choice(rows, size, replace=False)),
            )
            self.note_draw(number)
        return self.get(number)

    def release(self, batch: int) -> None:
        """Return a test part to the labelled items. The labels of their file stand again."""
        with self._db.writing():
            if not self.get(batch).test:
                raise ProjectError("Only a test part can be returned to the labelled items.")
            self._db.run("UPDATE main.items SET batch = NULL WHERE batch = ?", batch)
            self._db.run("UPDATE batches SET size = 0, cut = NULL WHERE id = ?", batch)
            self._db.run("DELETE FROM queue WHERE batch = ?", batch)
            self._db.run("DELETE FROM questions WHERE batch = ?", batch)

    def _cut(self, number: int | None) -> Cut | None:
        stored = self._db.run(f"SELECT {_CUT_COLUMNS} FROM cuts WHERE id = ?", number).fetchone()
        return None if stored is None else Cut(*stored)
