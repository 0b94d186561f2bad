"""How a new batch differs from the training items, judged from decisions alone.

Held-out items were scored by models that saw a fifth less, so even a random split differs a
little. A difference counts only if it is too large for that and for chance together.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlrej.evaluation.bounds import Band
from mlrej.evaluation.shares import Sums, good_and_bad
from mlrej.metrics import Metric, quality
from mlrej.reject.cut import review_counts, review_order
from mlrej.reject.measures.measure import expected_counts
from mlrej.scores import Decisions, Floats, LabelMatrix

_DOUBT_TOLERANCE = 0.03
"""In the share of items below any one reliability."""
_UNFAMILIAR_NOISE, _UNFAMILIAR_TOLERANCE = 0.005, 0.03
_PRIOR_ERRORS = 5
"""So many errors are taken to have come just as often as expected."""
_MIX_TOLERANCE = 0.25
"""In Cohen's w, for which 0.1 is a small difference and 0.3 a medium one."""


class Drift(NamedTuple):
    differs: bool
    reason: str = ""
    strangers: float = 0.0
    """The share of unfamiliar items above the usual one, where that is more than chance."""


def detect_drift(held_out: Decisions, batch: Decisions, labels: Sequence[str] = ()) -> Drift:
    """Compare representative held-out decisions with those on a whole batch.

    A change in how people label the same kind of item leaves no trace in the decisions; only an
    audit finds that.

    Parameters
    ----------
    held_out, batch : Decisions
    labels : list of str, optional
        The model's label names, for the reason.

    Returns
    -------
    Drift
        Whether the batch differs, and why.
    """
    if not len(held_out) or not len(batch):
        return Drift(False)
    strangers = _strangers(held_out, batch)
    if strangers > _UNFAMILIAR_TOLERANCE:
        assert batch.scores.unfamiliar is not None
        share = batch.scores.unfamiliar.mean()
        doubt = f"{share:.0%} of the new items are unlike anything that the model learned from."
    else:
        doubt = _less_sure(held_out, batch)
    reasons = [doubt, _other_subjects(held_out, batch, labels)]
    return Drift(any(reasons), " ".join(filter(None, reasons)), strangers)


def band_for_batch(
    band: Band, held_out: Decisions, batch: Decisions, beta: float = 1.0, measure: Metric = "f"
) -> Band:
    """Move a held-out band by how much easier or harder the probabilities say the batch is.

    Copies of training items make a batch easier, and new subjects make it harder. Probabilities
    are less trustworthy on such items, so where the move is more than the band's own margin, the
    band stretches to hold anything from no move to twice the move.

    Parameters
    ----------
    band : Band
        From `confidence_band`, for a micro average.
    held_out, batch : Decisions
    beta, measure
        Those of the band.

    Returns
    -------
    Band
    """
    [move] = expected_change(held_out, batch, band.rates, beta, [measure])
    lower = band.lower + 2 * np.minimum(move + band.estimate - band.lower, 0)
    upper = band.upper + 2 * np.maximum(move + band.estimate - band.upper, 0)
    return Band(band.rates, *np.clip([band.estimate + move, lower, upper], 0, 1))


def expected_change(
    held_out: Decisions, batch: Decisions, rates: Floats, beta: float, metrics: Sequence[Metric]
) -> Floats:
    """How much higher a micro average the probabilities expect of the batch: metrics by rates."""
    if held_out.scores.probabilities is None or batch.scores.probabilities is None:
        return np.zeros((len(metrics), len(rates)))
    before, now = (_expected(each, rates, metrics, beta) for each in (held_out, batch))
    return np.nan_to_num(now - before)


def scaled_expectation(
    held_out: Decisions,
    Y: LabelMatrix,
    batch: Decisions,
    rates: Floats,
    beta: float,
    metrics: Sequence[Metric],
) -> Floats:
    """What the probabilities expect of the batch, with their errors scaled to the held-out ones.

    A handful of held-out items cannot show a curve's shape, but can show its level.
    """
    measured = quality(Y, held_out.predicted, beta=beta)
    errors = 1 - np.array([[getattr(measured, metric)] for metric in metrics])
    expected = 1 - _expected(held_out, np.zeros(1), metrics, beta)
    prior = _PRIOR_ERRORS / max(Y.nnz, 1)
    scale = (errors + prior) / (expected + prior)
    return np.asarray(1 - np.nan_to_num((1 - _expected(batch, rates, metrics, beta)) * scale))


