"""The scorer of the fast and best presets for words and other sparse features."""

from dataclasses import InitVar, dataclass, replace

import numpy as np
from scipy import sparse

from mlrej.errors import InputError
from mlrej.features import Views
from mlrej.progress import Progress, silent
from mlrej.scorers.linear import ContrastSVM
from mlrej.scorers.matches import best_matches, strongest
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import stacked
from mlrej.scores import Floats, Ints, LabelMatrix, Scores
from mlrej.storable import Storable

_NEIGHBOURS = 20
_LISTED = 50
"""Each feature lists the items in which it is strongest, so a search takes a bounded time."""


@dataclass
class Ensemble(Storable):
    """Linear SVMs draw up the shortlists; neighbours and label names add evidence.

    Parameters
    ----------
    names : views, optional
        The labels' names as rows. Each also teaches its label's SVM, as one more example.
    """

    keep: int = 16
    seed: int = 0
    names: InitVar[Views | None] = None

    def __post_init__(self, names: Views | None) -> None:
        self._names = names

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        X, (n_items, n_labels) = views[0], Y.shape
        if not sparse.issparse(X):
            raise InputError("The ensemble scorer needs texts or sparse features.")
        names = (
            self._names[0]
            if self._names
            else sparse.csr_array((n_labels, X.shape[1]), dtype=np.float32)
        )
        named = np.flatnonzero(np.diff(names.indptr))
        self.svm_ = ContrastSVM(keep=self.keep, seed=self.seed)
        scores = self.svm_.fit_out_of_fold(
            [sparse.vstack([X, names[named]], "csr")],
            sparse.vstack([Y, sparse.eye_array(n_labels, dtype=bool, format="csr")[named]], "csr"),
            np.concatenate([folds, np.full(len(named), -1)]),
            progress,
        )[:n_items]
        self.index_ = strongest(X.T.tocsr(), _LISTED)
        self.Y_ = Y.astype(np.float32)
        self.names_ = names.T.tocsr()
        self.name_shares_ = self.names_**2
        return self._with_evidence(scores, X, folds)

    def scores(self, views: Views) -> Scores:
        return self._with_evidence(self.svm_.scores(views[:1]), views[0])

    def term_weights(self) -> sparse.csr_array:
        return self.svm_.term_weights()

    def _with_evidence(
        self, scores: Scores, X: sparse.csr_array, folds: Ints | None = None
    ) -> Scores:
        rows, labels = Rows.of(X), scores.labels
        apart = None if folds is None else (folds, folds)
        nearest, similarities = best_matches(X, self.index_, _NEIGHBOURS, apart)
        votes = similarities**3
        votes /= votes.sum(axis=1, keepdims=True) + 1e-12
        signals: list[Floats] = [
            np.sqrt(product_at(Rows.even(nearest, votes), self.Y_, labels)),
            # Close to the similarity of the nearest item that has the label.
            product_at(Rows.even(nearest, similarities**8), self.Y_, labels) ** (1 / 8),
            similarities[:, :1],
            np.log1p(rows.starts[1:] - rows.starts[:-1])[:, None],
            product_at(rows, self.names_, labels),
            product_at(rows._replace(values=np.ones_like(rows.values)), self.name_shares_, labels),
        ]
        return replace(scores, evidence=stacked(signals, labels.shape))
