"""One model's view of one batch: its suggestions, and what each cut would give and cost."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mlrej.errors import ProjectError
from mlrej.estimate import Estimate
from mlrej.evaluation.curves import Curve
from mlrej.evaluation.drift import Drift
from mlrej.project.batches import Batch
from mlrej.project.models import ModelInfo
from mlrej.scores import Floats, LabelMatrix, encode_labels
from mlrej.settings import Objective

if TYPE_CHECKING:
    from mlrej.project.project import Project


class Suggestion(NamedTuple):
    label: str
    probability: float
    likely: bool
    """Whether the model would assign it."""
    column: int
    """The model's own number for the label."""


class Suggestions(NamedTuple):
    labels: list[Suggestion]
    """The likely ones first, each part by falling probability."""
    reliability: float


class Labelling:
    def __init__(
        self, project: Project, batch: Batch, model: ModelInfo, objective: Objective
    ) -> None:
        scored = project.models.scored(model, batch.id)
        if scored is None:
            raise ProjectError("This model has not labelled this batch yet.")
        self._project = project
        self.batch, self.model, self.objective = batch, model, objective
        self.scored, self.trained = scored, project.models.trained(model)
        self.rows, self.decisions = scored.rows, scored.decisions(objective)

    @cached_property
    def names(self) -> list[str]:
        return self._project.label_names(self.model)

    @cached_property
    def estimate(self) -> Estimate:
        estimate = self.trained.estimate(self.objective)
        if self.scored.remainder and len(self.rows):
            return estimate.like(self.decisions.reliability)
        return estimate

    def forecast(self, rates: Floats) -> Curve:
        """The batch's estimated quality. The first rate must be 0."""
        return self.estimate.forecast(self.decisions, rates)

    def forecast_at(self, r_max: float, name: str = "f") -> float:
        return float(getattr(self.forecast(np.array([0, r_max])), name)[1])

    @cached_property
    def doubt(self) -> Drift:
        """Why no confidence can be claimed for this batch, if so."""
        if self.scored.remainder:
            return Drift(True, "This model learned from the hardest items of this very batch.")
        return self.estimate.drift(self.decisions, self.names)

    @cached_property
    def measurement(self) -> Estimate | None:
        """The decisions on a test part beside its hidden labels."""
        if not self.batch.test:
            return None
        truth = [item.labels or () for item in self._project.items.get(self.rows.tolist())]
        return Estimate(self.decisions, self.matrix(truth), self.objective, self.estimate.beta)

    def matrix(self, label_sets: Sequence[Sequence[str]]) -> LabelMatrix:
        """Labels in the model's columns, with further columns for those that it does not know."""
        return encode_labels(label_sets, self.names, extend=True)

    def suggestions(self, rows: Sequence[int], at_least: int = 0) -> dict[int, Suggestions]:
        """The likely labels of each scored row, filled up with the next best to `at_least`."""
        positions = self.scored.positions(rows)
        found = self.decisions[positions[positions >= 0]]
        probabilities = found.scores.probabilities
        assert probabilities is not None
        width = max(at_least, found.chosen.sum(axis=1).max(initial=0))
        order = np.argsort(-(probabilities + 2 * found.chosen), axis=1, kind="stable")[:, :width]
        columns = (found.scores.labels, probabilities, found.chosen)
        ranked = (np.take_along_axis(each, order, axis=1).tolist() for each in columns)
        scored_rows = self.rows[positions[positions >= 0]].tolist()
        by_row = {}
        for row, reliability, *shortlist in zip(
            scored_rows, found.reliability.tolist(), *ranked, strict=True
        ):
            labels: dict[str, Suggestion] = {}
            for column, probability, likely in zip(*shortlist, strict=True):
                if not likely and len(labels) >= at_least:
                    break
                if (name := self.names[column]) and name not in labels:
                    labels[name] = Suggestion(name, probability, likely, column)
            by_row[row] = Suggestions(list(labels.values()), reliability)
        return by_row
