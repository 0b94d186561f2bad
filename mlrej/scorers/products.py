"""Sparse products for prediction. They check their indices, since a model file may be damaged."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrej.scores import Floats, Ints
from mlrej.utils.compiled import njit


class Rows(NamedTuple):
    """The arrays of a CSR matrix, without the cost of making one."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, X: sparse.csr_array) -> "Rows":
        # Only a CSR matrix has had its indices checked when a model is loaded.
        if not isinstance(X, sparse.csr_array) or X.ndim != 2:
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
    """(A @ B)[i, labels[i]] for each row i, holding one row of the product at a time.

    A column of -1 in A is padding.
    """
    # Checked here, since checks in the loop would take most of its time.
    if (
        len(A.starts) != len(labels) + 1
        or A.columns.max(initial=-1) >= B.shape[0]
        or not 0 <= labels.min(initial=0) <= labels.max(initial=0) < B.shape[1]
    ):
        raise IndexError("the matrices do not fit together")
    out, sums = np.empty(labels.shape, np.float32), np.zeros(B.shape[1], np.float32)
    _product_at(*A, *Rows.of(B), np.ascontiguousarray(labels, np.int32), sums, out)
    return out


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


@njit(cache=True, nogil=True)
def _product_at(
    starts: Ints, inner: Ints, values: Floats, first: Ints, columns: Ints, weights: Floats,
    labels: Ints, sums: Floats, out: Floats,
) -> None:  # fmt: skip
    for row in range(len(out)):
        # Only the wanted sums are cleared: the others are never read.
        for label in labels[row]:
            sums[label] = 0
        for at in range(starts[row], starts[row + 1]):
            value, term = values[at], inner[at]
            if value != 0 and term >= 0:
                for each in range(np.uint32(first[term]), np.uint32(first[term + 1])):
                    sums[np.uint32(columns[each])] += value * weights[each]
        for place in range(labels.shape[1]):
            out[row, place] = sums[labels[row, place]]
