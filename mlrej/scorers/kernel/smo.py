"""The dual of a kernel SVM, by sequential minimal optimisation.

It takes LIBSVM's steps (Fan, Chen and Lin's second-order choice of a pair), but reads whole rows
of a kernel matrix that all labels share, which is about twice as fast.
"""

import numpy as np

from mlrej.scores import Floats, Mask
from mlrej.utils.compiled import njit

_TOLERANCE = 1e-3
_MOST_STEPS = 10_000_000


@njit(cache=True, nogil=True, error_model="numpy")
def solve(K: Floats, true: Mask, C: float) -> tuple[Floats, float]:
    """The signed dual weights and the bias, for a kernel with K(x, x) = 1 and both classes."""
    n = len(true)
    weights, high = np.zeros(n), np.where(true, C, 0.0)
    residual = np.where(true, 1.0, -1.0)
    # Added to the residuals, these rule out the weights that cannot rise, or fall.
    not_up, not_down = np.where(true, 0.0, -np.inf), np.where(true, np.inf, 0.0)
    gain, top, bottom = np.empty(n), 1.0, -1.0
    for _ in range(_MOST_STEPS):
        i, top, bottom = 0, -np.inf, np.inf
        for k in range(n):
            if residual[k] + not_up[k] > top:
                i, top = k, residual[k]
            if residual[k] + not_down[k] < bottom:
                bottom = residual[k]
        if top - bottom < _TOLERANCE:
            break
        for k in range(n):
            gain[k] = max(top - residual[k] - not_down[k], 0.0) ** 2 / max(1 - K[i, k], 1e-12)
        j, best = 0, 0.0
        for k in range(n):
            if gain[k] > best:
                j, best = k, gain[k]
        wanted = (top - residual[j]) / max(2 - 2 * K[i, j], 1e-12)
        step = min(wanted, high[i] - weights[i], weights[j] - high[j] + C)
        weights[i] += step
        weights[j] -= step
        for k in (i, j):
            not_up[k] = 0.0 if weights[k] < high[k] - 1e-12 * C else -np.inf
            not_down[k] = 0.0 if weights[k] > high[k] - C + 1e-12 * C else np.inf
        for k in range(n):
            residual[k] -= step * (K[i, k] - K[j, k])
    return weights, (top + bottom) / 2
