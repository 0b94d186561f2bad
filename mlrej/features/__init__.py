"""Items to matrices."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from mlrej.collection import Item
    from mlrej.scores import LabelMatrix, Views
    from mlrej.utils.progress import Progress


class Featuriser(Protocol):
    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix | None, progress: Progress = ...
    ) -> Views: ...

    def transform(self, items: Sequence[Item], progress: Progress = ...) -> Views: ...
