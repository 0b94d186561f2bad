"""Judging one way of deciding, on scores that are already there. Nothing here retrains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlrej.decider import Decider, FittedRules
from mlrej.estimate import Estimate
from mlrej.evaluation.bounds import Band
from mlrej.evaluation.curves import Curve
from mlrej.evaluation.trial import Trial
from mlrej.method import probabilities
from mlrej.reject.cut import RATES
from mlrej.scores import Floats, HeldOut, Ints, LabelMatrix, Scores


class LabelScores(NamedTuple):
    """One label's histogram, over the items that have it on their shortlists."""

    edges: Floats
    true: Ints
    false: Ints
    threshold: float | None
    """None if the rule goes by rank, or never assigns the label."""
    probabilities: bool
    """Whether the axis is the probability, because the rule reads that, or the score."""
    tp: int
    fp: int
    fn: int


@dataclass(frozen=True)
class Comparison:
    """A decider's results at each reject rate. `band` holds 95% limits on each side of F."""

    decider: Decider
    estimate: Estimate
    curve: Curve
    band: Band
    trial: Trial

    @cached_property
    def exact_match(self) -> Floats:
        return np.asarray(np.nan_to_num(self.trial.curves(self.curve.rates)["exact_match"], nan=1))

    def at(self, r_max: float) -> dict[str, float]:
        """The figures at the rate nearest `r_max`."""
        curve, step = self.curve, np.abs(self.curve.rates - r_max).argmin()
        by_rate = {
            "r_max": curve.rates,
            "reviewed": curve.reviewed,
            "f": curve.f,
            "f_lower": self.band.lower,
            "f_upper": self.band.upper,
            "finished_f": curve.finished_f,
            "precision": curve.precision,
            "recall": curve.recall,
            "exact_match": self.exact_match,
            "labels_left_out": curve.labels_left_out,
        }
        overall = {"f_at_0": float(curve.f[0]), "area_30": curve.area(0.3), "area": curve.area()}
        return {name: values[step].item() for name, values in by_rate.items()} | overall

    def _repr_png_(self) -> bytes:
        return self.curve._repr_png_()

    def label_scores(self, label: int, bins: int = 40) -> LabelScores:
        rule, decisions, Y = self.decider.rule_, self.estimate.decisions, self.estimate.Y
        scores, calibrated = decisions.scores, rule.needs_probabilities
        rows, places = np.nonzero(scores.labels == label)
        values = (probabilities(scores) if calibrated else scores.values)[rows, places]
        true = Y[:, [label]].toarray().ravel()
        hits, chosen = true[rows], decisions.chosen[rows, places]
        edges = np.histogram_bin_edges(values.astype(float), bins, (0, 1) if calibrated else None)
        threshold = rule.label_threshold(label)
        tp = int((hits & chosen).sum())
        return LabelScores(
            edges,
            np.histogram(values[hits], edges)[0],
            np.histogram(values[~hits], edges)[0],
            None if threshold == np.inf else threshold,
            calibrated,
            *(tp, int(chosen.sum()) - tp, int(true.sum()) - tp),
        )


def compare(
    decider: Decider,
    held_out: HeldOut,
    test: tuple[Scores, LabelMatrix] | None = None,
    rates: ArrayLike = RATES,
    rules: FittedRules | None = None,
    names: Sequence[str] = (),
) -> Comparison:
    """Fit `decider` on the held-out items. Measure it on `test`, or else cross-fit an estimate.

    `names` are today's names for the labels, if some have been merged or retired.
    """
    decider.fit(held_out, rules)
    if test is None:
        fair = held_out.representative
        decisions, Y = decider.cross_fit(held_out, rules)[fair], held_out.Y[fair]
    else:
        decisions, Y = decider.decide(*test), test[1]
    estimate = Estimate(decisions, Y, decider.objective, decider.beta).renamed(names)
    decisions, curve = estimate.decisions, estimate.curve(rates)
    trial = Trial(
        estimate.Y,
        decisions.predicted,
        decisions.reliability,
        decider.objective,
        decider.beta,
        scores=decisions.scores,
    )
    return Comparison(decider, estimate, curve, estimate.band(None, curve.rates), trial)
