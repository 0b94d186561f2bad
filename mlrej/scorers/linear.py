"""One linear SVM for each label and view."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlrej.collection import chunks
from mlrej.features import Views
from mlrej.progress import Progress, silent
from mlrej.scorers.shortlists import best_columns
from mlrej.scorers.solver import LANES, solve
from mlrej.scorers.threads import in_threads
from mlrej.scores import Floats, Ints, LabelMatrix, Scores
from mlrej.storable import Storable

_SMALLEST_WEIGHT = 0.004
_CELLS = 4_000_000


class _Fitted(NamedTuple):
    """One view's SVMs for one block of labels."""

    held_out: Floats
    weights: sparse.csr_array
    bias: Floats


@dataclass
class LinearSVM(Storable):
    """The score is the mean of the views' margins; each margin goes to the calibrator too.

    Parameters
    ----------
    C : float
        The cost of a training error.
    keep : int
        The length of the shortlists.
    """

    C: float = 2.0
    keep: int = 128
    seed: int = 0

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        views = [sparse.csr_array(view) for view in views]
        n_items, n_labels = Y.shape
        # The last fit leaves no item out.
        trains = folds[:, None] != np.arange(folds.max() + 2)
        by_label = Y.tocsc()
        size = LANES // trains.shape[1]
        blocks = [slice(start, start + size) for start in range(0, n_labels, size)]

        def fit(job: tuple[slice, int]) -> _Fitted:
            return self._fit_block(views[job[1]], by_label[:, job[0]].toarray(), trains, folds)

        jobs = [(block, view) for block in blocks for view in range(len(views))]
        weights, biases = [], []
        labels = np.empty((n_items, 0), np.int32)
        margins = np.empty((n_items, 0, len(views)), np.float32)
        for group in chunks(
            chunks(_report(in_threads(fit, jobs), len(jobs), progress), len(views)), 16
        ):
            new = np.hstack([np.stack([f.held_out for f in block], axis=2) for block in group])
            numbers = len(weights) * size + np.arange(new.shape[1], dtype=np.int32)
            labels = np.hstack([labels, np.broadcast_to(numbers, new.shape[:2])])
            margins = np.hstack([margins, new])
            best = np.arange(n_items)[:, None], best_columns(margins.mean(axis=2), self.keep)
            labels, margins = labels[best], margins[best]
            weights += [[f.weights for f in block] for block in group]
            biases += [np.stack([f.bias for f in block]) for block in group]
        self.weights_ = [sparse.hstack(each, format="csr") for each in zip(*weights, strict=True)]
        self.bias_ = np.hstack(biases)
        return Scores(labels, margins.mean(axis=2), n_labels, evidence=margins)

    def scores(self, views: Views) -> Scores:
        n_items, n_labels = views[0].shape[0], self.bias_.shape[1]
        margins = np.repeat(self.bias_[:, None], n_items, axis=1)
        for view, W, out in zip(views, self.weights_, margins, strict=True):
            X = sparse.csr_array(view)
            _add_product(X.indptr, X.indices, X.data, W.indptr, W.indices, W.data, out)
        values = margins.mean(axis=0)
        best = np.arange(n_items)[:, None], best_columns(values, self.keep)
        return Scores(best[1], values[best], n_labels, evidence=margins.transpose(1, 2, 0)[best])

    def term_weights(self, view: int, terms: Ints) -> sparse.csr_array:
        """Terms by labels: what a unit of each adds to the score."""
        return self.weights_[view][terms] / len(self.weights_)

    def _fit_block(self, X, truth, trains, folds) -> _Fitted:
        n_items, n_fits = trains.shape
        signs = np.zeros((n_items, LANES), np.int8)
        used = truth.shape[1] * n_fits
        signs[:, :used] = (trains[:, :, None] * (2 * truth.astype(np.int8) - 1)[:, None]).reshape(
            n_items, -1
        )
        weights, bias = solve(X, signs, self.C, seed=self.seed)
        margins = (X @ weights + bias)[:, :used].reshape(n_items, n_fits, -1)
        final = slice(used - truth.shape[1], used)
        kept = np.where(np.abs(weights[:, final]) < _SMALLEST_WEIGHT, 0, weights[:, final])
        return _Fitted(margins[np.arange(n_items), folds], sparse.csr_array(kept), bias[final])


def _report(results: Iterator[_Fitted], total: int, progress: Progress) -> Iterator[_Fitted]:
    for done, result in enumerate(results, 1):
        progress("Learning the labels", done / total)
        yield result


@njit(cache=True, nogil=True, boundscheck=True)
def _add_product(
    starts: Ints, features: Ints, values: Floats, first: Ints, labels: Ints, weights: Floats,
    out: Floats,
) -> None:  # fmt: skip
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            for each in range(first[features[at]], first[features[at] + 1]):
                out[row, labels[each]] += values[at] * weights[each]
