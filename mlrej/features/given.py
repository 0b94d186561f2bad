"""Numeric features that came with the items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from mlrej.collection import FeatureRow, Item
from mlrej.errors import InputError
from mlrej.features import Views
from mlrej.progress import Progress, silent
from mlrej.scores import LabelMatrix
from mlrej.storable import Storable

_SPARSE_SHARE = 0.1
_SPARSE_WIDTH = 500
_NOTHING = FeatureRow(np.empty(0, np.float32), np.empty(0, np.int32))


@dataclass
class GivenFeatures(Storable):
    """One view, without the columns that no training item uses.

    The values decide whether the view is sparse, so a table gives the same model however it is
    stored. A missing value (NaN) becomes its column's mean, or zero in a sparse view.
    """

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix, progress: Progress = silent
    ) -> Views:
        rows = [item.features or _NOTHING for item in items]
        self.width_ = next((len(row.values) for row in rows if row.indices is None), None)
        X = self._matrix(items)
        return self.fit_matrix(X).views(X)

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> Views:
        return self.views(self._matrix(items))

    def fit_matrix(self, X: Any) -> Self:
        X = sparse.csr_array(X, dtype=np.float32)
        known = np.isfinite(X.data)
        used = known & (X.data != 0)
        self.columns_, which = np.unique(X.indices[used], return_inverse=True)
        width = len(self.columns_)
        self.sparse_ = bool(
            width >= _SPARSE_WIDTH and used.sum() < _SPARSE_SHARE * X.shape[0] * width
        )
        missing = np.bincount(self._positions(X.indices[~known]) + 1, minlength=width + 1)[1:]
        self.means_ = np.bincount(which, X.data[used], width) / (X.shape[0] - missing)
        return self

    def views(self, X: Any) -> Views:
        X = sparse.csr_array(X, dtype=np.float32)
        columns = self._positions(X.indices)
        kept = columns >= 0
        columns, values = columns[kept], X.data[kept]
        missing = ~np.isfinite(values)
        values[missing] = 0 if self.sparse_ else self.means_[columns[missing]]
        starts = np.concatenate([[0], kept.cumsum()])[X.indptr].astype(np.int32)
        view = sparse.csr_array((values, columns, starts), (X.shape[0], max(1, len(self.columns_))))
        view.sum_duplicates()
        view.eliminate_zeros()
        return [view if self.sparse_ else view.toarray()]

    def _positions(self, indices: Any) -> Any:
        """Where each feature index is among the kept columns, or -1."""
        at = self.columns_.searchsorted(indices)
        return np.where(np.append(self.columns_, -1)[at] == indices, at, -1).astype(np.int32)

    def _matrix(self, items: Sequence[Item]) -> sparse.csr_array:
        rows = [item.features or _NOTHING for item in items]
        for item, row in zip(items, rows, strict=True):
            if row.indices is None and self.width_ not in (None, len(row.values)):
                raise InputError(
                    f"Item {item.id} has {len(row.values)} features, "
                    f"but the training items have {self.width_}."
                )
        indices = np.concatenate(
            [np.arange(len(row.values)) if row.indices is None else row.indices for row in rows]
        )
        values = np.concatenate([row.values for row in rows])
        starts = np.cumsum([0, *(len(row.values) for row in rows)])
        shape = (len(rows), int(indices.max(initial=0)) + 1)
        return sparse.csr_array((values, indices, starts), shape)
