"""Kernel ridge regression on dense features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlrej.progress import Progress, silent
from mlrej.scorers.dense import rows_of, score_in_chunks, squared_distances
from mlrej.scores import Floats, Ints, LabelMatrix, Scores
from mlrej.storable import Storable


@dataclass
class KernelRidge(Storable):
    """Scores K (K + ridge I)^-1 Y with a Gaussian kernel on standardised columns."""

    keep: int = 128
    seed: int = 0

    def fit_out_of_fold(
        self, views: Sequence[Any], Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        X = np.hstack(rows_of(views, slice(None)), dtype=float)
        self.centre_, self.spread_ = X.mean(axis=0), X.std(axis=0) + 1e-12
        self.rows_ = (X - self.centre_) / self.spread_
        inverse = np.linalg.inv(self._kernel(X) + 0.3 * np.eye(len(X)))
        held_out = 2.0 * Y.toarray() - 1
        self.weights_ = inverse @ held_out
        for fold in np.unique(folds):
            rows = np.flatnonzero(folds == fold)
            held_out[rows] -= np.linalg.solve(inverse[np.ix_(rows, rows)], self.weights_[rows])
        return Scores.of(held_out, self.keep)

    def scores(self, views: Sequence[Any]) -> Scores:
        return score_in_chunks(
            views[0].shape[0],
            lambda rows: self._kernel(np.hstack(rows_of(views, rows))) @ self.weights_,
            self.keep,
        )

    def _kernel(self, X: Floats) -> Floats:
        distances = squared_distances((X - self.centre_) / self.spread_, self.rows_)
        return np.exp(-distances / X.shape[1]) + 1
