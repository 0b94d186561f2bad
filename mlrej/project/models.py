"""A project's model history, and what each model made of each batch.

A model's files are complete before its row is added, so a half-written one is never used.
"""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from mlrej.decider import Decider
from mlrej.errors import ProjectError
from mlrej.estimate import Estimate
from mlrej.project.database import Database
from mlrej.scores import Decisions, Floats, HeldOut, Ints, Mask, Scores
from mlrej.settings import Objective, Settings
from mlrej.storable import Storable

if TYPE_CHECKING:
    from mlrej.model import Model

S = TypeVar("S", bound=Storable)


class ModelInfo(NamedTuple):
    id: int
    at: float
    folder: str
    settings: Settings
    items: int
    last_tag: int
    f: float
    """Estimated, with no review."""
    source: str
    """The name of the score file, for scores that were made elsewhere."""


@dataclass(frozen=True)
class Trained(Storable):
    """All that deciding and estimating need of a model, for either objective."""

    held_out: HeldOut
    rows: Ints
    """The training items."""
    labels: list[int]
    """The project's number for each of the model's labels."""
    deciders: dict[Objective, Decider]
    cross_fitted: dict[Objective, tuple[Mask, Floats]]
    """Choices and reliability of the representative items."""

    def estimate(self, objective: Objective) -> Estimate:
        fair = self.held_out.representative
        decisions = Decisions(self.held_out.scores[fair], *self.cross_fitted[objective])
        return Estimate(decisions, self.held_out.Y[fair], objective, self.deciders[objective].beta)


@dataclass(frozen=True)
class Scored(Storable):
    """One model's decisions on those items of one batch that it was not trained on."""

    rows: Ints
    """Ascending."""
    scores: Scores
    decided: dict[Objective, tuple[Mask, Floats]]
    remainder: bool
    """The batch's hardest items were tagged and trained on, so these are not a fair sample."""

    def decisions(self, objective: Objective) -> Decisions:
        return Decisions(self.scores, *self.decided[objective])

    def positions(self, rows: Sequence[int]) -> Ints:
        """Where each row is, or -1."""
        if not len(self.rows):
            return np.full(len(rows), -1)
        at = np.searchsorted(self.rows, rows).clip(max=len(self.rows) - 1)
        return np.where(self.rows[at] == rows, at, -1)


class Models:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.folder = db.path.parent / "models"

    def history(self) -> list[ModelInfo]:
        """Newest first."""
        return [self.info(n) for n in self._db.column("SELECT id FROM models ORDER BY id DESC")]

    def info(self, number: int) -> ModelInfo:
        stored = self._db.run("SELECT * FROM models WHERE id = ?", number).fetchone()
        if stored is None or not re.fullmatch("[0-9a-f]+", stored["folder"]):
            raise ProjectError(f"There is no model {number} in this project.")
        return ModelInfo(*stored)._replace(settings=Settings(**json.loads(stored["settings"])))

    @property
    def in_use(self) -> ModelInfo | None:
        """The model that labels new batches and answers the suggest API."""
        number = self._db.get("model")
        return None if number is None else self.info(number)

    def model(self, info: ModelInfo) -> "Model":
        from mlrej.model import Model

        if info.source:
            raise ProjectError(
                "These scores were made elsewhere, so they cannot label new items. "
                "Upload scores that cover the new items too, or train a model."
            )
        return _load(Model, self.folder / info.folder / "model.npz")

    def trained(self, info: ModelInfo) -> Trained:
        return _load(Trained, self.folder / info.folder / "trained.npz")

    def scored(self, info: ModelInfo, batch: int) -> Scored | None:
        """None until the model has labelled the batch."""
        path = self.scored_path(info.folder, batch)
        return _load(Scored, path) if path.exists() else None

    def scored_path(self, folder: str, batch: int) -> Path:
        return self.folder / folder / f"batch-{batch:d}.npz"

    def add(
        self,
        folder: Path,
        settings: Settings,
        trained: Trained,
        last_tag: int,
        source: str = "",
        use: bool = True,
    ) -> ModelInfo:
        """Publish a finished folder. With `use`, it comes into use unless review has begun."""
        trained.save(folder / "trained.npz")
        f = float(trained.estimate(settings.objective).curve([0]).f[0])
        with self._db.writing():
            number = self._db.one(
                "INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(time.time(), folder.name, json.dumps(asdict(settings))),
                *(len(trained.rows), last_tag, f, source),
            )
            begun = self._db.one("SELECT 1 FROM batches WHERE cut IS NOT NULL AND size")
            if (use and not begun) or self.in_use is None:
                self._db.set("model", number)
        return self.info(number)


def _load(kind: type[S], path: Path) -> S:
    if not path.exists():
        raise ProjectError("A model's file is missing from the project. Train again.")
    loaded = _cached(path)
    if not isinstance(loaded, kind):
        raise ProjectError("A model's file is damaged. Train again.")
    return loaded


# Files never change once published, so the path is a sufficient key.
_cached = lru_cache(maxsize=12)(Storable.load)
