"""How well each label's name fits an item, judged with no labelled item at all."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, logsumexp, softmax

from mlrej.scorers.corrections import Likeness
from mlrej.scorers.products import Rows
from mlrej.scorers.shortlists import shortlist
from mlrej.scores import Floats, Ints, Views

_CELLS_AT_ONCE = 2_000_000
_USUAL_LABELS = 1.4
"""On an item, until tags show otherwise."""
_GATHERED = 5
"""An item of the collection speaks for this many of the labels that fit it best."""
_LEAST_SPREAD = 0.005
"""Of cosines. Copies of one item have none."""
_FEW = 50
"""With this many items in the collection, the company that a name keeps counts half."""


@dataclass
class NameFit:
    """Three signals for each item and label, and the log odds that they usually stand for.

    1. Nearness in meaning to the name, and to the collection's items that are near that name.
    2. The share of the words of a name or synonym that a text has.
    3. How well the item's best labels fit, as rivals.

    Views are the content, the encoder's vectors and, for texts, the words of names that they have.

    Parameters
    ----------
    meanings : array
        A vector for each label.
    shares, first_names : optional
        Words by names, and where each label's names begin among those.
    """

    meanings: Floats
    shares: sparse.csr_array | None = None
    first_names: Ints | None = None
    weights = (1.8, 2.5, -0.8)

    def fit(self, collection: Views) -> Self:
        """Learn what is usual from a sample of the collection. Its labels are not needed."""
        self.likeness_ = Likeness().fit(collection, collection)
        self.scales_, self.rival_, self.intercept_ = np.ones(1), 0.0, 0.0
        self.company_: list[sparse.csr_array] = []
        self.usual_cosines_: list[Floats] = []
        self.scales_ = 1 / self._spreads(collection)
        self._gather(collection)
        n = collection[0].shape[0]
        self.scales_ = np.array([1, *[n / (n + _FEW) / 1.5] * 2]) / self._spreads(collection)
        # A sample of each item's fit is enough for the last three constants.
        some = [X[: _CELLS_AT_ONCE // len(self.meanings) + 20] for X in collection]
        self.scales_ /= max(self.signals(some)[..., 0].std(), 0.5)
        self.rival_ = float(self.signals(some)[..., 2].mean())
        odds, usual = self.log_odds(self.signals(some)), min(_USUAL_LABELS, len(self.meanings) / 2)
        self.intercept_ = brentq(lambda b: expit(odds + b).sum(axis=1).mean() - usual, -1e3, 1e3)
        return self

    def pieces(self, views: Views) -> Iterator[Views]:
        """Few enough items at a time for a table of them by all labels."""
        step = _CELLS_AT_ONCE // len(self.meanings) + 1
        for start in range(0, views[0].shape[0], step):
            yield [X[start : start + step] for X in views]

    def signals(self, views: Views) -> Floats:
        """Items by labels by signals."""
        nearness = sum(map(np.multiply, self._nearness(views), self.scales_))
        words = self._words(views)
        rivals = logsumexp(2 * nearness + 3 * words, axis=1, keepdims=True) / 2 - self.rival_
        return np.stack(np.broadcast_arrays(nearness, words, rivals), axis=2, dtype=np.float32)

    def log_odds(self, signals: Floats) -> Floats:
        return np.asarray(signals @ np.array(self.weights, np.float32) + self.intercept_)

    def _gather(self, collection: Views) -> None:
        """Give each label the items that its name fits, as a direction in each view."""
        parts = []
        for piece in self.pieces(collection):
            fit = self._nearness(piece)[0] * self.scales_[0] + 2.5 * self._words(piece)
            best = shortlist(softmax(1.5 * fit, axis=1), _GATHERED)
            starts, columns, values = Rows.even(best.labels, best.values)
            parts.append(sparse.csr_array((values, columns, starts), fit.shape))
        members = sparse.vstack(parts, "csc")
        gathered = np.flatnonzero(np.diff(members.indptr))
        for cosines in self.likeness_.cosines(collection):
            usual = cosines.mean(axis=0)
            centred, own = cosines - usual - usual[:, None] + usual.mean(), members[:, gathered]
            lengths = np.ones(members.shape[1], np.float32)
            lengths[gathered] = np.sqrt((own * (centred @ own)).sum(axis=0).clip(1e-6))
            self.company_.append(sparse.csr_array(members / lengths, dtype=np.float32))
            self.usual_cosines_.append(usual - usual.mean())

    def _nearness(self, views: Views) -> list[Floats]:
        found = [self.likeness_.rows(views)[1] @ self.meanings.T]
        if self.company_:
            # An item must not count as its own company.
            tables = self.likeness_.cosines(views, without_copies=True)
            for cosines, usual, company in zip(
                tables, self.usual_cosines_, self.company_, strict=True
            ):
                found.append((cosines - usual - cosines.mean(axis=1, keepdims=True)) @ company)
        return found

    def _words(self, views: Views) -> Floats:
        if self.shares is None or self.first_names is None:
            return np.zeros((1, 1), np.float32)
        return np.maximum.reduceat((views[2] @ self.shares).toarray(), self.first_names, axis=1)

    def _spreads(self, collection: Views) -> Floats:
        piece = next(self.pieces(collection))
        return np.array([max(each.std(), _LEAST_SPREAD) for each in self._nearness(piece)])
