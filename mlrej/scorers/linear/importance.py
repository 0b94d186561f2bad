"""How large each feature's weight may grow for each label, judged without held-out items."""

from typing import Protocol

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from mlrej.scorers.linear.lanes import LANES, add_scaled, load, store, table
from mlrej.scorers.linear.solver import product
from mlrej.scores import Floats, Ints, LabelMatrix, Mask
from mlrej.utils.compiled import njit

_FLOOR = 0.1
_STAND_INS = 50
_ROWS_AT_ONCE = 65_536


class Importance(Protocol):
    def __call__(self, signs: Ints) -> Floats | None:
        """(features, LANES) for one block of problems."""


class Contrast:
    """0.1 + |log odds ratio| of having the feature, for items with the label against chance.

    A label then rests on the few features that mark it, much as under an L1 penalty, at the cost
    of one pass. The result is scaled so that the label's items keep their length on average.

    Parameters
    ----------
    trains : (items, LANES)
        Which items each lane learns from.
    sharp : bool
        Square the importances, so that still fewer features count.
    """

    def __init__(self, X: sparse.csr_array, trains: Mask, sharp: bool = False) -> None:
        self.X, self.sharp = X, sharp
        self.df = _rows_with_feature(X, trains, np.arange(len(trains)))
        self.n_items = np.maximum(trains.sum(axis=0), 1)

    def __call__(self, signs: Ints) -> Floats:
        positive = signs > 0
        rows = np.flatnonzero(positive.any(axis=1))
        examples = positive[rows].sum(axis=0).astype(np.float32)
        importance = _rows_with_feature(self.X, positive, rows)
        _odds_ratios(importance, self.df, (examples / self.n_items).astype(np.float32))
        np.log(importance, out=importance)
        if self.sharp:
            importance *= importance
        # Some rows stand in for the items of a label that has none.
        total = product(self.X[:_STAND_INS], importance, squares=True).mean(axis=0)
        for some in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            total += (product(self.X[some], importance, squares=True) * positive[some]).sum(axis=0)
        mean = total / (examples + 1)
        importance /= np.maximum(mean, 1e-12)
        return importance


def _rows_with_feature(X: sparse.csr_array, marked: Mask, rows: Ints) -> Floats:
    """(features, LANES): how many of `rows` have the feature and are marked in the lane."""
    counts = table(X.shape[1])
    _count(X.indptr, X.indices, marked, rows, table(1), counts)
    return counts


@njit(cache=True, nogil=True)
def _count(
    starts: Ints, features: Ints, marked: Mask, rows: Ints, scratch: Floats, counts: Floats
) -> None:
    for row in rows:
        for lane in range(LANES):
            scratch[0, lane] = marked[row, lane]
        marks = load(scratch, 0)
        for feature in features[starts[row] : starts[row + 1]]:
            store(counts, feature, add_scaled(load(counts, feature), np.float32(1), marks))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _odds_ratios(counts: Floats, df: Floats, rates: Floats) -> None:
    """Replace each count by the exponential of its importance."""
    one, floor = np.float32(1), np.float32(np.exp(_FLOOR))
    for feature in range(len(counts)):
        for lane in range(LANES):
            seen, total = counts[feature, lane], df[feature, lane]
            expected = total * rates[lane]
            above = (seen + one) * (total - expected + one)
            below = (expected + one) * (total - seen + one)
            counts[feature, lane] = floor * max(above, below) / min(above, below)


def most_informative(X: sparse.csr_array, Y: LabelMatrix, count: int) -> Mask:
    """Mark the `count` features whose presence has the highest information gain over all labels."""
    by_feature = _occurrences(X)
    n, df = X.shape[0], np.diff(by_feature.indptr)
    gain = np.zeros(X.shape[1])
    by_label = Y.tocsc().astype(float)
    for start in range(0, Y.shape[1], LANES):
        block = by_label[:, start : start + LANES]
        both, examples = (by_feature @ block).toarray(), block.sum(axis=0)
        gain -= (_entropy(both, df[:, None]) + _entropy(examples - both, n - df[:, None])).sum(1)
    chosen = np.zeros(X.shape[1], bool)
    chosen[np.argsort(-gain, kind="stable")[:count]] = True
    return chosen


def _entropy(part: Floats, whole: Ints) -> Floats:
    """`whole` times the entropy of part / whole."""
    return np.asarray(xlogy(whole, whole) - xlogy(part, part) - xlogy(whole - part, whole - part))


def _occurrences(X: sparse.csr_array) -> sparse.csr_array:
    """Features by items, 1 where the item has the feature."""
    by_feature = X.T.tocsr()
    by_feature.data = np.ones(X.nnz, np.float32)
    return by_feature
