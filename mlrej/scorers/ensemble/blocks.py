"""Cutting a large vocabulary into small problems: a few rival labels, their items and features."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrej.scorers.linear.lanes import LANES, table
from mlrej.scorers.linear.solver import product
from mlrej.scorers.products import Rows
from mlrej.scores import Floats, Ints, Mask
from mlrej.utils.compiled import njit

_SAMPLE = 100
"""How many of a label's items are read to find its rivals."""
_LEAST_CONTRAST = 0.3
_FLOOR = 0.1


def rival_groups(candidates: Ints, items: sparse.csr_array, size: int) -> Iterator[Ints]:
    """Every label once, in groups of `size` that tend to be candidates for the same items.

    `items` is labels by items: where each label is a candidate.
    """
    counts = np.diff(items.indptr)
    order = np.argsort(-counts, kind="stable")
    free = np.append(np.ones(len(counts), bool), False)  # The last stands for "no candidate".
    for place, label in enumerate(order):
        if not free[label]:
            continue
        free[label] = False
        rows = items.indices[items.indptr[label] : items.indptr[label + 1]]
        seen = candidates[rows[:: len(rows) // _SAMPLE + 1]].ravel()
        rivals, shared = np.unique(seen[free[seen]], return_counts=True)
        rivals = rivals[np.argsort(-shared / np.sqrt(counts[rivals]), kind="stable")[: size - 1]]
        free[rivals] = False
        later = order[place : place + 50 * size]
        others = later[free[later]][: size - 1 - len(rivals)]
        free[others] = False
        yield np.concatenate([[label], rivals, others])


class Problem(NamedTuple):
    """Some rows, with only the features that bear on some labels."""

    X: sparse.csr_array
    features: Ints
    """The column that each feature has in the whole matrix."""
    contrast: Floats
    """(features, LANES)."""

    def importance(self, signs: Ints) -> Floats:
        """The contrast, scaled in place so that each label's items keep their length on average."""
        rows = np.flatnonzero((signs > 0).any(axis=1))
        positive = signs[rows] > 0
        lengths = (product(self.X[rows], self.contrast, squares=True) * positive).sum(axis=0)
        scale = positive.sum(axis=0) / np.maximum(lengths, 1e-3)
        np.multiply(self.contrast, scale.astype(np.float32), out=self.contrast)
        return self.contrast


class Narrower:
    """Makes the problem of a group of labels, at a cost that follows the size of their items.

    A label may use only features that its own items have, and whose count among them is far
    enough from chance. Each fit judges that without its held-out items.
    """

    def __init__(self, X: sparse.csr_array, folds: Ints, n_fits: int) -> None:
        self.rows = Rows.of(X)
        self.trains = (folds[:, None] != np.arange(n_fits)).astype(np.float32)
        present = sparse.csr_array((np.ones(X.nnz, np.float32), X.indices, X.indptr), X.shape)
        self.df = present.T @ self.trains
        self.n_items = np.maximum(self.trains.sum(axis=0), 1)

    def narrow(self, rows: Ints, truth: Mask) -> Problem:
        """`truth` is rows by labels, and `rows` includes all items that have these labels."""
        n_features, n_fits = self.df.shape
        places = np.zeros(n_features, np.int32)
        chosen = [self._contrast(rows[own], places) for own in truth.T]
        features = np.sort(np.concatenate([own for own, _ in chosen]))
        features = features[np.diff(features, prepend=-1) > 0]
        places[features] = np.arange(1, len(features) + 1)
        contrast, size = table(len(features)), LANES // n_fits
        for number, (own, values) in enumerate(chosen):
            contrast[places[own] - 1, number : size * n_fits : size] = values

        starts, room = np.zeros(len(rows) + 1, np.int32), self._size(rows) + 1
        columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
        _gather(*self.rows, rows, places, starts, columns, values)
        parts = values[: starts[-1]], columns[: starts[-1]], starts
        return Problem(sparse.csr_array(parts, (len(rows), len(features))), features, contrast)

    def _contrast(self, own: Ints, places: Ints) -> tuple[Ints, Floats]:
        """One label's features, and their importance in each fit."""
        room = min(self._size(own), len(places)) + 1
        features, ratios = np.empty(room, np.int32), np.zeros((room, self.df.shape[1]), np.float32)
        examples = self.trains[own].sum(axis=0)
        found = _count(*self.rows[:2], own, self.trains, places, features, ratios)
        places[features[:found]] = 0
        least = _LEAST_CONTRAST * np.sqrt(examples)
        kept = _select(features[:found], ratios, self.df, examples / self.n_items, least)
        return features[:kept], np.log(ratios[:kept])

    def _size(self, rows: Ints) -> int:
        return int((self.rows.starts[rows + 1] - self.rows.starts[rows]).sum())


@njit(cache=True, nogil=True)
def _count(
    starts: Ints, columns: Ints, rows: Ints, trains: Floats, places: Ints, features: Ints,
    counts: Floats,
) -> int:  # fmt: skip
    """List the rows' features, and count the rows that have each in each fit."""
    found = 0
    for row in rows:
        for at in range(starts[row], starts[row + 1]):
            feature = np.uint32(columns[at])
            if not places[feature]:
                features[found] = feature
                found += 1
                places[feature] = found
            place = np.uint32(places[feature] - 1)
            for fit in range(trains.shape[1]):
                counts[place, fit] += trains[row, fit]
    return found


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _select(features: Ints, counts: Floats, df: Floats, rates: Floats, least: Floats) -> int:
    """Move the useful features to the front, each with the exponential of its importance."""
    one, floor = np.float32(1), np.float32(np.exp(_FLOOR))
    kept, lowest, highest_rate = 0, least.min(), rates.max()
    for at, feature in enumerate(features):
        # Most features are too rare to pass in any fit. The last fit has all the items.
        if 2 * max(counts[at, -1], df[feature, -1] * highest_rate) <= lowest:
            continue
        wanted = False
        for fit in range(len(rates)):
            seen, total = counts[at, fit], df[feature, fit]
            expected = total * rates[fit]
            above = (seen + one) * (total - expected + one)
            below = (expected + one) * (total - seen + one)
            # The surplus of items times the log odds ratio, or nearly so, without a logarithm.
            contrast = 2 * abs((seen - expected) * (above - below)) / (above + below)
            useful = (seen > 0) & (contrast > least[fit])
            counts[kept, fit] = floor * max(above, below) / min(above, below) if useful else one
            wanted |= useful
        features[kept] = feature
        kept += wanted
    return kept


@njit(cache=True, nogil=True)
def _gather(
    starts: Ints, columns: Ints, values: Floats, rows: Ints, places: Ints, new_starts: Ints,
    new_columns: Ints, new_values: Floats,
) -> None:  # fmt: skip
    size = 0
    for number, row in enumerate(rows):
        for at in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            place = places[np.uint32(columns[at])]
            # Writing always, and advancing only for a kept feature, avoids a branch.
            new_columns[np.uint32(size)], new_values[np.uint32(size)] = place - 1, values[at]
            size += place > 0
        new_starts[number + 1] = size
