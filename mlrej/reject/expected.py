"""Reliability from calibrated probabilities."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlrej.method import probabilities
from mlrej.reject.measure import Measure, expected_counts
from mlrej.scores import Floats, LabelMatrix, Mask, Scores
from mlrej.settings import Objective


@dataclass
class Expected(Measure):
    """Expected true positives times lambda, less the expected errors."""

    objective: Objective = "micro"
    beta: float = 1.0
    needs_probabilities = True

    def _fit(self, scores: Scores, Y: LabelMatrix, chosen: Mask) -> None:
        counts = expected_counts(probabilities(scores), chosen).total()
        self.lambda_ = float(counts.errors(self.beta) / (counts.tp + 1)) / 2

    def _reliability(self, scores: Scores, chosen: Mask) -> Floats:
        counts = expected_counts(probabilities(scores), chosen).total(axis=1)
        return np.asarray(self.lambda_ * counts.tp - counts.errors(self.beta))