def shortfall(decisions: Decisions, Y: LabelMatrix, beta: float) -> float:
    """How far the true micro-F is below what the probabilities expect, if there are any."""
    if decisions.scores.probabilities is None:
        return 0.0
    [[expected]] = _expected(decisions, np.zeros(1), ["f"], beta)
    return float(expected - quality(Y, decisions.predicted, beta=beta).f)


def _expected(
    decisions: Decisions, rates: Floats, metrics: Sequence[Metric], beta: float
) -> Floats:
    """The micro average that the probabilities expect of the accepted items, if there are any."""
    assert decisions.scores.probabilities is not None
    counts = expected_counts(decisions.scores.probabilities, decisions.chosen).total(axis=1)
    if decisions.scores.unlisted is not None:
        counts = counts._replace(fn=counts.fn + decisions.scores.unlisted)
    order = review_order(decisions.reliability)[::-1]
    kept = len(order) - review_counts(len(order), rates)
    parts = (good_and_bad(counts, metric, beta) for metric in metrics)
    shares = [Sums.running(good[order], bad[order]).at(kept).share for good, bad in parts]
    return np.where(kept > 0, shares, np.nan)


def _strangers(held_out: Decisions, batch: Decisions) -> float:
    """A one-sided test of two shares: of the items that are unlike the training items."""
    if held_out.scores.unfamiliar is None or batch.scores.unfamiliar is None:
        return 0.0
    before, now = held_out.scores.unfamiliar.mean(), batch.scores.unfamiliar.mean()
    pooled = np.average([before, now], weights=[len(held_out), len(batch)])
    chance = 3 * math.sqrt(pooled * (1 - pooled) * (1 / len(held_out) + 1 / len(batch)))
    return float(now - before) if now - before > _UNFAMILIAR_NOISE + chance else 0.0


def _less_sure(held_out: Decisions, batch: Decisions) -> str:
    """A one-sided Kolmogorov-Smirnov test on reliability. A surer batch breaks no promise."""
    # The easier half is left out: the order of items that are all but certain means little.
    cuts = np.quantile(held_out.reliability, np.linspace(0, 0.5, 21))
    before, now = (
        np.searchsorted(np.sort(each.reliability), cuts, side="right") / len(each)
        for each in (held_out, batch)
    )
    worst = (now - before).argmax()
    chance = math.sqrt(-math.log(0.01) / 2 * (1 / len(held_out) + 1 / len(batch)))
    if now[worst] - before[worst] <= _DOUBT_TOLERANCE + chance:
        return ""
    return (
        f"The model is less sure of the new items: {now[worst]:.0%} of them are as doubtful as "
        f"the hardest {max(before[worst], 0.01):.0%} of the training items."
    )


def _other_subjects(held_out: Decisions, batch: Decisions, labels: Sequence[str]) -> str:
    """A chi-squared test, against a tolerance, on each item's best label."""
    sizes = np.array([[len(held_out)], [len(batch)]])
    counts = np.stack(
        [
            np.bincount(each.scores.labels[:, 0], minlength=each.scores.n_labels)
            for each in (held_out, batch)
        ]
    )
    common = np.flatnonzero(counts.sum(axis=0) * sizes.min() >= 5 * sizes.sum())
    if not len(common):
        return ""
    cells = np.hstack([counts[:, common], sizes - counts[:, common].sum(axis=1, keepdims=True)])
    before, now = cells / sizes
    noise = (1 / sizes).sum()
    parts = (now - before) ** 2 / (np.maximum(cells.sum(axis=0), 5) / sizes.sum()) / noise
    allowed = _MIX_TOLERANCE**2 / noise
    if parts.sum() <= len(common) + allowed + 3 * math.sqrt(2 * len(common) + 4 * allowed):
        return ""
    most = parts[:-1].argmax()
    name = f"'{labels[common[most]]}'" if len(labels) else "one label"
    return (
        f"The new items are on a different mix of subjects: {name} is the first suggestion for "
        f"{now[most]:.1%} of them, against {before[most]:.1%} of the training items."
    )
