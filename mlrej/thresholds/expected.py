"""Thresholds from calibrated probabilities."""

from dataclasses import dataclass

import numpy as np

from mlrej.evaluation.metrics import examples
from mlrej.method import probabilities
from mlrej.scores import Ints, LabelMatrix, Mask, Scores
from mlrej.settings import Objective
from mlrej.thresholds.rule import Rule


@dataclass
class ExpectedF(Rule):
    """Assign a label when that raises the expected F: when p > F / (1 + beta^2)."""

    objective: Objective = "micro"
    beta: float = 1.0
    needs_probabilities = True

    def label_threshold(self, label: int) -> float:
        return float(self.thresholds_[label])

    def _fit(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> None:
        p, hits, labels = probabilities(scores), scores.hits(Y), scores.labels
        true, size, b2 = examples(Y), scores.n_labels, self.beta**2
        self.thresholds_ = np.full(size, 0.5 / (1 + b2))
        for _ in range(5):
            chosen = p > self.thresholds_[labels]
            tp = np.bincount(labels[chosen & hits], None, size)
            mass = np.bincount(labels[chosen], None, size) + b2 * true
            pooled = (tp.sum() + 0.5) / (mass.sum() + 1 + b2)
            own = (tp + 2 * pooled) / (mass + 4)
            self.thresholds_ = own if self.objective == "macro" else np.full(size, pooled)

    def _choose(self, scores: Scores) -> Mask:
        return np.asarray(probabilities(scores) > self.thresholds_[scores.labels])
