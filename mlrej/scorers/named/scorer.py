"""The scorer for a few hundred examples at most: names first, corrected by what examples show."""

from dataclasses import InitVar, dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from mlrej.scorers.corrections import Likeness, logistic, ridge, root_change
from mlrej.scorers.kernel.dense import groups_of, in_item_order
from mlrej.scorers.named.names import NameFit
from mlrej.scorers.shortlists import best_columns, reordered, stacked
from mlrej.scores import NEVER, Floats, Ints, LabelMatrix, Mask, Scores, Views
from mlrej.utils.progress import Progress, silent

_ONE = np.ones(1)
# Means and standard deviations, chosen on the training parts of five collections.
_NAMES_PRIOR = np.array([[1, 0, 0, 0], [0.4, 1, 0.3, 1]])
_BLEND_PRIOR = np.array([[1.2, 8, -1, -0.4, 10, -1, 0], [0.25, 11, 5, 0.8, 3.5, 1.2, 0.4]])


@dataclass
class NamedScorer:
    """Its scores are log odds, and need no further calibration.

    The tags first show how far names can be trusted in this collection. Ridge regressions then
    learn each label from its examples, and from what its name got wrong. All labels share the few
    weights that blend these, so twenty tags are enough to outweigh names that mislead.

    Parameters
    ----------
    names : NameFit
        Fitted on the collection.
    listed : boolean array
        The labels that a vocabulary lists. Any other is known only once an item has it.
    collection : views
        A sample of the collection.
    """

    names: NameFit
    listed: Mask
    collection: InitVar[Views]
    keep: int = 32

    def __post_init__(self, collection: Views) -> None:
        self._collection = collection

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        groups, parts = groups_of(folds), []
        for number, rows in enumerate(groups):
            progress("Training", number / len(groups))
            others = np.delete(np.arange(len(folds)), rows)
            self.fit([X[others] for X in views], Y[others])
            parts.append(self.scores([X[rows] for X in views]))
        self.fit(views, Y)
        return in_item_order(parts, groups)

    def fit(self, views: Views, Y: LabelMatrix) -> Self:
        """Any number of items will do, none included."""
        truth, signals = Y.toarray(), self._name_signals(views)
        uses = truth.sum(axis=0)
        self.known_ = self.listed | (uses > 0)
        # Good and Turing: new labels will be as common as those that were new once only.
        self.novelty_ = float((uses[~self.listed] == 1).sum() / max(len(truth), 1))
        self.name_weights_ = logistic(signals[:, self.known_], truth[:, self.known_], _NAMES_PRIOR)
        odds = (signals @ self.name_weights_).astype(np.float32)
        p = expit(odds)
        self.likeness_ = Likeness().fit(views, self._collection)
        self.weights_, left_out = ridge(self.likeness_.kernel(views), np.hstack([truth - p, truth]))
        self.uses_, self.expected_ = uses + 0.5, p.sum(axis=0) + 0.5
        surplus = np.log((self.uses_ - truth) / (self.expected_ - p))
        labels, signals = self._candidates(odds, left_out, surplus)
        # As for a new item, a label is no candidate if only this item made it known.
        counted = np.take_along_axis(self.listed | (uses > truth), labels, axis=1)
        hits = np.take_along_axis(truth, labels, axis=1)
        self.blend_ = logistic(signals[counted], hits[counted], _BLEND_PRIOR)
        return self

    def scores(self, views: Views) -> Scores:
        return Scores.concatenate(map(self._score, self.names.pieces(views)))

    def term_weights(self) -> sparse.csr_array:
        """Terms by labels: the words of the items that are near each name."""
        company, rows = self.names.company_[0], self.names.likeness_.columns_[0]
        return sparse.csr_array(rows @ company)

    def _score(self, views: Views) -> Scores:
        odds = (self._name_signals(views) @ self.name_weights_).astype(np.float32)
        learned = self.likeness_.kernel(views) @ self.weights_
        surplus = np.broadcast_to(np.log(self.uses_ / self.expected_), odds.shape)
        labels, signals = self._candidates(odds, learned, surplus)
        rest = expit(odds) * self.known_ * np.exp(surplus)
        blended = signals @ self.blend_ if len(self.weights_) else signals[..., 0]
        values = np.where(self.known_[labels], blended.clip(NEVER + 1), NEVER).astype(np.float32)
        np.put_along_axis(rest, labels, 0, axis=1)
        unlisted = (rest.sum(axis=1) + self.novelty_).astype(np.float32)
        scores = Scores(labels, values, len(self.known_), unlisted=unlisted)
        return reordered(replace(scores, probabilities=expit(values)))

    def _name_signals(self, views: Views) -> Floats:
        if not views[0].shape[0]:
            return np.zeros((0, len(self.listed), _NAMES_PRIOR.shape[1]))
        own = self.names.signals(views)
        return stacked([self.names.log_odds(own), own[..., 1], own[..., 2], _ONE], own.shape[:2])

    def _candidates(self, odds: Floats, learned: Floats, surplus: Floats) -> tuple[Ints, Floats]:
        """Each item's likeliest labels, and the signals that are blended for them."""
        p, (correction, from_examples) = expit(odds), np.hsplit(learned, 2)
        promise = p + np.maximum(correction, 0) + np.maximum(from_examples, 0)
        labels = best_columns(np.where(self.known_, promise, -1), self.keep)
        rival = (p + correction).max(axis=1, keepdims=True) - p.max(axis=1, keepdims=True)
        tables = odds, correction, from_examples, surplus, root_change(p, correction)
        signals = [np.take_along_axis(each, labels, axis=1) for each in tables]
        return labels, stacked([*signals, rival, _ONE], labels.shape)
