"""A threshold rule and a reliability measure, joined: from scores to decisions."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np

from mlrej.reject import MEASURES
from mlrej.reject.cut import rejected_singly
from mlrej.reject.measures.measure import spread
from mlrej.reject.measures.oracle import Oracle
from mlrej.reject.percentile import Percentile
from mlrej.scores import Decisions, Floats, HeldOut, Ints, Mask, Scores
from mlrej.settings import Objective, Settings
from mlrej.thresholds import RULES
from mlrej.thresholds.rule import Rule

FittedRules = dict[int | None, Rule]
"""One rule on one `HeldOut`, by the fold left out. Deciders that differ only in their measure may
share one, to fit the rule once."""

_ENOUGH = 20
_PAIRS_AT_ONCE = 2_000_000
_PERCENTILE_SAMPLE = 10_000


@dataclass
class Decider:
    """Decides each item's labels and how reliable they are.

    Parameters
    ----------
    thresholds, reliability : str or object
        Names in `RULES` and `MEASURES`, with any options: "rcut:k=3"; or methods of your own.
    objective, beta
        The F measure that both aim at.
    seed : int
    """

    thresholds: Any = "expected-f"
    reliability: Any = "expected"
    objective: Objective = "micro"
    beta: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        # Made here, so that a wrong name is refused before any training.
        Settings(objective=self.objective, beta=self.beta, seed=self.seed)
        context = {"objective": self.objective, "beta": self.beta, "seed": self.seed}
        self.rule_ = RULES.create(self.thresholds, **context)
        self.measure_ = MEASURES.create(self.reliability, **context)

    @property
    def needs_truth(self) -> bool:
        """Whether `decide` must be given the true labels, as for the oracle."""
        return isinstance(self.measure_, Oracle)

    def fit(self, held_out: HeldOut, rules: FittedRules | None = None) -> Self:
        """Fit on the representative items, or on all if fewer than 20 are.

        Parameters
        ----------
        held_out : HeldOut
        rules : dict, optional
            Fitted rules to share with deciders that differ only in their measure.

        Returns
        -------
        Decider
        """
        return self._fit(held_out, None, rules)

    def decide(self, scores: Any, truth: Any = None) -> Decisions:
        """Choose each item's labels, and measure their reliability.

        Parameters
        ----------
        scores : Scores, or array of shape (n_items, n_labels)
        truth : label matrix, optional
            The true labels, which only the oracle reads.

        Returns
        -------
        Decisions
        """
        given = Scores.of(scores)
        if isinstance(self.measure_, Oracle) and truth is not None:
            chosen = self.rule_.choose(given)
            return Decisions(given, chosen, self.measure_.rank(given.select(chosen), truth))
        n_parts = min(given.labels.size // _PAIRS_AT_ONCE + 1, len(given))
        if n_parts <= 1:
            return Decisions(given, *self._decide(given))
        bounds = np.linspace(0, len(given), n_parts + 1).astype(int)
        parts = [self._decide(given[start:end]) for start, end in pairwise(bounds)]
        return Decisions(given, *map(np.concatenate, zip(*parts, strict=True)))

    def rejects(self, scores: Any, r_max: float) -> Mask:
        """Judge each item alone, by the paper's fixed threshold T.

        Parameters
        ----------
        scores : Scores, or array of shape (n_items, n_labels)
        r_max : float
            The share of held-out items that fall below T.

        Returns
        -------
        boolean array of shape (n_items,)
            True for the items to review.
        """
        return rejected_singly(self.decide(scores).reliability, r_max)

    def cross_fit(self, held_out: HeldOut, rules: FittedRules | None = None) -> Decisions:
        """Decide each fold with a fit on the others.

        Parameters
        ----------
        held_out : HeldOut
        rules : dict, optional
            Fitted rules to share with deciders that differ only in their measure.

        Returns
        -------
        Decisions
            For every held-out item. Estimate from the representative ones only.
        """
        scores = held_out.scores
        chosen, reliability = np.zeros(scores.labels.shape, bool), np.zeros(len(scores))
        for fold in np.unique(held_out.folds).tolist():
            own = held_out.folds == fold
            fitted = replace(self)._fit(held_out, fold, rules)
            if self.needs_truth:
                chosen[own] = fitted.rule_.choose(scores[own])
            else:
                decisions = fitted.decide(scores[own])
                chosen[own], reliability[own] = decisions.chosen, decisions.reliability
        if isinstance(self.measure_, Oracle):
            rows = held_out.representative
            reliability[rows] = self.measure_.rank(scores.select(chosen)[rows], held_out.Y[rows])
        return Decisions(scores, chosen, reliability)

    def _decide(self, scores: Scores) -> tuple[Mask, Floats]:
        chosen = self.rule_.choose(scores)
        raw = self.measure_.reliability(scores, chosen)
        return chosen, self.percentile_(raw) * _recognised(scores)

    def _fit(self, held_out: HeldOut, without: int | None, rules: FittedRules | None) -> Self:
        allowed = held_out.folds != (-1 if without is None else without)
        fair = allowed & held_out.representative
        rows: Ints = np.flatnonzero(fair if fair.sum() >= _ENOUGH else allowed)
        scores, Y = held_out.scores[rows], held_out.Y[rows]
        rules = {} if rules is None else rules
        if without not in rules:
            rules[without] = deepcopy(self.rule_).fit(scores, Y, held_out.folds[rows])
        self.rule_ = rules[without]
        chosen = self.rule_.choose(scores)
        known = _recognised(scores)
        self.measure_.fit(scores[known], Y[known], chosen[known])
        if not self.needs_truth:
            some = spread(len(scores), _PERCENTILE_SAMPLE)
            raw = self.measure_.reliability(scores[some], chosen[some])
            self.percentile_ = Percentile().fit(raw[known[some]], int((~known[some]).sum()))
        return self


def _recognised(scores: Scores) -> Mask:
    return np.ones(len(scores), bool) if scores.blank is None else ~scores.blank
