"""Distances between dense rows that do not depend on the columns' units."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mlrej.errors import InputError
from mlrej.scorers.kernel.dense import squared_distances
from mlrej.scores import Floats
from mlrej.utils.compiled import njit

Codes: TypeAlias = NDArray[Any]
"""Rows in the form that a distance works on."""

_QUANTILES = 127
_FAMILY = 6


@dataclass
class Standardised:
    """Squared Euclidean distance on z-scores, with equal weight for each view.

    Outliers count as five deviations away, and missing values as the mean.
    """

    farthest = 5

    def fit(self, views: Sequence[Floats]) -> Self:
        X = np.ma.masked_invalid(np.hstack(views, dtype=float))
        # A stray 999999 would otherwise squeeze the rest of its column to a point.
        ends = np.outer([0.02, 0.98], X.count(axis=0)).astype(int)
        low, high = np.take_along_axis(np.sort(X.filled(np.nan), axis=0), ends, axis=0)
        reach = np.where(high > low, high - low, np.inf)
        X = np.ma.clip(X, low - reach, high + reach)
        self.centre_: Floats = X.mean(axis=0).filled(0)
        varies = X.ptp(axis=0).filled(0) > 0
        self.spread_: Floats = np.where(varies, X.std(axis=0).filled(1), np.inf)
        widths = [view.shape[1] for view in views]
        self.weights_ = np.repeat(np.array(widths, np.float32) ** -0.5, widths)
        return self

    def z_scores(self, views: Sequence[Floats]) -> Floats:
        X = np.hstack(views) - self.centre_
        X[~np.isfinite(X)] = 0
        scaled: Floats = (X / self.spread_).clip(-1e6, 1e6).astype(np.float32)
        return scaled

    def encode(self, views: Sequence[Floats]) -> Codes:
        codes: Codes = self.z_scores(views).clip(-self.farthest, self.farthest) * self.weights_
        return codes

    def between(self, A: Codes, B: Codes) -> Floats:
        return squared_distances(A, B)


@dataclass
class Ranked:
    """City-block distance on each value's rank in its column, kept as one byte.

    With `pooled`, each column adds the least, the greatest and the deviation of its family: itself
    and the five columns most correlated with it. Where columns are neighbouring places, times or
    frequencies, that tolerates small shifts.
    """

    pooled: bool = False

    def fit(self, views: Sequence[Floats]) -> Self:
        self.scale_ = Standardised().fit(views)
        Z = self.scale_.z_scores(views)
        if self.pooled:
            self.families_ = np.argsort(-(Z.T @ Z), axis=1, kind="stable")[:, :_FAMILY].copy()
        places = ((np.arange(_QUANTILES) + 0.5) * len(Z) / _QUANTILES).astype(int)
        self.quantiles_ = np.sort(self._columns(Z), axis=1)[:, places].copy()
        return self

    def encode(self, views: Sequence[Floats]) -> Codes:
        columns = self._columns(self.scale_.z_scores(views))
        _check_widths(len(columns), len(self.quantiles_))
        codes: Codes = _ranks(columns, self.quantiles_)
        return codes

    def between(self, A: Codes, B: Codes) -> Floats:
        _check_widths(A.shape[1], B.shape[1])
        distances: Floats = _city_block(A, B)
        return distances

    def _columns(self, Z: Floats) -> Floats:
        columns = np.ascontiguousarray(Z.T)
        if not self.pooled:
            return columns
        family = columns[self.families_.T]
        return np.vstack([columns, family.min(axis=0), family.max(axis=0), family.std(axis=0)])


Distance: TypeAlias = Standardised | Ranked


def _check_widths(given: int, saved: int) -> None:
    # Compiled loops check no bounds, and a saved model may come from anywhere.
    if given != saved:
        raise InputError("The saved model is damaged. Train again.")


@njit(cache=True, nogil=True)
def _ranks(columns: Floats, quantiles: Floats) -> Codes:
    ranks = np.empty(columns.shape[::-1], np.uint8)
    for column in range(len(columns)):
        marks = quantiles[column]
        for row, value in enumerate(columns[column]):
            rank = np.int32(0)
            for at in range(len(marks)):  # Counting both ways gives ties their middle rank.
                rank = np.int32(rank + np.int32(marks[at] < value) + np.int32(marks[at] <= value))
            ranks[row, column] = rank
    return ranks


@njit(cache=True, nogil=True)
def _city_block(A: Codes, B: Codes) -> Floats:
    distances = np.empty((len(A), len(B)), np.float32)
    for start in range(0, len(B), 128):  # A block of B stays in the processor's cache.
        for i in range(len(A)):
            for j in range(start, min(start + 128, len(B))):
                # Kept to 32 bits, this compiles to one instruction for 32 columns.
                total = np.int32(0)
                for k in range(A.shape[1]):
                    gap = np.int32(np.int32(A[i, k]) - np.int32(B[j, k]))
                    total = np.int32(total + np.int32(abs(gap)))
                distances[i, j] = total
    return distances
