"""A user's function or class as a threshold rule."""

from typing import Any

import numpy as np

from mlrej.errors import InputError
from mlrej.method import OnTables
from mlrej.scores import Ints, LabelMatrix, Mask, Scores
from mlrej.thresholds.rule import Rule
from mlrej.utils.own_code import checked


def adapted(method: Any, name: str, context: dict[str, Any]) -> Rule:
    return method if isinstance(method, Rule) else OwnRule(method, f"The threshold rule {name}")


class OwnRule(OnTables, Rule):
    """`rule(table)`, or an object with `predict(table)` and perhaps `fit(table, Y)`."""

    action = "predict"

    def _fit(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> None:
        self._learn(scores, Y)

    def _choose(self, scores: Scores) -> Mask:
        wanted = "0 or 1 for each item and label"
        table = checked(self._apply(scores), (len(scores), scores.n_labels), self.who, wanted)
        if ((table != 0) & (table != 1)).any():
            raise InputError(f"{self.who} must return {wanted}, but it returned other numbers.")
        return np.take_along_axis(table > 0, scores.labels, axis=1)
