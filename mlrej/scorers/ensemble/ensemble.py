"""The scorer of the fast and best presets for words and other sparse features."""

from dataclasses import InitVar, dataclass

import numpy as np
from scipy import sparse

from mlrej.errors import InputError
from mlrej.scorers.ensemble.encoder_scorer import EncoderScorer
from mlrej.scorers.linear.svm import ContrastSVM, LinearSVM, fit_with_names
from mlrej.scorers.matches import best_matches, strongest
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import blended, compact, with_evidence
from mlrej.scores import Ints, LabelMatrix, Scores, Views
from mlrej.utils.progress import Progress, silent, span
from mlrej.utils.threads import in_threads

_CHUNK = 2000
_SMALL_JOB = 1e8
"""Non-zeros times labels. Below this, a second set of SVMs costs about a second."""
_LISTED = 50
"""Each feature lists the items in which it is strongest, so a search takes a bounded time."""


@dataclass
class Ensemble:
    """Linear SVMs draw up the shortlists; neighbours and label names add evidence.

    Where time allows, sharper SVMs give a second opinion.
    A second view is taken to be a pretrained encoder's vectors.

    Parameters
    ----------
    names : views, optional
        The labels' names as rows. Each also teaches its label's SVM, as one more example.
    """

    keep: int = 16
    seed: int = 0
    names: InitVar[Views | None] = None
    sharp_share = 1 / 3
    neighbours = 20

    def __post_init__(self, names: Views | None) -> None:
        self._names = names
        self._svm()  # Refuses wrong options.

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        X, *vectors = views
        if not sparse.issparse(X):
            raise InputError("The ensemble scorer needs texts or sparse features.")
        names = self._names or [sparse.csr_array((Y.shape[1], X.shape[1]), dtype=np.float32)]
        self.svm_ = self._svm()
        self.encoder_scorer_ = EncoderScorer(self.keep, self.seed) if vectors else None
        if self.encoder_scorer_:
            self.svm_.keep *= 2  # Room for the second opinion to promote a label.
        affordable = X.nnz * Y.shape[1] <= _SMALL_JOB * (10 if vectors else 1)
        self.sharp_ = (
            ContrastSVM(keep=4 * self.keep, seed=self.seed, sharp=True) if affordable else None
        )
        half = 0.5 if self.sharp_ else 1
        scores = fit_with_names(self.svm_, X, names[0], Y, folds, span(progress, 0, half))
        if self.sharp_:
            second = fit_with_names(self.sharp_, X, names[0], Y, folds, span(progress, half, 1))
            scores = blended(scores, second, self.sharp_share)
        if self.encoder_scorer_:
            scores = self.encoder_scorer_.fit_out_of_fold(scores, vectors[0], names[1], Y, folds)
        self.index_ = strongest(X.T.tocsr(), _LISTED)
        self.Y_ = Y.astype(np.float32)
        self.names_ = names[0].T.tocsr()
        self.name_shares_ = self.names_**2

        def add_evidence(start: int) -> Scores:
            rows = slice(start, start + _CHUNK)
            part = self._with_evidence(scores[rows], X[rows], (folds[rows], folds))
            return compact(part, len(folds))

        return Scores.concatenate(in_threads(add_evidence, range(0, len(folds), _CHUNK)))

    def scores(self, views: Views) -> Scores:
        scores = self.svm_.scores(views[:1])
        if self.sharp_:
            scores = blended(scores, self.sharp_.scores(views[:1]), self.sharp_share)
        if self.encoder_scorer_:
            scores = self.encoder_scorer_.revise(scores, views[1])
        return self._with_evidence(scores, views[0])

    def term_weights(self) -> sparse.csr_array:
        return self.svm_.term_weights()

    def _svm(self) -> LinearSVM:
        return ContrastSVM(keep=self.keep, seed=self.seed)

    def _with_evidence(
        self, scores: Scores, X: sparse.csr_array, folds: tuple[Ints, Ints] | None = None
    ) -> Scores:
        rows, labels = Rows.of(X), scores.labels
        nearest, similarities = best_matches(X, self.index_, self.neighbours, folds)
        votes = similarities**3
        votes /= votes.sum(axis=1, keepdims=True) + 1e-12
        signals = [
            np.sqrt(product_at(Rows.even(nearest, votes), self.Y_, labels)),
            # Close to the similarity of the nearest item that has the label.
            product_at(Rows.even(nearest, similarities**8), self.Y_, labels) ** (1 / 8),
            similarities[:, :1],
            np.log1p(rows.starts[1:] - rows.starts[:-1])[:, None],
            product_at(rows, self.names_, labels),
            product_at(rows._replace(values=np.ones_like(rows.values)), self.name_shares_, labels),
        ]
        return with_evidence(scores, signals)
