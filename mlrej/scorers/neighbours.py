"""The training items most like a sparse row, in time that does not grow with their number."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy import sparse

from mlrej.scorers.products import Rows
from mlrej.scores import Floats, Ints
from mlrej.storable import Storable


@dataclass
class Neighbours(Storable):
    """An inverted index that lists, for each feature, only the items in which it is strongest.

    Parameters
    ----------
    count : int
        How many neighbours to find.
    listed : int
        How many items a feature lists.
    """

    count: int = 20
    listed: int = 50

    def fit(self, X: sparse.csr_array) -> Self:
        index = X.T.tocsr()
        for feature in np.flatnonzero(np.diff(index.indptr) > self.listed):
            values = index.data[index.indptr[feature] : index.indptr[feature + 1]]
            values[np.argsort(-np.abs(values), kind="stable")[self.listed :]] = 0
        index.eliminate_zeros()
        self.index_ = index
        return self

    def find(self, X: sparse.csr_array, folds: Ints | None = None) -> tuple[Ints, Floats]:
        """(n, count) training positions and similarities, nearest first and padded with zeros.

        With `folds`, X is the training matrix, and items of a row's own fold are passed over.
        """
        n_train = self.index_.shape[1]
        shape = (X.shape[0], self.count)
        nearest, similarities = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        _search(
            *Rows.of(X), *Rows.of(self.index_), np.array([] if folds is None else folds, np.int32),
            np.zeros(n_train, np.float32), nearest, similarities,
        )  # fmt: skip
        return nearest, similarities


@njit(cache=True, nogil=True, boundscheck=True)
def _search(
    starts: Ints, features: Ints, values: Floats, first: Ints, items: Ints, weights: Floats,
    folds: Ints, sums: Floats, nearest: Ints, similarities: Floats,
) -> None:  # fmt: skip
    last = nearest.shape[1] - 1
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            value = values[at]
            for each in range(first[features[at]], first[features[at] + 1]):
                sums[np.uint32(items[np.uint32(each)])] += value * weights[np.uint32(each)]
        weakest = np.float32(0)
        for at in range(starts[row], starts[row + 1]):
            for each in range(first[features[at]], first[features[at] + 1]):
                item = np.uint32(items[np.uint32(each)])
                similarity, sums[item] = sums[item], 0
                if similarity <= weakest or (len(folds) and folds[item] == folds[row]):
                    continue
                place = last
                while place and similarities[row, place - 1] < similarity:
                    similarities[row, place] = similarities[row, place - 1]
                    nearest[row, place] = nearest[row, place - 1]
                    place -= 1
                similarities[row, place], nearest[row, place] = similarity, item
                weakest = similarities[row, last]
