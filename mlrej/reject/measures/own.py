"""A user's function or class as a reliability measure."""

from typing import Any

import numpy as np

from mlrej.method import OnTables
from mlrej.reject.measures.measure import Measure
from mlrej.scores import Floats, LabelMatrix, Mask, Scores
from mlrej.utils.own_code import checked


def adapted(method: Any, name: str, context: dict[str, Any]) -> Measure:
    if isinstance(method, Measure):
        return method
    return OwnMeasure(method, f"The reliability measure {name}")


class OwnMeasure(OnTables, Measure):
    """`measure(table, predicted)`, or an object with `reliability(table, predicted)` and perhaps
    `fit(table, Y, predicted)`. Each may leave out `predicted`."""

    action = "reliability"

    def _fit(self, scores: Scores, Y: LabelMatrix, chosen: Mask) -> None:
        self._learn(scores, Y, scores.select(chosen))

    def _reliability(self, scores: Scores, chosen: Mask) -> Floats:
        result = self._apply(scores, scores.select(chosen))
        return np.asarray(checked(result, (len(scores),), self.who, "one number for each item"))
