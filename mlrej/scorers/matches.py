"""The best matches for sparse rows, at a cost that does not grow with the collection."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrej.scorers.products import Rows
from mlrej.scores import Floats, Ints
from mlrej.utils.compiled import njit


class Matches(NamedTuple):
    """Both are (n, k), best first. A row with too few matches ends in -1 and 0."""

    columns: Ints
    values: Floats

    def matrix(self, width: int) -> sparse.csr_array:
        found = self.columns >= 0
        parts = self.values[found], self.columns[found], _starts(found.sum(axis=1))
        return sparse.csr_array(parts, (len(found), width))


def strongest(M: sparse.csr_array, keep: int) -> sparse.csr_array:
    """Only the `keep` values of each row that are farthest from zero."""
    rows = Rows.of(M)
    starts = _starts(np.diff(rows.starts).clip(max=keep))
    kept = np.zeros(starts[-1], np.int32)
    _strongest(rows.starts, rows.values, starts, kept, np.full(len(kept), -1, np.float32))
    return sparse.csr_array((rows.values[kept], rows.columns[kept], starts), M.shape)


def best_matches(
    queries: sparse.csr_array,
    index: sparse.csr_array,
    k: int,
    folds: tuple[Ints, Ints] | None = None,
) -> Matches:
    """The k largest positive values in each row of `queries @ index`.

    Cutting both down with `strongest` first bounds the work for a row. `folds` holds those of
    the queries and of the index's columns, and keeps a query from matching its own fold.
    """
    n, width = queries.shape[0], index.shape[1]
    own, others = folds or (np.ones(n, np.int32), np.zeros(width, np.int32))
    # The compiled loop checks nothing. A stored matrix has its indices checked when it is loaded.
    if (*queries.shape, width) != (len(own), index.shape[0], len(others)) or k < 1:
        raise ValueError("The queries, the index and the folds do not fit together.")
    columns, values = np.full((n, k), -1, np.int32), np.zeros((n, k), np.float32)
    own, others = own.astype(np.int32, copy=False), others.astype(np.int32, copy=False)
    _best_matches(*Rows.of(queries), *Rows.of(index), own, others, columns, values)
    order = np.arange(n)[:, None], np.argsort(-values, axis=1, kind="stable")
    return Matches(columns[order], values[order])


def _starts(lengths: Ints) -> Ints:
    return np.concatenate([[0], lengths.cumsum()]).astype(np.int32)


@njit(cache=True, nogil=True)
def _replace_least(names: Ints, heap: Floats, name: np.int32, value: np.float32) -> None:
    """The heap has its least value first."""
    place = 0
    while 2 * place + 1 < len(heap):
        child = 2 * place + 1
        child += heap[min(child + 1, len(heap) - 1)] < heap[child]
        if heap[child] >= value:
            break
        heap[place], names[place] = heap[child], names[child]
        place = child
    heap[place], names[place] = value, name


@njit(cache=True, nogil=True)
def _strongest(starts: Ints, values: Floats, places: Ints, kept: Ints, sizes: Floats) -> None:
    for row in range(len(starts) - 1):
        names, heap = kept[places[row] : places[row + 1]], sizes[places[row] : places[row + 1]]
        for at in range(starts[row], starts[row + 1]):
            if len(heap) == starts[row + 1] - starts[row]:
                names[at - starts[row]] = at
            elif abs(values[at]) > heap[0]:
                _replace_least(names, heap, np.int32(at), abs(values[at]))


@njit(cache=True, nogil=True)
def _best_matches(
    starts: Ints, features: Ints, values: Floats, first: Ints, columns: Ints, weights: Floats,
    own_folds: Ints, folds: Ints, best: Ints, highest: Floats,
) -> None:  # fmt: skip
    sums = np.zeros(len(folds), np.float32)
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            value = values[at]
            for each in range(np.uint32(first[features[at]]), np.uint32(first[features[at] + 1])):
                sums[np.uint32(columns[each])] += value * weights[each]
        # Walking the same way again reads and clears only the sums that were touched.
        names, heap, floor = best[row], highest[row], np.float32(0)
        for at in range(starts[row], starts[row + 1]):
            for each in range(np.uint32(first[features[at]]), np.uint32(first[features[at] + 1])):
                column = np.uint32(columns[each])
                total, sums[column] = sums[column], 0
                if total > floor and folds[column] != own_folds[row]:
                    _replace_least(names, heap, np.int32(column), total)
                    floor = heap[0]
