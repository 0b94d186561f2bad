"""A second opinion on shortlists, from a pretrained text encoder's vectors."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlrej.scorers.ensemble.encoder_neighbours import EncoderNeighbours
from mlrej.scorers.linear.svm import LinearSVM, fit_with_names
from mlrej.scorers.shortlists import blended, with_evidence
from mlrej.scores import Floats, Ints, LabelMatrix, Scores

_MOST_LABELS = 1500
"""Beyond this an SVM for each label costs too much, and neighbours vote instead."""


@dataclass
class EncoderScorer:
    """Blends in linear SVMs on the vectors, and says how near each label's name is to the item."""

    keep: int
    seed: int = 0
    share = 1 / 3

    def fit_out_of_fold(
        self, scores: Scores, vectors: Floats, names: Floats, Y: LabelMatrix, folds: Ints
    ) -> Scores:
        self.centre_ = vectors.mean(axis=0)
        self.names_ = (names - self.centre_) * names.any(axis=1, keepdims=True)
        self.svm_ = LinearSVM(seed=self.seed) if Y.shape[1] <= _MOST_LABELS else None
        vectors = vectors - self.centre_
        self.neighbours_ = None if self.svm_ else EncoderNeighbours().fit(vectors, Y)
        if self.svm_ is None:
            return self._without_svm(scores, vectors, folds)
        rows, name_rows = sparse.csr_array(vectors), sparse.csr_array(self.names_)
        return self._blend(scores, fit_with_names(self.svm_, rows, name_rows, Y, folds), vectors)

    def revise(self, scores: Scores, vectors: Floats) -> Scores:
        vectors = vectors - self.centre_
        if self.svm_ is None:
            return self._without_svm(scores, vectors)
        return self._blend(scores, self.svm_.scores([vectors]), vectors)

    def _without_svm(self, scores: Scores, vectors: Floats, folds: Ints | None = None) -> Scores:
        if self.neighbours_:  # Models in format 1 have none.
            scores = self.neighbours_.revise(scores, vectors, self.keep, folds)
        return self._blend(scores, scores, vectors)

    def _blend(self, first: Scores, second: Scores, vectors: Floats) -> Scores:
        nearness = np.stack(
            [np.einsum("ij,ij->i", vectors, self.names_[labels]) for labels in first.labels.T], 1
        )
        signals = [nearness, nearness - nearness.max(axis=1, keepdims=True)]
        return blended(with_evidence(first, signals), second, self.share, self.keep)
