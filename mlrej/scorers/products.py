"""Sparse products for prediction. They check their indices, since a model file may be damaged."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlrej.scores import Floats, Ints


class Rows(NamedTuple):
    """The arrays of a CSR matrix, without the cost of making one."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, X: sparse.csr_array) -> "Rows":
        # Loading checks a real matrix's indices; it cannot check a look-alike's.
        if not isinstance(X, sparse.csr_array):
            raise TypeError("a CSR matrix is needed")
        return cls(
            X.indptr.astype(np.int32, copy=False),
            X.indices.astype(np.int32, copy=False),
            X.data.astype(np.float32, copy=False),
        )

    @classmethod
    def even(cls, columns: Ints, values: Floats) -> "Rows":
        """From two (n, k) arrays."""
        starts = np.arange(len(columns) + 1, dtype=np.int32) * np.int32(columns.shape[1])
        return cls(starts, columns.astype(np.int32).ravel(), values.astype(np.float32).ravel())


def dense_product(A: Rows, B: sparse.csr_array) -> Floats:
    out = np.zeros((len(A.starts) - 1, B.shape[1]), np.float32)
    _add_product(*A, *Rows.of(B), out)
    return out


def product_at(A: Rows, B: sparse.csr_array, labels: Ints) -> Floats:
    """(A @ B)[i, labels[i]] for each row i, without forming the product."""
    out = np.zeros((len(labels), labels.shape[1] + 1), np.float32)
    places = np.zeros(B.shape[1], np.int32)
    _add_product_at(*A, *Rows.of(B), np.ascontiguousarray(labels, np.int32), places, out)
    return out[:, 1:]


@njit(cache=True, nogil=True, boundscheck=True)
def _add_product(
    starts: Ints, inner: Ints, values: Floats, first: Ints, columns: Ints, weights: Floats,
    out: Floats,
) -> None:  # fmt: skip
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            value = values[at]
            for each in range(first[inner[at]], first[inner[at] + 1]):
                out[row, np.uint32(columns[np.uint32(each)])] += value * weights[np.uint32(each)]


@njit(cache=True, nogil=True, boundscheck=True)
def _add_product_at(
    starts: Ints, inner: Ints, values: Floats, first: Ints, columns: Ints, weights: Floats,
    labels: Ints, places: Ints, out: Floats,
) -> None:  # fmt: skip
    for row in range(len(starts) - 1):
        for place in range(labels.shape[1]):
            places[labels[row, place]] = place + 1
        for at in range(starts[row], starts[row + 1]):
            if values[at] != 0:
                for each in range(first[inner[at]], first[inner[at] + 1]):
                    wanted = places[columns[each]]
                    if wanted:
                        out[row, wanted] += values[at] * weights[each]
        for place in range(labels.shape[1]):
            places[labels[row, place]] = 0
