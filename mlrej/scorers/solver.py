"""Many linear SVMs on the same rows at once, by dual coordinate descent.

Each of the `LANES` problems minimises LIBLINEAR's objective,

    sum_f w_f^2 / (2 * importance_f) + b^2 / 2 + C * sum_i loss(y_i * (w . x_i + b)),

with the hinge loss or its square. The weights that one feature has in all the problems lie side by
side, so a non-zero of the matrix costs a few vector instructions for all of them.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlrej.scores import Floats, Ints

LANES = 96


class Solution(NamedTuple):
    weights: Floats
    """(features, LANES)."""
    bias: Floats


def solve(
    X: sparse.csr_array,
    signs: Ints,
    C: float = 1.0,
    *,
    squared: bool = True,
    importance: Floats | None = None,
    tolerance: float = 0.1,
    max_passes: int = 100,
    seed: int = 0,
) -> Solution:
    """Fit one SVM for each column of `signs`.

    Parameters
    ----------
    X : float32 CSR matrix, (items, features)
    signs : int8 array, (items, LANES)
        1 for a positive item, -1 for a negative one, 0 to leave it out of that problem.
    importance : float32 array, (features, LANES), optional
        How freely each weight may grow; the same as scaling the feature by its square root.
    tolerance : float
        Stop once a pass over all items meets no projected gradient larger than this.
    """
    ridge, ceiling = (0.5 / C, np.inf) if squared else (0.0, C)
    squares = sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)
    if importance is None:
        importance = np.empty((0, LANES), np.float32)
        lengths = np.repeat(squares.sum(axis=1)[:, None], LANES, axis=1)
    else:
        lengths = squares @ importance
    steps = (1 / (lengths + 1 + ridge)).astype(np.float32)
    weights = np.zeros((X.shape[1], LANES), np.float32)
    bias, margins, changes = np.zeros((3, LANES), np.float32)
    alphas = np.zeros(signs.shape, np.float32)
    violations = np.zeros(X.shape[0], np.float32)
    generator = np.random.default_rng(seed)
    everything = rows = np.flatnonzero(signs.any(axis=1))
    for _ in range(max_passes):
        _descend(
            X.indptr, X.indices, X.data, generator.permutation(rows), signs, steps, importance,
            np.float32(ridge), np.float32(ceiling), weights, bias, alphas, violations, margins,
            changes,
        )  # fmt: skip
        if violations[rows].max(initial=0) > tolerance:
            rows = rows[violations[rows] > tolerance / 4]
        elif len(rows) < len(everything):
            rows = everything
        else:
            break
    return Solution(weights, bias)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc", "nnan", "nsz"})
def _descend(
    starts: Ints, features: Ints, values: Floats, rows: Ints, signs: Ints, steps: Floats,
    importance: Floats, ridge: np.float32, ceiling: np.float32, weights: Floats, bias: Floats,
    alphas: Floats, violations: Floats, margins: Floats, changes: Floats,
) -> None:  # fmt: skip
    """Take one exact step on each row's dual variables, and note its largest violation."""
    zero, one = np.float32(0), np.float32(1)
    for row in rows:
        for lane in range(LANES):
            margins[lane] = bias[lane]
        for at in range(starts[row], starts[row + 1]):
            feature, value = np.uint32(features[at]), values[at]
            for lane in range(LANES):
                margins[lane] += value * weights[feature, lane]
        worst = zero
        for lane in range(LANES):
            sign, alpha = np.float32(signs[row, lane]), alphas[row, lane]
            gradient = sign * margins[lane] - one + ridge * alpha
            alphas[row, lane] = min(max(alpha - gradient * steps[row, lane], zero), ceiling)
            changes[lane] = (alphas[row, lane] - alpha) * sign
            bias[lane] += changes[lane]
            worst = max(worst, abs(changes[lane]) / steps[row, lane])
        violations[row] = worst
        if worst == zero:
            continue
        for at in range(starts[row], starts[row + 1]):
            feature, value = np.uint32(features[at]), values[at]
            if len(importance):
                for lane in range(LANES):
                    weights[feature, lane] += value * changes[lane] * importance[feature, lane]
            else:
                for lane in range(LANES):
                    weights[feature, lane] += value * changes[lane]
