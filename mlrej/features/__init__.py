"""Items to matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    from mlrej.collection import Item
    from mlrej.progress import Progress
    from mlrej.scores import LabelMatrix

Views: TypeAlias = list[Any]
"""Float32 matrices, dense or CSR, with one row for each item.

The first view decides which items are alike, and a row of zeros in it marks a blank item.
"""


class Featuriser(Protocol):
    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix, progress: Progress = ...
    ) -> Views: ...

    def transform(self, items: Sequence[Item], progress: Progress = ...) -> Views: ...
