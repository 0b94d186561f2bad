"""A project's model history, and what each model made of each batch.

A model's files are complete before its row is added, so a half-written one is never used. The row
outlives the files: a model whose files are pruned, lost or damaged is as good as absent.
"""

import json
import re
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from mlrej import model_file
from mlrej.decider import Decider
from mlrej.errors import ProjectError
from mlrej.estimate import Estimate
from mlrej.evaluation.learning import LearningCurve
from mlrej.project.store.database import Database
from mlrej.project.store.decisions import BatchDecisions, HeldOutDecisions
from mlrej.settings import Objective, Settings
from mlrej.utils.arrays import is_sound
from mlrej.utils.temporary_files import sweep

if TYPE_CHECKING:
    from mlrej.model import Model

T = TypeVar("T")
_LOST = "The model's files are missing or damaged. Train again; items and tags are not affected."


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
    for_comparison: bool
    """It was added to be compared, and is not offered as the project's next model."""


class FieldUse(NamedTuple):
    used: list[str]
    left_out: dict[str, str]
    """With the reason for each."""


class Models:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.folder = db.path.parent / "models"

    def history(self) -> list[ModelInfo]:
        """Those that are at hand, newest first."""
        return [each for each in self.all() if self.is_at_hand(each)]

    def all(self) -> list[ModelInfo]:
        """Newest first, with those that have been pruned or lost."""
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
        return info if number and self.is_at_hand(info := self.info(number)) else None

    def required(self) -> ModelInfo:
        """The model in use, where there must be one."""
        if (model := self.in_use) is None:
            untrained = "This project has no model yet. Train one first."
            raise ProjectError(_LOST if self._db.get("model") else untrained)
        return model

    def newest(self) -> ModelInfo:
        """The model in use, or a later one that was trained to follow it."""
        in_use = self.required()
        sql = "SELECT id FROM models WHERE id > ? AND NOT for_comparison ORDER BY id DESC"
        later = map(self.info, self._db.column(sql, in_use.id))
        return next(filter(self.is_at_hand, later), in_use)

    def is_at_hand(self, info: ModelInfo) -> bool:
        return info.id not in self.pruned and is_sound(self.folder / info.folder / "held-out.npz")

    def can_label(self, info: ModelInfo) -> bool:
        """Whether it can score new items, and say why."""
        return not info.source and all(map(is_sound, self.own_files(info)))

    def can_cut(self, number: int, batch: int) -> bool:
        info = self.info(number)
        return self.is_at_hand(info) and self.has_decided(info.folder, batch)

    def own_files(self, info: ModelInfo) -> list[Path]:
        """Those that a model has whatever the batches."""
        names = ["held-out.npz", "deciders.npz"] + ([] if info.source else ["model.npz"])
        return [self.folder / info.folder / name for name in names]

    def applied(self) -> set[int]:
        """The model in use and those of the batches' cuts, also where all items are removed."""
        cut = self._db.column("SELECT model FROM batches JOIN cuts ON cuts.id = cut")
        return {*cut, self._db.get("model")} - {None}

    @property
    def pruned(self) -> set[int]:
        return set(self._db.get("pruned models", ()))

    def mark_pruned(self, numbers: set[int]) -> None:
        self._db.set("pruned models", sorted(self.pruned | numbers))

    def sweep(self) -> None:
        """Remove the folders of pruned models, and those that a killed training left."""
        sweep(self.folder, keep=self.has_folder)

    def use(self, info: ModelInfo) -> None:
        if not self.is_at_hand(info):
            raise ProjectError(f"Model {info.id} is no longer kept.")
        self._db.set("model", info.id)

    def model(self, info: ModelInfo) -> "Model":
        from mlrej.model import Model

        if info.source:
            raise ProjectError(
                "These scores were made elsewhere, so they cannot label new items. "
                "Upload scores that cover the new items too, or train a model."
            )
        return _load(Model.load, self.folder / info.folder / "model.npz")

    def deciders(self, info: ModelInfo) -> dict[Objective, Decider]:
        return dict(_load(model_file.load, self.folder / info.folder / "deciders.npz"))

    def held_out(self, info: ModelInfo) -> HeldOutDecisions:
        return _load(HeldOutDecisions.load, self.folder / info.folder / "held-out.npz")

    def estimate(self, info: ModelInfo, objective: Objective) -> Estimate:
        return self.held_out(info).estimate(objective, info.settings.beta)

    def decisions(self, info: ModelInfo, batch: int) -> BatchDecisions | None:
        """None until the model has labelled the batch."""
        path = self.decisions_path(info.folder, batch)
        return _load(BatchDecisions.load, path) if is_sound(path) else None

    def has_decided(self, folder: str, batch: int) -> bool:
        return is_sound(self.decisions_path(folder, batch))

    def decisions_path(self, folder: str, batch: int) -> Path:
        return self.folder / folder / f"decisions-{batch:d}.npz"

    def write(
        self, folder: Path, model: "Model | None", deciders: dict[Objective, Decider]
    ) -> None:
        if model:
            model.save(folder / "model.npz")
        model_file.save(deciders, folder / "deciders.npz")

    def add(
        self,
        folder: Path,
        settings: Settings,
        trained: HeldOutDecisions,
        last_tag: int,
        source: str,
        use: bool,
    ) -> ModelInfo:
        """Publish a finished folder. With `use`, it comes into use unless review has begun."""
        trained.save(folder / "held-out.npz")
        f = float(trained.estimate(settings.objective, settings.beta).curve([0]).f[0])
        with self._db.writing():
            number = self._db.one(
                "INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                *(time.time(), folder.name, json.dumps(asdict(settings))),
                *(len(trained.rows), last_tag, f, source, not use),
            )
            begun = self._db.one("SELECT 1 FROM batches WHERE cut IS NOT NULL AND size")
            if (use and not begun) or self.in_use is None:
                self._db.set("model", number)
        return self.info(number)

    def has_folder(self, name: str) -> bool:
        number = self._db.one("SELECT id FROM models WHERE folder = ?", name)
        return number is not None and number not in self.pruned

    def set_settings(self, info: ModelInfo, settings: Settings) -> None:
        stored = json.dumps(asdict(settings))
        self._db.run("UPDATE models SET settings = ? WHERE id = ?", stored, info.id)

    def fields(self, info: ModelInfo) -> FieldUse:
        """Which fields of the records the model reads, beside the title and text."""
        stored = self._db.get(f"fields {info.id}", {})
        left_out = {name: reason for name, reason in stored.items() if reason}
        return FieldUse([name for name in stored if name not in left_out], left_out)

    def keep_fields(self, info: ModelInfo, fields: dict[str, str]) -> None:
        self._db.set(f"fields {info.id}", fields)

    def last_said(self, info: ModelInfo) -> tuple[int, int]:
        """The last screen of answers and the last edit that the model could learn from."""
        screen, edit = self._db.get(f"last said {info.id}", (0, 0))
        return screen, edit

    def keep_last_said(self, info: ModelInfo, screen: int, edit: int) -> None:
        self._db.set(f"last said {info.id}", (screen, edit))

    def learning_curve(self, info: ModelInfo) -> LearningCurve | None:
        stored = self._db.get(f"learning curve {info.id}")
        return LearningCurve(*map(np.array, stored)) if stored else None

    def keep_learning_curve(self, info: ModelInfo, curve: LearningCurve) -> None:
        self._db.set(f"learning curve {info.id}", [curve.sizes.tolist(), curve.f.tolist()])


def _load(read: Callable[[Path], T], path: Path) -> T:
    if not is_sound(path):
        raise ProjectError(_LOST)
    loaded: T = _cached(read, path)
    return loaded


@lru_cache(maxsize=12)
def _cached(read: Callable[[Path], Any], path: Path) -> Any:
    # Files never change once published, so the path is a sufficient key.
    return read(path)
