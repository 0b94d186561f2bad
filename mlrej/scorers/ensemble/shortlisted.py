"""Large vocabularies: neighbours propose labels, and small SVMs choose among them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlrej.scorers.ensemble.blocks import Narrower, rival_groups
from mlrej.scorers.ensemble.ensemble import Ensemble
from mlrej.scorers.linear.svm import Layout, LinearSVM
from mlrej.scorers.matches import Matches, best_matches, strongest
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import best_columns, stacked
from mlrej.scores import Floats, Ints, LabelMatrix, Scores, Views
from mlrej.utils.progress import Progress, silent, span
from mlrej.utils.threads import in_threads, reported

_LISTED = 500
"""Each feature lists the items in which it is strongest, so a search takes a bounded time."""
_CHUNK = 2048
_VALUES_AT_ONCE = 20_000_000
_LEAST_EFFECT = 0.001
"""Common words have tiny weights for thousands of labels, which would slow prediction down."""


class _Fitted(NamedTuple):
    """The SVMs of one group of rival labels."""

    labels: Ints
    places: Ints
    """Where these labels stand in the flattened table of candidates."""
    held_out: Floats
    weights: sparse.csr_array
    bias: Floats


@dataclass
class ShortlistedSVM(LinearSVM):
    """score = margin + 0.15 log(0.003 + vote), for the labels of an item's 100 nearest neighbours.

    A label's vote is its share of the neighbours' squared similarities. Its SVM learns from its own
    items and from those that it or a rival label is a candidate for, which are the only ones that
    it will have to tell apart. So the work grows with the items, not with items times labels.
    """

    query_terms = 64
    neighbours = 100
    least_candidates = 64
    vote_weight = 0.15
    least_vote = 0.003
    no_margin = -2.0

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        X = views[0]
        self.index_ = strongest(X.T.tocsr(), _LISTED)
        self.Y_ = Y.astype(np.float32)
        parts = in_threads(
            lambda rows: self._candidates(X[rows], (folds[rows], folds)),
            pieces := [slice(at, at + _CHUNK) for at in range(0, len(folds), _CHUNK)],
        )
        shape = len(folds), self._width
        labels, votes = np.empty(shape, np.int32), np.empty(shape, np.float32)
        found = reported(parts, len(pieces), "Finding similar items", span(progress, 0, 0.2))
        for rows, part in zip(pieces, found, strict=True):
            labels[rows], votes[rows] = part
        margins = self._fit(X, Y, folds, labels, span(progress, 0.2, 1))
        return Scores.concatenate(
            self._shortlist(Matches(labels[rows], votes[rows]), margins[rows]) for rows in pieces
        )

    def scores(self, views: Views) -> Scores:
        candidates = self._candidates(views[0])
        labels = _filled(candidates.columns)
        margins = product_at(Rows.of(views[0]), self.weights_, labels) + self.bias_[labels]
        return self._shortlist(candidates, margins)

    def _candidates(self, X: sparse.csr_array, folds: tuple[Ints, Ints] | None = None) -> Matches:
        """Distinct labels with their votes."""
        nearest = best_matches(strongest(X, self.query_terms), self.index_, self.neighbours, folds)
        shares = nearest.values**2
        shares /= shares.sum(axis=1, keepdims=True) + 1e-12
        voters = nearest._replace(values=shares).matrix(self.Y_.shape[0])
        return best_matches(voters, self.Y_, self._width)

    @property
    def _width(self) -> int:
        return int(min(max(self.least_candidates, self.keep * 3 // 2), self.Y_.shape[1]))

    def _fit(
        self, X: sparse.csr_array, Y: LabelMatrix, folds: Ints, labels: Ints, progress: Progress
    ) -> Floats:
        """Fit every label's SVM, and return the held-out margins of the candidate labels."""
        n_folds, n_labels = int(folds.max()) + 1, Y.shape[1]
        numbers: Any = np.arange(labels.size, dtype=np.uint32).reshape(labels.shape)
        places, examples = Matches(labels, numbers).matrix(n_labels).T.tocsr(), Y.T.tocsr()
        del numbers
        narrower = Narrower(X, folds, n_folds + 1)
        totals = np.zeros(X.shape[1])
        for at in range(0, X.nnz, _VALUES_AT_ONCE):
            some = slice(at, at + _VALUES_AT_ONCE)
            totals += np.bincount(X.indices[some], np.abs(X.data[some]), X.shape[1])
        usual_values = totals / np.maximum(narrower.df[:, -1], 1)

        def fit(group: Ints) -> _Fitted:
            asked, true = places[group], examples[group]
            # The first item always takes part, for the sake of labels that no item has.
            listed = np.concatenate([asked.indices, true.indices, [0]])
            rows, at = np.unique(listed, return_inverse=True)
            truth = np.zeros((len(rows), len(group)), bool)
            truth[at[asked.nnz : -1], _owners(true)] = True
            problem = narrower.narrow(rows, truth)
            layout = Layout(folds[rows], n_folds)
            block = layout.fit_block(problem.X, truth, self._solver(), problem.importance)
            own, features = block.weights, problem.features[block.weights.indices]
            felt = np.abs(own.data) * usual_values[features] >= _LEAST_EFFECT
            starts = np.flatnonzero(felt).searchsorted(own.indptr).astype(np.int32)
            parts = own.data[felt], features[felt], starts
            weights = sparse.csr_array(parts, (len(group), X.shape[1]))
            held_out = block.held_out[at[: asked.nnz], _owners(asked)]
            return _Fitted(group, asked.data, held_out, weights, block.bias)

        margins = np.zeros(labels.size, np.float32)
        self.bias_ = np.zeros(n_labels, np.float32)
        order, weights, done = [], [], 0
        for each in in_threads(fit, rival_groups(labels, places, Layout(folds[:0], n_folds).size)):
            margins[each.places], self.bias_[each.labels] = each.held_out, each.bias
            order.append(each.labels)
            weights.append(each.weights)
            done += len(each.places) + len(each.labels)
            progress("Learning the labels", done / (places.nnz + n_labels))
        by_label = sparse.vstack(weights, "csr")[np.argsort(np.concatenate(order))]
        self.weights_ = by_label.T.tocsr()
        return margins.reshape(labels.shape)

    def _shortlist(self, candidates: Matches, margins: Floats) -> Scores:
        margins = np.where(candidates.columns < 0, np.float32(self.no_margin), margins)
        votes = np.log(candidates.values + np.float32(self.least_vote))
        values = margins + np.float32(self.vote_weight) * votes
        best = np.arange(len(values))[:, None], best_columns(values, self.keep)
        labels = _filled(candidates.columns[best])
        evidence = stacked([margins[best], votes[best]], labels.shape)
        return Scores(labels, values[best], len(self.bias_), evidence=evidence)


@dataclass
class ShortlistedEnsemble(Ensemble):
    """The ensemble, for a vocabulary too large to score every label for every item."""

    def _svm(self) -> LinearSVM:
        return ShortlistedSVM(keep=self.keep, seed=self.seed)


def _owners(M: sparse.csr_array) -> Ints:
    """The row of each stored value."""
    return np.repeat(np.arange(M.shape[0]), np.diff(M.indptr))


def _filled(labels: Ints) -> Ints:
    """Put the lowest unused label numbers in the empty places, which keeps shortlists distinct."""
    short = np.flatnonzero((labels < 0).any(axis=1))
    rows, k = labels[short], labels.shape[1]
    used = np.zeros((len(rows), k + 1), bool)
    used[np.arange(len(rows))[:, None], np.where(rows < 0, k, rows.clip(max=k))] = True
    unused = np.argsort(used[:, :k], axis=1, kind="stable")
    spare = np.take_along_axis(unused, (rows < 0).cumsum(axis=1) - 1, axis=1)
    filled = labels.copy()
    filled[short] = np.where(rows < 0, spare, rows)
    return filled
