"""One linear SVM for each label."""

from dataclasses import dataclass, replace
from operator import index
from threading import Semaphore
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrej.collection import chunks
from mlrej.errors import InputError
from mlrej.scorers.linear.importance import Contrast, Importance, most_informative
from mlrej.scorers.linear.lanes import LANES
from mlrej.scorers.linear.solver import Solver, product
from mlrej.scorers.products import Rows, dense_product
from mlrej.scorers.shortlists import best_columns, shortlist
from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Scores, Views
from mlrej.utils.progress import Progress, silent
from mlrej.utils.threads import in_threads, reported

_SMALLEST_WEIGHT = 0.004
_BLOCKS_BETWEEN_CUTS = 32
_ROWS_BETWEEN_CUTS = 1_000_000
_MOST_COPIED = 80_000_000
"""Among rows with more values than this, one more example is not worth a copy of them all."""
_ROWS_IN_SOLVERS = 2_000_000
"""A solver takes about 600 bytes a row, so a large collection uses fewer cores."""


class Block(NamedTuple):
    """The SVMs of a few labels."""

    held_out: Floats
    """Items by labels: margins from the fit without the item's fold."""
    weights: sparse.csr_array
    """Labels by features, from the fit on all items."""
    bias: Floats


class Layout:
    """Lays a few labels across the lanes: once for each fold, and again for the fit on all items.

    An item whose fold is -1 is in every fit.
    """

    def __init__(self, folds: Ints, n_folds: int) -> None:
        self.folds, self.n_fits = folds, n_folds + 1
        self.size = LANES // self.n_fits
        """The most labels in a block."""
        self.trains: Mask = folds[:, None] != np.minimum(np.arange(LANES) // self.size, n_folds)

    def fit_block(
        self, X: sparse.csr_array, truth: Mask, solver: Solver, importance: Importance
    ) -> Block:
        n_items, n_labels = truth.shape
        padded = np.zeros((n_items, self.size), np.int8)
        padded[:, :n_labels] = 2 * truth.astype(np.int8) - 1
        signs = np.zeros((n_items, LANES), np.int8)
        signs[:, : self.n_fits * self.size] = np.tile(padded, self.n_fits)
        signs *= self.trains
        weights, bias = solver.solve(X, signs, importance(signs))
        margins = product(X, weights)
        margins += bias
        by_fit = margins[:, : self.n_fits * self.size].reshape(n_items, self.n_fits, self.size)
        first = (self.n_fits - 1) * self.size
        final = slice(first, first + n_labels)
        held_out = by_fit[np.arange(n_items), self.folds, :n_labels]
        smallest = _SMALLEST_WEIGHT / max(1, X.data.max(initial=0), -X.data.min(initial=0))
        return Block(held_out, _pruned(weights[:, final].T.copy(), smallest), bias[final])


@dataclass
class LinearSVM:
    """Scores are margins, from the squared hinge loss on all views side by side.

    Parameters
    ----------
    C : float
        The cost of a training error.
    keep : int
        The length of the shortlists.
    """

    C: float = 1.0
    keep: int = 128
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.C > 0 or index(self.keep) < 1 or index(self.seed) < 0:
            raise InputError("C and keep must be above 0, and the seed must not be below it.")

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        X, by_label = _joined(views), Y.tocsc()
        n_items, n_labels = Y.shape
        layout = Layout(folds, int(folds.max()) + 1)
        size, importance = layout.size, self._importance(X, Y, layout.trains)
        solver = self._solver()
        solver = replace(solver, bias_importance=solver.bias_importance * _scale(X))
        if not sparse.issparse(views[0]):  # Dense rows are much alike, which slows the descent.
            solver = replace(solver, tolerance=1e-4)

        solvers = Semaphore(max(round(_ROWS_IN_SOLVERS / n_items), 1))

        def fit(start: int) -> Block:
            with solvers:
                truth = by_label[:, start : start + size].toarray()
                return layout.fit_block(X, truth, solver, importance)

        weights: list[sparse.csr_array] = []
        biases: list[Floats] = []
        labels, values = np.empty((n_items, 0), np.int32), np.empty((n_items, 0), np.float32)
        starts = range(0, n_labels, size)
        fitted = reported(in_threads(fit, starts), len(starts), "Learning the labels", progress)
        for blocks in chunks(fitted, min(_BLOCKS_BETWEEN_CUTS, _ROWS_BETWEEN_CUTS // n_items + 1)):
            new = np.hstack([block.held_out for block in blocks])
            numbers = len(weights) * size + np.arange(new.shape[1], dtype=np.int32)
            labels = np.hstack([labels, np.broadcast_to(numbers, new.shape)])
            values = np.hstack([values, new])
            best = np.arange(n_items)[:, None], best_columns(values, self.keep)
            labels, values = labels[best], values[best]
            weights += [block.weights for block in blocks]
            biases += [block.bias for block in blocks]
        self.weights_ = sparse.vstack(weights, format="csr").T.tocsr()
        self.bias_ = np.concatenate(biases)
        return Scores(labels, values, n_labels)

    def scores(self, views: Views) -> Scores:
        margins = dense_product(Rows.of(_joined(views)), self.weights_) + self.bias_
        return shortlist(margins, self.keep)

    def term_weights(self) -> sparse.csr_array:
        """Columns of the first view by labels: what a unit of each adds to the score."""
        return self.weights_

    def _solver(self) -> Solver:
        return Solver(self.C, seed=self.seed)

    def _importance(self, X: sparse.csr_array, Y: LabelMatrix, trains: Mask) -> Importance:
        return lambda signs: None


@dataclass
class ContrastSVM(LinearSVM):
    """Each label's SVM leans on the features that set its items apart."""

    sharp: bool = False

    def _importance(self, X: sparse.csr_array, Y: LabelMatrix, trains: Mask) -> Importance:
        return Contrast(X, trains, self.sharp)


@dataclass
class PaperSVM(LinearSVM):
    """Pillai's: the hinge loss, on the features with the highest information gain.

    Each fold selects its own features, without its held-out items.
    """

    features: int = 15_000

    def __post_init__(self) -> None:
        super().__post_init__()
        if index(self.features) < 1:
            raise InputError("The number of features must be above 0.")

    def _solver(self) -> Solver:
        return Solver(self.C, squared=False, bias_importance=1, tolerance=1e-4, seed=self.seed)

    def _importance(self, X: sparse.csr_array, Y: LabelMatrix, trains: Mask) -> Importance:
        if X.shape[1] <= self.features:
            return super()._importance(X, Y, trains)
        selected = np.empty((X.shape[1], LANES), np.float32)
        for lane, rows in enumerate(trains.T):
            if lane == 0 or (rows != trains[:, lane - 1]).any():
                chosen = most_informative(X[rows], Y[rows], self.features)
            selected[:, lane] = chosen
        return lambda signs: selected


def fit_with_names(
    svm: LinearSVM,
    X: sparse.csr_array,
    names: sparse.csr_array,
    Y: LabelMatrix,
    folds: Ints,
    progress: Progress = silent,
) -> Scores:
    """Fit out of fold, with each label's name as one more example of it in every fit."""
    named = np.flatnonzero(np.diff(names.indptr))
    if not len(named) or X.nnz > _MOST_COPIED:
        return svm.fit_out_of_fold([X], Y, folds, progress)
    own_labels = sparse.eye_array(Y.shape[1], dtype=bool, format="csr")[named]
    return svm.fit_out_of_fold(
        [sparse.vstack([X, names[named]], "csr")],
        sparse.vstack([Y, own_labels], "csr"),
        np.concatenate([folds, np.full(len(named), -1)]),
        progress,
    )[: len(folds)]


def _joined(views: Views) -> sparse.csr_array:
    if len(views) == 1 and sparse.issparse(views[0]):
        return views[0]
    return sparse.hstack([sparse.csr_array(view) for view in views], "csr", np.float32)


def _scale(X: sparse.csr_array) -> float:
    """The mean squared length of the rows, if above 1. The bias is scaled to match."""
    return max(1.0, float(np.square(X.data).sum(dtype=float)) / X.shape[0])


def _pruned(weights: Floats, smallest: float) -> sparse.csr_array:
    at = np.flatnonzero(np.abs(weights) >= smallest)
    starts = at.searchsorted(weights.shape[1] * np.arange(len(weights) + 1))
    parts = (weights.ravel()[at], (at % weights.shape[1]).astype(np.int32), starts.astype(np.int32))
    return sparse.csr_array(parts, weights.shape)
