"""Many linear SVMs on the same rows at once, by dual coordinate descent.

Each of the `LANES` problems minimises

    sum_f w_f^2 / (2 importance_f) + (b - bias)^2 / (2 bias_importance)
        + C sum_i loss(y_i (w . x_i + b))

with the hinge loss or its square. With importances of 1 and a bias of 0 that is LIBLINEAR's
objective. The weights that one feature has in all the problems lie side by side, so a non-zero of
the matrix costs a few vector instructions for all of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlrej.scorers.linear.lanes import LANES, add_scaled, load, prefetch, store, table, times
from mlrej.scores import Floats, Ints
from mlrej.utils.compiled import njit

_AHEAD = 12
_SKIP = 0.3
"""A row whose squared violations stay under this times the tolerance is skipped."""


@dataclass(frozen=True)
class Solver:
    """The defaults suit rows of unit length and labels that most items lack.

    Parameters
    ----------
    bias, bias_importance : float
        Where the bias is drawn to, and how freely it moves. At -1 the negative items start on the
        margin, and a bias that moves little lets the descent settle in a few passes.
    tolerance : float
        Stop after a pass that adds less than this share to the dual objective.
    """

    C: float = 1.0
    squared: bool = True
    bias: float = -1.0
    bias_importance: float = 0.05
    tolerance: float = 0.05
    max_passes: int = 200
    seed: int = 0

    def solve(
        self, X: sparse.csr_array, signs: Ints, importance: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Return the weights, (features, LANES), and the biases.

        Parameters
        ----------
        X : float32 CSR matrix, (items, features)
        signs : int8 array, (items, LANES)
            1 for a positive item, -1 for a negative one, 0 to leave it out of that problem.
        importance : float32 array, (features, LANES), optional
            How freely each weight may grow; the same as scaling the feature by its square root.
        """
        n_items, n_features = X.shape
        if signs.shape != (n_items, LANES):
            raise ValueError(f"signs must be {n_items} by {LANES}")
        if importance is None:
            importance, lengths = table(0), squared(X).sum(axis=1)[:, None] + table(n_items)
        else:
            lengths = product(X, importance, squares=True)
        ridge, ceiling = (0.5 / self.C, 1e30) if self.squared else (0, self.C)
        lengths += ridge + self.bias_importance
        negligible = self.tolerance * _SKIP / lengths.mean()
        constants = np.array([ridge, ceiling, self.bias_importance, negligible], np.float32)
        weights, alphas, bias = table(n_features), table(n_items), table(1)
        bias += self.bias
        generator = np.random.default_rng(self.seed)
        total = 0.0
        for _ in range(self.max_passes):
            gain = _descend(
                X.indptr, X.indices, X.data, generator.permutation(n_items), signs, lengths,
                importance, constants, weights, bias, alphas, table(3),
            )  # fmt: skip
            total += gain
            if gain <= self.tolerance * total:
                break
        return weights, bias[0]


def squared(X: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)


def product(X: sparse.csr_array, rows: Floats, squares: bool = False) -> Floats:
    """X @ rows, for a table of `LANES` columns. With `squares`, each value of X is squared."""
    if rows.shape != (X.shape[1], LANES):
        raise ValueError(f"the table must be {X.shape[1]} by {LANES}")
    out = table(X.shape[0])
    _multiply(X.indptr, X.indices, X.data, np.ascontiguousarray(rows, np.float32), squares, out)
    return out


@njit(cache=True, nogil=True)
def _multiply(
    starts: Ints, features: Ints, values: Floats, rows: Floats, squares: bool, out: Floats
) -> None:
    for row in range(len(starts) - 1):
        total = load(out, row)
        for at in range(starts[row], starts[row + 1]):
            prefetch(rows, features[min(at + _AHEAD, len(features) - 1)])
            value = values[at] * values[at] if squares else values[at]
            total = add_scaled(total, value, load(rows, features[at]))
        store(out, row, total)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _descend(
    starts: Ints, features: Ints, values: Floats, rows: Ints, signs: Ints, curvatures: Floats,
    importance: Floats, constants: Floats, weights: Floats, bias: Floats, alphas: Floats,
    scratch: Floats,
) -> float:  # fmt: skip
    """Take one exact step on each row's dual variables. Return a lower bound on the gain."""
    ridge, ceiling, bias_importance, negligible = constants
    zero, one = np.float32(0), np.float32(1)
    gain = 0.0
    for row in rows:
        margins = load(bias, 0)
        for at in range(starts[row], starts[row + 1]):
            prefetch(weights, features[min(at + _AHEAD, len(features) - 1)])
            margins = add_scaled(margins, values[at], load(weights, features[at]))
        store(scratch, 0, margins)
        row_gain = zero
        for lane in range(LANES):
            sign, old = np.float32(signs[row, lane]), alphas[row, lane]
            gradient = sign * scratch[0, lane] - one + ridge * old
            new = min(max(old - gradient / curvatures[row, lane], zero), ceiling)
            scratch[2, lane] = new
            change = (new - old) * sign
            scratch[1, lane] = change
            row_gain += change * change * curvatures[row, lane]
        if row_gain <= negligible:
            continue
        store(alphas, row, load(scratch, 2))
        gain += float(row_gain) / 2
        changes = load(scratch, 1)
        store(bias, 0, add_scaled(load(bias, 0), bias_importance, changes))
        for at in range(starts[row], starts[row + 1]):
            step = changes
            if len(importance):
                prefetch(importance, features[min(at + _AHEAD, len(features) - 1)])
                step = times(changes, load(importance, features[at]))
            store(weights, features[at], add_scaled(load(weights, features[at]), values[at], step))
    return gain
