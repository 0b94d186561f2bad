"""The chosen fields, joined with an item's other views."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from scipy import sparse, special

from mlrej.collection import Item
from mlrej.features.fields.field import Field
from mlrej.features.fields.roles import value
from mlrej.scores import Mask, Views

_DENSE_COLUMNS = 24
CHANCE = 0.05


@dataclass
class RecordFields:
    """Fields become further columns of a text's row, and a further view of a picture."""

    fields: list[Field]
    left_out: dict[str, str]

    def fit(self, items: Sequence[Item], views: Views) -> Self:
        self.axes_ = None
        if self.fields and not sparse.issparse(views[0]):
            from sklearn.utils.extmath import randomized_svd

            F = self._matrix(items)
            axes = randomized_svd(F, min(_DENSE_COLUMNS, *F.shape), random_state=0)[2]
            self.axes_ = np.ascontiguousarray(axes.T, np.float32)
        return self

    def join(self, items: Sequence[Item], views: Views) -> Views:
        if not self.fields:
            return views
        if self.axes_ is not None:
            return [*views, self._matrix(items) @ self.axes_]
        length = np.sqrt(1 + sum(each.weight**2 * each.filled_ for each in self.fields))
        X = sparse.hstack([views[0], self._matrix(items)], "csr", np.float32)
        X.data /= np.float32(length)
        return [X, *views[1:]]

    def columns(self, first: int) -> list[tuple[int, int]]:
        """Where each field of whole values lies in a row whose text has `first` columns."""
        widths = (len(each.weighting_.terms_) for each in self.fields)
        spans = zip(self.fields, pairwise(accumulate(widths, initial=first)), strict=True)
        return [span for field, span in spans if field.role != "words"]

    def lacking(self, items: Sequence[Item]) -> dict[str, Mask]:
        """The fields that these items have far less often than in training, and who lacks them."""
        found = {}
        for field in self.fields:
            empty = np.array([not value(item, field.name).strip() for item in items], bool)
            filled = int((~empty).sum())
            is_rare = filled < len(items) * field.filled_ / 2
            if is_rare and special.bdtr(filled, len(items), field.filled_) < CHANCE:
                found[field.name] = empty
        return found

    def _matrix(self, items: Sequence[Item]) -> sparse.csr_array:
        parts = [each.transform(items) * np.float32(each.weight) for each in self.fields]
        return sparse.hstack(parts, "csr")
