"""How good labels, rankings, reliabilities and probabilities are, given the true labels."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from mlrej.errors import InputError
from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Scores, label_matrix
from mlrej.settings import Objective

Metric = Literal["f", "precision", "recall"]


def weights(measure: Metric, beta: float) -> tuple[float, float]:
    """What a false positive and a false negative weigh, where a true positive weighs 1."""
    missed = {"f": beta**2 / (1 + beta**2), "precision": 0.0, "recall": 1.0}[measure]
    return 1 - missed, missed


def ratio(top: Any, bottom: Any, empty: float = 0.0) -> Floats:
    """`top / bottom`, or `empty` where `bottom` is 0."""
    out = np.full(np.broadcast(top, bottom).shape, empty, float)
    np.divide(top, bottom, out=out, where=np.not_equal(bottom, 0))
    return out


class Quality(NamedTuple):
    precision: float
    recall: float
    f: float
    labels_left_out: int
    """Labels with no true and no predicted example, which a macro average skips."""


class Counts(NamedTuple):
    """True positives, false positives and false negatives: three arrays of one shape.

    The methods work on each element, so counts by label give figures by label.
    """

    tp: Any
    fp: Any
    fn: Any

    def precision(self) -> Floats:
        return ratio(self.tp, self.tp + self.fp)

    def recall(self) -> Floats:
        return ratio(self.tp, self.tp + self.fn)

    def f(self, beta: float = 1.0) -> Floats:
        """(1 + b^2) TP / ((1 + b^2) TP + FP + b^2 FN), or 0 with nothing to count."""
        gain = (1 + beta**2) * self.tp
        return ratio(gain, gain + self.errors(beta))

    def own_f(self, beta: float = 1.0) -> Floats:
        """As `f`, but 1 with nothing to count: an item that rightly gets no label is right."""
        return np.where(self.in_play(), self.f(beta), 1.0)

    def errors(self, beta: float = 1.0) -> Floats:
        return np.asarray(self.fp + beta**2 * self.fn)

    def in_play(self) -> Mask:
        return np.asarray(self.tp + self.fp + self.fn > 0)

    def total(self, axis: int | None = None) -> Counts:
        return Counts(*(np.sum(each, axis=axis) for each in self))

    def quality(
        self, objective: Objective = "micro", beta: float = 1.0, all_labels: bool = False
    ) -> Quality:
        """Average counts by label. With nothing true and nothing predicted, all is right: 1.

        `all_labels` counts labels that never occur as 0 in a macro average, as scikit-learn does.
        """
        in_play = self.in_play() | all_labels
        left_out = int((~in_play).sum())
        if not in_play.any():
            return Quality(1.0, 1.0, 1.0, left_out)
        kept = self.total() if objective == "micro" else Counts(*(each[in_play] for each in self))
        precision, recall, f = (
            float(each.mean()) for each in (kept.precision(), kept.recall(), kept.f(beta))
        )
        return Quality(precision, recall, f, left_out)


def outcomes(Y: Any, predicted: Any) -> Counts:
    """Three label matrices. `Y` may have further columns, for labels that the model never saw."""
    truth: LabelMatrix = label_matrix(Y)
    guess: LabelMatrix = label_matrix(predicted)
    if truth.shape[0] != guess.shape[0] or truth.shape[1] < guess.shape[1]:
        raise InputError(
            f"The true labels are a table of {truth.shape}, but the predicted ones {guess.shape}."
        )
    guess.resize(truth.shape)
    return Counts(label_matrix(truth.multiply(guess)), guess > truth, truth > guess)


def label_counts(Y: Any, predicted: Any) -> Counts:
    """The counts of each label."""
    return outcomes(Y, predicted).total(axis=0)


def item_counts(Y: Any, predicted: Any) -> Counts:
    """The counts of each item."""
    return outcomes(Y, predicted).total(axis=1)


def examples(Y: LabelMatrix) -> Ints:
    """How many items have each label."""
    return np.bincount(Y.indices, minlength=Y.shape[1])


def quality(
    Y: Any,
    predicted: Any,
    objective: Objective = "micro",
    beta: float = 1.0,
    all_labels: bool = False,
) -> Quality:
    """Micro- or macro-averaged precision, recall and F-beta.

    Parameters
    ----------
    Y, predicted : dense or sparse 0/1 arrays of shape (n_items, n_labels)
    objective : {"micro", "macro"}
    beta : float
    all_labels : bool
        Count labels with no true and no predicted example as 0 in a macro average.

    Returns
    -------
    Quality
    """
    return label_counts(Y, predicted).quality(objective, beta, all_labels)


def exact_match(Y: Any, predicted: Any) -> float:
    """The share of items whose labels are all right."""
    wrong = item_counts(Y, predicted).errors()
    return float(ratio((wrong == 0).sum(), len(wrong), empty=1.0))


def example_f(Y: Any, predicted: Any, beta: float = 1.0) -> float:
    """Example-based F-beta: the mean of each item's own F.

    Parameters
    ----------
    Y, predicted : dense or sparse 0/1 arrays of shape (n_items, n_labels)
    beta : float

    Returns
    -------
    float
        An item with no true and no predicted label counts as 1.
    """
    return float(item_counts(Y, predicted).own_f(beta).mean())


def hamming_loss(Y: Any, predicted: Any) -> float:
    """The share of all pairs of an item and a label that are decided wrongly.

    Parameters
    ----------
    Y, predicted : dense or sparse 0/1 arrays of shape (n_items, n_labels)

    Returns
    -------
    float
    """
    wrong = label_counts(Y, predicted).errors()
    return float(wrong.mean() / np.shape(Y)[0])


def precision_at_k(Y: Any, scores: Any, k: int) -> float:
    """The mean number of true labels among each item's k best, over k.

    Parameters
    ----------
    Y : dense or sparse 0/1 array of shape (n_items, n_labels)
    scores : Scores, or array of shape (n_items, n_labels)
    k : int

    Returns
    -------
    float
    """
    return float(_found_at(label_matrix(Y), scores, k).mean() / k)


def recall_at_k(Y: Any, scores: Any, k: int) -> float:
    """The mean share of an item's true labels that are among its k best.

    Parameters
    ----------
    Y, scores, k
        As for `precision_at_k`.

    Returns
    -------
    float
        Items with no true label are left out.
    """
    truth = label_matrix(Y)
    true = np.diff(truth.indptr)
    return float(ratio(ratio(_found_at(truth, scores, k), true).sum(), np.count_nonzero(true), 1))


def _found_at(Y: LabelMatrix, scores: Any, k: int) -> Ints:
    given = Scores.of(scores)
    if not (isinstance(k, int | np.integer) and k >= 1):
        raise InputError(f"k must be a whole number of at least 1, not {k}.")
    if len(given) != Y.shape[0] or given.n_labels > Y.shape[1]:
        raise InputError(
            f"The true labels are a table of {Y.shape}, but the scores "
            f"{(len(given), given.n_labels)}."
        )
    return np.asarray(given.hits(Y)[:, :k].sum(axis=1))


def aurc(losses: Any, reliability: Any) -> float:
    """The area under the risk-coverage curve: the mean, for k from 1 to n, of the mean loss of the
    k most reliable items.

    Parameters
    ----------
    losses, reliability : arrays of shape (n_items,)

    Returns
    -------
    float
        Items of equal reliability count as if taken in random order.
    """
    losses, reliability = np.asarray(losses, float), np.asarray(reliability, float)
    if losses.ndim != 1 or losses.shape != reliability.shape or not len(losses):
        raise InputError("Give one loss and one reliability for each item.")
    _, tie, sizes = np.unique(-reliability, return_inverse=True, return_counts=True)
    in_order = np.repeat(np.bincount(tie, losses) / sizes, sizes)
    return float(np.mean(in_order.cumsum() / np.arange(1, len(losses) + 1)))


def excess_aurc(losses: Any, reliability: Any) -> float:
    """`aurc` less that of the oracle, which accepts the items in the order of their losses.

    Parameters
    ----------
    losses, reliability : arrays of shape (n_items,)

    Returns
    -------
    float
    """
    return aurc(losses, reliability) - aurc(losses, -np.asarray(losses, float))


class Calibration(NamedTuple):
    """For each bin that is not empty: its mean probability, its share of true labels, its size."""

    predicted: Floats
    observed: Floats
    sizes: Ints

    @property
    def error(self) -> float:
        """The expected calibration error: the mean gap between the two, weighted by size."""
        return float(np.average(np.abs(self.predicted - self.observed), weights=self.sizes))


def calibration(Y: Any, probabilities: Any, bins: int = 10) -> Calibration:
    """Compare probabilities with how often they come true, in bins of equal width.

    Parameters
    ----------
    Y, probabilities : arrays of one shape
    bins : int

    Returns
    -------
    Calibration
        The points of the calibration diagram, and their `error`.
    """
    true, p = np.asarray(Y.toarray() if sparse.issparse(Y) else Y), np.asarray(probabilities, float)
    if true.shape != p.shape or not p.size or not ((p >= 0) & (p <= 1)).all():
        raise InputError("Give one probability, from 0 to 1, for each true or false label.")
    places = np.searchsorted(np.linspace(0, 1, bins + 1)[1:-1], p.ravel())
    sizes = np.bincount(places)
    predicted, observed = (ratio(np.bincount(places, each.ravel()), sizes) for each in (p, true))
    return Calibration(predicted[sizes > 0], observed[sizes > 0], sizes[sizes > 0])
