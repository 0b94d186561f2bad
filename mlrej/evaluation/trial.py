"""One method's decisions on labelled items, and every figure that follows from them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from mlrej import metrics
from mlrej.errors import InputError
from mlrej.evaluation.curves import Sweep
from mlrej.metrics import Calibration, Counts, outcomes, ratio
from mlrej.reject.cut import review_counts, review_order
from mlrej.scores import Floats, Ints, Mask, Scores, label_matrix
from mlrej.settings import Objective

CutBy = Literal["rank", "threshold"]
TOP = 5
"""How many of each item's best labels the figures for ranking and calibration read."""


@dataclass(frozen=True, eq=False)
class Trial:
    """What a method assigned to some labelled items, and how reliable it found each.

    Parameters
    ----------
    Y, predicted : dense or sparse 0/1 arrays of shape (n_items, n_labels)
    reliability : array of shape (n_items,)
        Higher for more reliable items.
    objective, beta
        The F measure.
    cut : {"rank", "threshold"}
        Reject the least reliable floor(r_max * n) items, or those with a reliability below r_max.
    items : array of shape (n_items,), optional
        A number for each item, by which trials are paired. By default, its row.
    n_labels : int, optional
        How many labels the collection has, if `Y` has columns for others too.
    scores : Scores, optional
        With probabilities, for the figures of ranking and calibration.
    """

    Y: Any
    predicted: Any
    reliability: Floats
    objective: Objective = "micro"
    beta: float = 1.0
    cut: CutBy = "rank"
    items: Ints | None = None
    n_labels: int | None = None
    scores: Scores | None = None

    def __post_init__(self) -> None:
        n_items = self.found.tp.shape[0]
        if not n_items or np.shape(self.reliability) != (n_items,):
            raise InputError(f"Give one reliability for each of the {n_items:,} items.")

    @cached_property
    def found(self) -> Counts:
        return outcomes(self.Y, self.predicted)

    @cached_property
    def order(self) -> Ints:
        return review_order(self.reliability)

    @cached_property
    def by_item(self) -> Counts:
        """Each item's counts, the most reliable first."""
        return Counts(*(each[self.order[::-1]] for each in self.found.total(axis=1)))

    @property
    def numbers(self) -> Ints:
        return np.arange(len(self.order)) if self.items is None else np.asarray(self.items)

    def rejected(self, rates: Floats) -> Ints:
        """How many items each rate rejects."""
        by_rank = review_counts(len(self.order), rates)  # Also refuses a rate that is no share.
        if self.cut == "rank":
            return by_rank
        return np.searchsorted(np.asarray(self.reliability)[self.order], rates)

    def curves(self, rates: Floats) -> dict[str, Any]:
        """The figures that depend on the reject rate. They are NaN where nothing is accepted."""
        cuts, beta, n_items = self.rejected(rates), self.beta, len(self.order)
        kept, n_labels = n_items - cuts, self.n_labels or self.found.tp.shape[1]
        micro, macro = (Sweep(self.found, self.order, each) for each in ("micro", "macro"))
        pooled, by_label = micro.counts(), macro.counts()
        own, counts = (micro, pooled) if self.objective == "micro" else (macro, by_label)

        def mean(of_items: Any) -> Floats:
            return ratio(np.append(0, np.cumsum(of_items))[kept], kept)

        accepted = {
            "f": own.mean(counts.f(beta), counts)[cuts],
            "precision": own.mean(counts.precision(), counts)[cuts],
            "recall": own.mean(counts.recall(), counts)[cuts],
            "micro_f": micro.mean(pooled.f(beta), pooled)[cuts],
            "macro_f": macro.mean(by_label.f(beta), by_label)[cuts],
            "macro_f_all": macro.total(by_label.f(beta))[cuts] / n_labels,
            "example_f": mean(self.by_item.own_f(beta)),
            "exact_match": mean(self.by_item.errors() == 0),
            "hamming_loss": mean(self.by_item.errors()) / n_labels,
            "labels_left_out": (n_labels - macro.total(by_label.in_play())[cuts]).clip(0),
        }
        whole = {"rejected": cuts / n_items, "finished_f": own.finished_f(beta)[cuts]}
        return whole | {name: np.where(kept > 0, each, np.nan) for name, each in accepted.items()}

    def overall(self) -> dict[str, float]:
        """The figures that do not. An item's loss is 1 less its own F."""
        losses = 1 - self.found.total(axis=1).own_f(self.beta)
        figures = {
            "aurc": metrics.aurc(losses, self.reliability),
            "excess_aurc": metrics.excess_aurc(losses, self.reliability),
        }
        if self.scores is None:
            return figures
        for metric in (metrics.precision_at_k, metrics.recall_at_k):
            for k in (1, 3, TOP):
                figures[f"{metric.__name__[:-1]}{k}"] = metric(self.Y, self.scores, k)
        return figures | {"calibration_error": self.calibration().error}

    def best_labels(self) -> tuple[Mask, Floats]:
        """Whether each item's `TOP` best labels are true, and their probabilities."""
        assert self.scores is not None
        assert self.scores.probabilities is not None
        hits = self.scores.hits(label_matrix(self.Y))
        return hits[:, :TOP], self.scores.probabilities[:, :TOP]

    def calibration(self) -> Calibration:
        return metrics.calibration(*self.best_labels())
