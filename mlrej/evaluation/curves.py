"""Quality against the reject rate, for every cut at once, from one sort."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mlrej.metrics import Counts, outcomes, ratio
from mlrej.reject.cut import RATES, review_counts, review_order
from mlrej.scores import Decisions, Floats, Ints
from mlrej.settings import Objective

if TYPE_CHECKING:
    import pandas as pd

    from mlrej.figures import Figure

_SHUFFLES = 8


@dataclass(frozen=True)
class Curve:
    """One figure for each reject rate. Where no item is accepted, nothing is wrong and F is 1."""

    rates: Floats
    reviewed: Ints
    """How many of the `n_items` go to review."""
    f: Floats
    precision: Floats
    recall: Floats
    finished_f: Floats
    """F of the whole collection, with the rejected items tagged perfectly."""
    random_f: Floats
    random_finished_f: Floats
    """The same two, had the items for review been drawn by lot."""
    labels_left_out: Ints
    """Labels with no true and no predicted example among the accepted items."""
    n_items: int

    def area(self, up_to: float = 1.0) -> float:
        """The area under `f` from the first rate to `up_to`, over the width: the mean F."""
        return area(self.rates, self.f, up_to)

    def review_needed(self, target_f: float) -> float | None:
        """The lowest rate at which the accepted items reach `target_f`, if any does."""
        reached = (self.f >= target_f) & (self.reviewed < self.n_items)
        return float(self.rates[reached].min()) if reached.any() else None

    def frame(self) -> pd.DataFrame:
        """A row for each rate."""
        import pandas as pd

        return pd.DataFrame(vars(self)).rename(columns={"rates": "r_max"})

    def figure(self) -> Figure:
        """F against the share rejected, as a Matplotlib figure with a `save` method."""
        from mlrej.figures import Line, draw

        some = self.reviewed < self.n_items
        lines = {
            "Accepted items": Line(self.rates[some], self.f[some]),
            "After review": Line(self.rates, self.finished_f),
            "Accepted at random": Line(self.rates[some], self.random_f[some]),
        }
        return draw({"": lines}, "Share rejected", "F")

    def _repr_png_(self) -> bytes:
        return self.figure()._repr_png_()


def area(rates: Floats, f: Floats, up_to: float = 1.0) -> float:
    """The mean height of a curve with rising `rates`, by the trapezoid rule."""
    x, y = rates[rates <= up_to], f[rates <= up_to]
    return float(np.trapezoid(y, x) / np.ptp(x)) if len(x) > 1 else float(f[0])


class Sweep:
    """The counts as items are accepted one by one, the most reliable first.

    Every true or predicted label of an item is an event that moves one label's counts. Summing
    the change that each event makes to its label's figure gives a macro average at every cut,
    in time and memory that follow the number of events. Results are indexed by the number of
    items rejected, from 0 to n.
    """

    def __init__(self, found: Counts, order: Ints, objective: Objective) -> None:
        self.n_items, self.n_labels = found.tp.shape
        place = np.empty(self.n_items, np.int64)
        place[order[::-1]] = np.arange(self.n_items)
        parts = [matrix.tocoo() for matrix in found]
        kinds = np.repeat([0, 1, 2], [part.nnz for part in parts])
        places = place[np.concatenate([part.row for part in parts])]
        groups = np.concatenate([part.col for part in parts]).astype(np.int64)
        if objective == "micro":
            groups[:] = 0
        by_group = np.argsort(groups * self.n_items + places)
        self.places, kinds, groups = places[by_group], kinds[by_group], groups[by_group]
        self.steps = np.stack([kinds == kind for kind in range(3)])
        self.first = np.flatnonzero(np.diff(groups, prepend=-1))
        self.sizes = np.diff(self.first, append=len(groups))

    def counts(self, weights: Any = None) -> Counts:
        """Each event's group's counts once it has happened. `weights` are by place."""
        steps = self.steps if weights is None else self.steps * weights[self.places]
        running = np.cumsum(steps, axis=1)
        before = running[:, self.first] - steps[:, self.first]
        return Counts(*(running - np.repeat(before, self.sizes, axis=1)))

    def total(self, after: Any, initial: Any = 0.0) -> Floats:
        """Sum over the groups a figure that is `initial` at first and `after` each event."""
        start = np.broadcast_to(initial, self.first.shape)
        before = np.roll(after, 1).astype(float)
        before[self.first] = start
        change = np.bincount(self.places, after - before, self.n_items)
        return np.asarray(start.sum() + np.concatenate([[0], np.cumsum(change)])[::-1])

    def mean(self, figure: Floats, counts: Counts) -> Floats:
        return _share(self.total(figure), self.total(counts.in_play()))

    def f(self, beta: float, weights: Any = None) -> Floats:
        counts = self.counts(weights)
        return self.mean(counts.f(beta), counts)

    def finished_f(self, beta: float) -> Floats:
        tp, fp, fn = self.counts()
        true = (tp + fn)[self.first + self.sizes - 1]
        finished = Counts(np.repeat(true, self.sizes) - fn, fp, fn)
        return _share(
            self.total(finished.f(beta), true > 0), self.total(finished.in_play(), true > 0)
        )


def _share(total: Floats, count: Floats) -> Floats:
    # Rounding clears what the running sums gather, so that a perfect F is exactly 1.
    return np.round(ratio(total, count, empty=1.0), 12).clip(0, 1)


def reject_curve(
    decisions: Decisions,
    Y: Any,
    objective: Objective = "micro",
    beta: float = 1.0,
    rates: ArrayLike = RATES,
) -> Curve:
    """Metric `decisions` against the true labels `Y` at each reject rate."""
    rates = np.asarray(rates, float)
    found = outcomes(Y, decisions.predicted)
    order = review_order(decisions.reliability)
    cuts = review_counts(len(order), rates)
    sweep = Sweep(found, order, objective)
    counts = sweep.counts()
    by_label = sweep if objective == "macro" else Sweep(found, order, "macro")
    in_play = by_label.total(by_label.counts().in_play())[cuts]
    random_f, random_finished_f = _by_lot(found, cuts, objective, beta)
    return Curve(
        rates=rates,
        reviewed=cuts,
        f=sweep.mean(counts.f(beta), counts)[cuts],
        precision=sweep.mean(counts.precision(), counts)[cuts],
        recall=sweep.mean(counts.recall(), counts)[cuts],
        finished_f=sweep.finished_f(beta)[cuts],
        random_f=random_f,
        random_finished_f=random_finished_f,
        labels_left_out=sweep.n_labels - in_play.astype(int),
        n_items=len(order),
    )


def _by_lot(found: Counts, cuts: Ints, objective: Objective, beta: float) -> tuple[Floats, Floats]:
    n_items = found.tp.shape[0]
    if objective == "macro":
        # Rare labels make the F of the expected counts a poor guide, so draw lots for real.
        lots = np.random.default_rng(0)
        sweeps = (Sweep(found, lots.permutation(n_items), objective) for _ in range(_SHUFFLES))
        f, finished = np.mean([(s.f(beta)[cuts], s.finished_f(beta)[cuts]) for s in sweeps], axis=0)
        return f, finished
    tp, fp, fn = found.total()
    kept = 1 - cuts / max(n_items, 1)
    accepted = Counts(tp * kept, fp * kept, fn * kept)
    whole = Counts(tp + fn - accepted.fn, accepted.fp, accepted.fn)
    f, finished = (_share(each.f(beta), 1.0 * each.in_play()) for each in (accepted, whole))
    return f, finished
