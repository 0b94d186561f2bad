"""Learning from yes-or-no answers, which say nothing about an item's other labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from mlrej.calibration.platt import log_odds, sigmoid
from mlrej.collection import Answered, Item
from mlrej.scorers.corrections import Likeness, logistic, ridge, root_change
from mlrej.scorers.shortlists import reordered
from mlrej.scores import NEVER, Floats, LabelMatrix, Scores, Views, encode_labels

MOST_ITEMS = 4000
_MOST_FOR_A_LABEL = 600
_CHUNK = 512
_PRIOR = np.array([[1.5, 3], [2, 3]])
"""The means and standard deviations of the two weights."""


@dataclass
class Lessons:
    """Moves a label's probability as it was found to be wrong on similar items.

    A ridge regression for each label learns the model's errors on the items that were asked about.
    How far to follow it is judged on answers that it did not see, so it does no harm where the
    errors have no pattern.

    Parameters
    ----------
    picked : bool
        Whether people picked the items because they were wrong. Those say nothing of how often a
        label is right, so they move only the items that are much like them.
    """

    picked: bool = False

    def fit(
        self, views: Views, scores: Scores, yes: LabelMatrix, no: LabelMatrix, typical: Views
    ) -> Self:
        """`scores` are from a model that never saw these items. Later rows are the newer ones."""
        assert scores.probabilities is not None
        self.likeness_ = Likeness().fit(views, typical)
        K = self._kernel(views)
        listed = scores.select(np.ones(scores.labels.shape, bool))
        rows, places = np.nonzero(scores.hits(yes + no))
        labels, p = scores.labels[rows, places], scores.probabilities[rows, places]
        truth, n_listed = scores.hits(yes)[rows, places], len(rows)
        # A yes to a label off the shortlist is an error too. It was not drawn as the rest were.
        missed = (yes > listed).tocoo()
        rows, labels = np.append(rows, missed.row), np.append(labels, missed.col)
        errors = np.append(truth - p, np.ones(missed.nnz))
        weights, change = np.zeros((2, len(rows)), np.float32)
        for label in np.unique(labels):
            own = np.flatnonzero(labels == label)
            own = own[np.argsort(rows[own])[-_MOST_FOR_A_LABEL:]]
            found = ridge(K[np.ix_(rows[own], rows[own])], errors[own, None])
            weights[own], change[own] = (each[:, 0] for each in found)
        self.weights_ = sparse.csr_array((weights, (labels, rows)), (scores.n_labels, len(K)))
        signals = _signals(p, change[:n_listed])
        self.trust_ = _PRIOR[0] if self.picked else logistic(signals, truth, _PRIOR, log_odds(p))
        return self

    def revise(self, scores: Scores, views: Views) -> Scores:
        assert scores.probabilities is not None
        change = np.zeros(scores.labels.shape, np.float32)
        for start in range(0, len(scores), _CHUNK):
            rows = slice(start, start + _CHUNK)
            labels, places = np.unique(scores.labels[rows], return_inverse=True)
            table = self.weights_[labels] @ self._kernel([X[rows] for X in views]).T
            change[rows] = np.take_along_axis(table.T, places.reshape(change[rows].shape), axis=1)
        p = scores.probabilities
        moved = (log_odds(p) + _signals(p, change) @ self.trust_).astype(np.float32)
        possible = (scores.values > NEVER) & (p > 0)
        values, p = np.where(possible, moved, scores.values), np.where(possible, sigmoid(moved), p)
        return reordered(replace(scores, values=values, probabilities=p))

    def _kernel(self, views: Views) -> Floats:
        return self.likeness_.near_kernel(views) if self.picked else self.likeness_.kernel(views)


def answer_matrices(
    answers: Sequence[Answered], labels: Sequence[str]
) -> tuple[list[Item], LabelMatrix, LabelMatrix]:
    """The newest items with an answer about one of these labels, their yeses and their noes."""
    known = set(labels)
    kept = [(item, said) for item, said in answers if not known.isdisjoint(said)][-MOST_ITEMS:]
    yes, no = (
        [
            [name for name, each in said.items() if each == wanted and name in known]
            for _, said in kept
        ]
        for wanted in (True, False)
    )
    return [item for item, _ in kept], encode_labels(yes, labels), encode_labels(no, labels)


def _signals(p: Floats, change: Floats) -> Floats:
    return np.stack([change, root_change(p, change)], axis=-1)
