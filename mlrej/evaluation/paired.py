"""Intervals for F, and for the difference between two methods on the same items."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mlrej.errors import InputError
from mlrej.evaluation.curves import Sweep
from mlrej.evaluation.trial import Trial
from mlrej.metrics import ratio, weights
from mlrej.reject.cut import RATES
from mlrej.scores import Floats, Ints

_RESAMPLES = 400
_CELLS_AT_ONCE = 4_000_000


class Interval(NamedTuple):
    """At each rate, the mean over the runs and its two-sided limits."""

    rates: Floats
    estimate: Floats
    lower: Floats
    upper: Floats


class Resampled(NamedTuple):
    """One method's F at each rate: in each run, and as a mean of runs in each resample of items."""

    rates: Floats
    by_run: Floats
    by_resample: Floats
    items: list[Ints]

    @classmethod
    def of(cls, runs: Sequence[Trial], rates: ArrayLike) -> Resampled:
        """Methods with the same items get the same resamples, which is what pairs them.

        An item is drawn once for all runs, so testing on it again does not count as new evidence.
        """
        rates = np.atleast_1d(np.asarray(rates, float))
        # The usual rates cost little more than one, and then serve a moving slider too.
        whole = cls._at(tuple(runs), tuple(np.union1d(rates, RATES)))
        at = whole.rates.searchsorted(rates)
        return cls(rates, whole.by_run[:, at], whole.by_resample[:, at], whole.items)

    @classmethod
    @lru_cache(maxsize=32)
    def _at(cls, runs: tuple[Trial, ...], wanted: tuple[float, ...]) -> Resampled:
        rates = np.array(wanted)
        every = np.unique(np.concatenate([run.numbers for run in runs]))
        places = [every.searchsorted(run.numbers[run.order[::-1]]) for run in runs]
        lots, step, parts = np.random.default_rng(0), _CELLS_AT_ONCE // len(every) + 1, []
        for start in range(0, _RESAMPLES, step):
            copies = lots.poisson(size=(min(step, _RESAMPLES - start), len(every)))
            found = [_f(run, copies[:, at], rates) for run, at in zip(runs, places, strict=True)]
            parts.append(np.mean(found, axis=0))
        by_run = [_f(run, np.ones((1, len(run.order)), int), rates)[0] for run in runs]
        items = [np.sort(run.numbers) for run in runs]
        return cls(rates, np.array(by_run), np.concatenate(parts), items)

    def minus(self, other: Resampled) -> Resampled:
        same = len(self.items) == len(other.items)
        if not (same and all(map(np.array_equal, self.items, other.items))):
            raise InputError("Methods can be paired only if they were judged on the same items.")
        return self._replace(
            by_run=self.by_run - other.by_run, by_resample=self.by_resample - other.by_resample
        )

    def interval(self, confidence: float = 0.95) -> Interval:
        """The variances of the items and of the runs add up, as in Welch's test."""
        from scipy.special import stdtrit

        if not 0 < confidence < 1:
            raise InputError("The confidence must be between 0 and 1, such as 0.95.")
        variance = self.by_resample.var(axis=0, ddof=1)
        freedom: Floats = np.full(len(variance), _RESAMPLES - 1.0)
        if (n_runs := len(self.by_run)) > 1:
            of_runs = self.by_run.var(axis=0, ddof=1) / n_runs
            doubt = variance**2 / freedom + of_runs**2 / (n_runs - 1)
            variance = variance + of_runs
            freedom = ratio(variance**2, doubt, empty=1.0)
        margin = stdtrit(freedom, (1 + confidence) / 2) * np.sqrt(variance)
        mean = self.by_run.mean(axis=0)
        return Interval(self.rates, mean, mean - margin, mean + margin)


def paired_difference(
    first: Trial | Sequence[Trial],
    second: Trial | Sequence[Trial],
    rates: ArrayLike = RATES[:-1],
    confidence: float = 0.95,
) -> Interval:
    """The first method's F on its accepted items less the second's, with a bootstrap interval.

    Parameters
    ----------
    first, second : Trial, or a list with one for each run
        Run by run, they must have the same items.
    rates : array
        The shares rejected. Each resample is cut anew.
    confidence : float
        Of the interval at one rate.

    Returns
    -------
    Interval
    """
    ours, theirs = (
        Resampled.of([each] if isinstance(each, Trial) else each, rates) for each in (first, second)
    )
    return ours.minus(theirs).interval(confidence)


def _f(run: Trial, copies: Ints, rates: Floats) -> Floats:
    """(resamples, rates), given how many copies each resample has of the items in rank order."""
    n_items = copies.shape[1]
    kept = np.tile(n_items - run.rejected(rates), (len(copies), 1))
    if run.cut == "rank":
        drawn = copies.cumsum(axis=1)
        wanted = kept / n_items * drawn[:, -1:] - 1e-6
        ends = [row.searchsorted(each) + 1 for row, each in zip(drawn, wanted, strict=True)]
        kept = np.where((kept > 0) & (kept < n_items), ends, kept)
    if run.objective == "macro":
        sweep = Sweep(run.found, run.order, "macro")
        f = np.array([sweep.f(run.beta, row)[::-1] for row in copies])
        return np.take_along_axis(f, kept, axis=1)
    tp, fp, fn = run.by_item
    fp_weight, fn_weight = weights("f", run.beta)
    good, bad = (
        np.take_along_axis(np.pad((copies * each).cumsum(axis=1), ((0, 0), (1, 0))), kept, axis=1)
        for each in (tp, fp_weight * fp + fn_weight * fn)
    )
    return ratio(good, good + bad, empty=1.0)
