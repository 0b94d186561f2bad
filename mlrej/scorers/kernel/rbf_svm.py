"""The classifier that Pillai, Fumera and Roli (2011) use on Scene."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from mlrej.errors import InputError
from mlrej.scorers.kernel.dense import (
    commonest_labels,
    groups_of,
    in_item_order,
    rows_of,
    sample_rows,
    score_rows,
    squared_distances,
)
from mlrej.scorers.kernel.smo import solve
from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Scores
from mlrej.utils.progress import Progress, silent

_WIDTHS = (0.25, 0.5, 1, 2, 4, 8)
"""Candidates for gamma, times the mean squared distance."""
_WIDTH_FOLDS = 4
_WIDTH_ROWS = 1500
_WIDTH_LABELS = 20


@dataclass
class RbfSvm:
    """One SVM for each label, with K(x, y) = exp(-gamma |x - y|^2).

    Columns are scaled to a range of 1, as LIBSVM advises. Gamma is the candidate with the best
    pooled average precision in four-fold cross-validation.

    Parameters
    ----------
    C : the cost of a margin error.
    max_rows : a larger collection is sampled, because an SVM's time grows as the square.
    keep : the length of each item's shortlist.
    """

    C: float = 1.0
    max_rows: int = 6000
    keep: int = 128
    seed: int = 0

    def fit_out_of_fold(
        self, views: Sequence[Any], Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        if not self.C > 0 or self.max_rows < 2:
            raise InputError("C must be above 0, and max_rows at least 2.")
        rows = sample_rows(Y, int(self.max_rows), self.seed)
        X = np.ma.masked_invalid(np.hstack(rows_of(views, rows), dtype=float))
        self.centre_: Floats = X.mean(axis=0).filled(0)
        spread = X.ptp(axis=0).filled(0)
        self.spread_: Floats = np.where(spread > 0, spread, np.inf)
        self.rows_ = self._scaled(views, rows)
        distances = squared_distances(self.rows_, self.rows_)
        progress("Choosing the kernel's width", 0)
        self.gamma_ = self._best_gamma(distances, Y[rows])
        K, truth = np.exp(-self.gamma_ * distances), Y[rows].toarray()

        groups = groups_of(folds)
        parts = []
        for done, group in enumerate(groups):
            progress("Training", (done + 1) / (len(groups) + 2))
            self.weights_, self.bias_ = self._train(K, truth, folds[rows] != folds[group[0]])
            parts.append(score_rows(group, partial(self._margins, views), self.keep))
        self.weights_, self.bias_ = self._train(K, truth, np.ones(len(rows), bool))
        support = self.weights_.any(axis=1)
        self.rows_, self.weights_ = self.rows_[support], self.weights_[support]
        return in_item_order(parts, groups)

    def scores(self, views: Sequence[Any]) -> Scores:
        return score_rows(np.arange(views[0].shape[0]), partial(self._margins, views), self.keep)

    def _scaled(self, views: Sequence[Any], rows: Ints) -> Floats:
        X = (np.hstack(rows_of(views, rows)) - self.centre_) / self.spread_
        return np.nan_to_num(X, posinf=0, neginf=0).clip(-1e6, 1e6)

    def _margins(self, views: Sequence[Any], rows: Ints) -> Floats:
        distances = squared_distances(self._scaled(views, rows), self.rows_)
        margins: Floats = np.exp(-self.gamma_ * distances) @ self.weights_ + self.bias_
        return margins

    def _train(self, K: Floats, truth: Mask, used: Mask) -> tuple[Floats, Floats]:
        """Each label's dual weights, which are zero outside `used`, and its bias."""
        rows = np.flatnonzero(used)
        K = K[np.ix_(rows, rows)]
        weights, bias = np.zeros(truth.shape), np.zeros(truth.shape[1])
        for label, y in enumerate(truth[rows].T):
            if y.all() or not y.any():
                bias[label] = 1 if y.any() else -1
                continue
            weights[rows, label], bias[label] = solve(K, y.copy(), float(self.C))
        return weights, bias

    def _best_gamma(self, distances: Floats, Y: LabelMatrix) -> float:
        from sklearn.metrics import average_precision_score

        rows = sample_rows(Y, _WIDTH_ROWS, self.seed)
        distances = distances[np.ix_(rows, rows)]
        truth = commonest_labels(Y[rows], _WIDTH_LABELS)
        folds = np.random.default_rng(self.seed).permutation(len(rows)) % _WIDTH_FOLDS

        def quality(gamma: float) -> float:
            K, margins = np.exp(-gamma * distances), np.zeros(truth.shape)
            for fold in range(_WIDTH_FOLDS):
                weights, bias = self._train(K, truth, folds != fold)
                margins[folds == fold] = K[folds == fold] @ weights + bias
            return float(average_precision_score(truth.ravel(), margins.ravel()))

        return max((width / float(distances.mean() or 1) for width in _WIDTHS), key=quality)
