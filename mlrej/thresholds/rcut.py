"""The rank-based cut."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlrej.errors import InputError
from mlrej.method import check_option
from mlrej.scores import Ints, LabelMatrix, Mask, Scores
from mlrej.thresholds.rule import Rule

_ROUNDINGS: dict[str, Callable[[float], int]] = {
    "nearest": lambda mean: math.floor(mean + 0.5),
    "down": math.floor,
    "up": math.ceil,
}


@dataclass
class RCut(Rule):
    """Assign each item its k highest-scoring labels.

    Parameters
    ----------
    k : int, optional
        By default the mean number of labels on a training item, rounded, and at least 1.
    rounding : {"nearest", "down", "up"}
        "down" is Muni's RCut_c, and "up" RCut_a.
    """

    k: int | None = None
    rounding: str = "nearest"

    def _fit(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> None:
        if self.rounding not in _ROUNDINGS:
            raise InputError(f"The option rounding must be one of: {', '.join(_ROUNDINGS)}.")
        usual = max(1, _ROUNDINGS[self.rounding](Y.nnz / max(len(scores), 1)))
        self.k_ = usual if self.k is None else self.k
        check_option("k", self.k_, 1, whole=True)

    def _choose(self, scores: Scores) -> Mask:
        return np.tile(np.arange(scores.labels.shape[1]) < self.k_, (len(scores), 1))
