"""Finding an item that was entered so many times that its copies would swamp the others."""

from typing import Any

import numpy as np
from scipy import sparse

from mlrej.evaluation.folds import NEAR_DENSE, NEAR_SPARSE
from mlrej.scores import Ints, LabelMatrix, Mask

_LARGE_SHARE = 0.1
_ENOUGH_OTHERS = 20
_SAMPLE = 100
_ROWS_AT_ONCE = 50_000


def large_copy_groups(X: Any, Y: LabelMatrix) -> list[Ints]:
    """The rows of each group of copies that holds over a tenth of all rows, in random order.

    There are no groups if few distinct rows would be left, since repeats are then the rule.
    """
    n = X.shape[0]
    order = np.random.default_rng(0).permutation(n)
    sample = order[:_SAMPLE]
    alike = _copies(X[sample], Y[sample], np.arange(len(sample)))
    free, groups = np.ones(n, bool), []
    # The sample only proposes groups, so its bar is lower.
    for at in np.flatnonzero(alike.mean(axis=0) > _LARGE_SHARE / 2):
        if free[sample[at]]:
            group = free & _copies(X, Y, sample[[at]])[:, 0]
            if group.sum() > max(_LARGE_SHARE * n, _ENOUGH_OTHERS):
                groups.append(order[group[order]])
                free &= ~group
    if not groups:
        return []
    projected = X[free] @ np.random.default_rng(0).standard_normal(X.shape[1])
    return groups if len(np.unique(projected.round(6))) >= _ENOUGH_OTHERS else []


def _copies(X: Any, Y: LabelMatrix, originals: Ints) -> Mask:
    """Rows by originals: whether the row is the same, or has the same labels and is far nearer
    than the rows with other labels are."""
    same_labels = _squared_distances(Y, originals) == 0
    distances, near, limit = _squared_distances(X, originals), NEAR_DENSE, np.inf
    exact = distances <= 1e-12 * distances.max(axis=0)
    if sparse.issparse(X):
        # Copies make their own words common, so weights would exaggerate what differs.
        distances, near = _squared_distances(X != 0, originals), NEAR_SPARSE
        limit = NEAR_SPARSE * np.diff(X.indptr)[originals]  # Short forms are near, but not copies.
    others = ~same_labels & ~exact
    typical = (distances * others).sum(axis=0) / others.sum(axis=0).clip(min=1)
    return np.asarray(exact | (same_labels & (distances < np.minimum(near * typical, limit))))


def _squared_distances(X: Any, columns: Ints) -> Any:
    originals = X[columns].astype(float)
    own_lengths, parts = (originals * originals).sum(axis=1), []
    for start in range(0, X.shape[0], _ROWS_AT_ONCE):
        rows = X[start : start + _ROWS_AT_ONCE].astype(float)
        lengths, products = (rows * rows).sum(axis=1), rows @ originals.T
        if sparse.issparse(products):
            products = products.toarray()
        parts.append(lengths[:, None] + own_lengths - 2 * products)
    return np.concatenate(parts)
