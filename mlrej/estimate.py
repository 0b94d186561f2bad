"""What a model is expected to do on new items, judged from its held-out ones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mlrej.decider import Decider
from mlrej.evaluation import bounds
from mlrej.evaluation.curves import Curve, reject_curve
from mlrej.evaluation.drift import (
    Drift,
    band_for_batch,
    detect_drift,
    expected_change,
    scaled_expectation,
    shortfall,
)
from mlrej.metrics import Metric, ratio
from mlrej.reject import evidence
from mlrej.reject.cut import RATES, review_order
from mlrej.reject.outlook import unlisted_rate
from mlrej.reject.percentile import Percentile
from mlrej.reject.plans import Mode, Plan, plan
from mlrej.reject.time_model import TimeModel
from mlrej.scores import Decisions, Floats, HeldOut, Ints, LabelMatrix, Mask
from mlrej.settings import DEFAULT_MIN_QUALITY, Objective
from mlrej.suggestions import renamed, renamed_truth

_SAMPLE = 20_000
_LEAST_FOR_SHAPE, _LEAST_FOR_TENTHS = 150, 2_000


@dataclass(frozen=True)
class Estimate:
    """Decisions on items that the model never saw, beside their true labels.

    Parameters
    ----------
    decisions : Decisions
    Y : label matrix
        It may have further columns, for labels that the model does not know.
    objective, beta
        The F measure of every figure.
    """

    decisions: Decisions
    Y: LabelMatrix
    objective: Objective = "micro"
    beta: float = 1.0

    @classmethod
    def of(cls, decider: Decider, held_out: HeldOut) -> Self:
        """Cross-fit `decider` on a model's `held_out_`, and keep the representative items."""
        fair = held_out.representative
        decisions = decider.cross_fit(held_out)[fair]
        return cls(decisions, held_out.Y[fair], decider.objective, decider.beta)

    def __getitem__(self, rows: Ints | Mask) -> Self:
        return replace(self, decisions=self.decisions[rows], Y=self.Y[rows])

    def renamed(self, names: Sequence[str]) -> Self:
        """With the labels that share a name counted as one, and those without one left out."""
        decisions = renamed(self.decisions, names)
        return replace(self, decisions=decisions, Y=renamed_truth(self.Y, names))

    def like(self, reliability: Floats) -> Self:
        """Resample the items to be as reliable as these.

        What is left of a batch after its hardest items were tagged is easier than the training
        items. The resample repeats items, so it gives estimates but no confidence limits.
        """
        if not len(reliability):
            return self
        order = review_order(self.decisions.reliability)
        wanted = np.quantile(reliability, (np.arange(len(order)) + 0.5) / len(order))
        nearest = np.searchsorted(self.decisions.reliability[order], wanted)
        return self[order[nearest.clip(max=len(order) - 1)]]

    def lately(self) -> Self:
        """The last tenth of the items if it does clearly worse than the others, or else all.

        A catalogue's habits change over the years, and new records follow the latest ones.
        """
        if len(self.decisions) < _LEAST_FOR_TENTHS:
            return self
        tenths = [self[rows] for rows in np.array_split(np.arange(len(self.decisions)), 10)]
        *earlier, last = (shortfall(each.decisions, each.Y, self.beta) for each in tenths)
        return tenths[-1] if last > np.mean(earlier) + 2 * np.std(earlier, ddof=1) else self

    def curve(self, rates: ArrayLike = RATES) -> Curve:
        """Quality when each share in `rates` is rejected and all the rest is accepted."""
        return reject_curve(self.decisions, self.Y, self.objective, self.beta, rates)

    def forecast(self, batch: Decisions, rates: Floats = RATES) -> Curve:
        """As `curve`, allowing for how much easier or harder this batch looks."""
        curve = self.curve(rates)
        if self.objective == "macro" or not batch:
            return curve
        metrics: list[Metric] = ["f", "precision", "recall"]
        known, sample = self.decisions, _sample(batch)
        if (
            0 < len(known) < min(_LEAST_FOR_SHAPE, len(batch))
            and batch.scores.probabilities is not None
        ):
            moved = scaled_expectation(known, self.Y, sample, rates, self.beta, metrics)
        else:
            change = expected_change(known, sample, rates, self.beta, metrics)
            moved = np.array([curve.f, curve.precision, curve.recall]) + change
        f, precision, recall = np.where(curve.reviewed < curve.n_items, moved.clip(0, 1), 1)
        errors = ratio(1 - f, 1 - curve.f, empty=1.0)
        finished_f = (1 - (1 - curve.finished_f) * errors).clip(0, 1)
        return replace(curve, f=f, precision=precision, recall=recall, finished_f=finished_f)

    def band(
        self, batch: Decisions | None = None, rates: Floats = RATES[:-1], measure: Metric = "f"
    ) -> bounds.Band:
        """The confidence band, moved by how much easier or harder the batch looks, if given."""
        known, size = self.decisions, len(batch) if batch else None
        band = bounds.confidence_band(
            known, self.Y, self.objective, self.beta, rates, batch_size=size, measure=measure
        )
        if not batch or self.objective == "macro":
            return band
        return band_for_batch(band, known, _sample(batch), self.beta, measure)

    def promises(self, batch_size: int | None, measure: Metric = "f") -> bounds.Promises:
        """The quality that each rate gives a batch of this size, if it is like these items."""
        known, Y = self.decisions, self.Y
        return bounds.promises(
            known, Y, self.objective, self.beta, batch_size=batch_size, measure=measure
        )

    def drift(self, batch: Decisions, labels: Sequence[str] = ()) -> Drift:
        """Whether the batch differs from these items. `labels` are names for the reason."""
        return detect_drift(self.decisions, _sample(batch), labels)

    def screen(self, batch: Decisions, min_quality: float | None) -> Decisions:
        """Mark the items that may not be accepted, and rank them below all the others.

        Reliability stays the share of held-out items that rank lower. With no `min_quality`,
        nothing is asked of an item, as in the paper.
        """
        if min_quality is None:
            return batch
        if min_quality not in self._screens:
            known = self._marked(self.decisions, min_quality)
            percentile = Percentile().fit(known.reliability + known.acceptable)
            self._screens[min_quality] = percentile, bool(known.acceptable.any())
        percentile, some_pass = self._screens[min_quality]
        # If no held-out item passes, nothing shows what an accepted item would be worth.
        batch = self._marked(batch, min_quality, refuse_all=not some_pass)
        reliability = percentile(batch.reliability + batch.acceptable)
        return replace(batch, reliability=np.where(batch.reliability > 0, reliability, 0))

    def plan(
        self,
        batch: Decisions,
        mode: Mode = "tagging",
        r_max: float | None = None,
        hours: float | None = None,
        times: TimeModel | None = None,
        min_quality: float | None = DEFAULT_MIN_QUALITY,
    ) -> Plan:
        """Plan the review of a new batch.

        Parameters
        ----------
        batch : Decisions
        mode : {"tagging", "browsing", "hybrid"}
        r_max, hours : float
            How much review there is room for. Give one of them.
        times : TimeModel, optional
        min_quality : float or None
            The least expected F of an accepted item; see `screen`.

        Returns
        -------
        Plan
            The items to tag, the questions to ask, and the items that stay unlabelled.
        """
        return plan(
            self.screen(batch, min_quality),
            mode,
            r_max=r_max,
            hours=hours,
            times=times,
            objective=self.objective,
            beta=self.beta,
            unlisted=self.unlisted,
        )

    @cached_property
    def unlisted(self) -> float:
        return unlisted_rate(self.decisions, self.Y)

    @cached_property
    def needs_label(self) -> bool:
        return evidence.needs_label(self.Y)

    @cached_property
    def _screens(self) -> dict[float, tuple[Percentile, bool]]:
        return {}

    def _marked(self, batch: Decisions, min_quality: float, refuse_all: bool = False) -> Decisions:
        found = evidence.objections(batch, min_quality, self.beta, self.needs_label)
        if refuse_all:
            found[found == evidence.Objection.NONE] = evidence.Objection.LOW_QUALITY
        return replace(batch, objections=found)


def _sample(batch: Decisions) -> Decisions:
    """Enough of a large batch to judge it by."""
    if len(batch) <= _SAMPLE:
        return batch
    return batch[np.random.default_rng(0).choice(len(batch), _SAMPLE, replace=False)]
