"""The labels of an item's nearest training items in a pretrained encoder's space."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from mlrej.scorers.corrections import unit_rows
from mlrej.scorers.matches import best_matches
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import best_columns, reordered, with_evidence
from mlrej.scores import Floats, Ints, LabelMatrix, Scores

_MOST_ITEMS = 100_000
_CHUNK = 512


@dataclass
class EncoderNeighbours:
    """They find labels that share no word with the item, where an SVM for each is too dear."""

    neighbours = 40
    sharpness = 20.0
    vote_weight = 0.1
    least_vote = 0.003

    def fit(self, vectors: Floats, Y: LabelMatrix) -> Self:
        """`vectors` are centred. Of very many items, the latest are kept."""
        self.vectors_ = unit_rows(vectors[-_MOST_ITEMS:]).astype(np.float32)
        self.Y_ = Y[-_MOST_ITEMS:].astype(np.float32)
        return self

    def revise(
        self, scores: Scores, vectors: Floats, keep: int, folds: Ints | None = None
    ) -> Scores:
        """With `folds`, the items are the training items, and have no neighbour in their fold."""
        parts = []
        for start in range(0, len(scores), _CHUNK):
            rows = slice(start, start + _CHUNK)
            cosines = unit_rows(vectors[rows]) @ self.vectors_.T
            if folds is not None:
                np.putmask(cosines, folds[rows, None] == folds[-_MOST_ITEMS:], -1)
            nearest = best_columns(cosines, self.neighbours)
            found = np.take_along_axis(cosines, nearest, axis=1)
            parts.append(reordered(self._with_votes(scores[rows], nearest, found), keep))
        return Scores.concatenate(parts)

    def _with_votes(self, scores: Scores, nearest: Ints, cosines: Floats) -> Scores:
        shares = np.exp(self.sharpness * (cosines - cosines[:, :1]))
        shares /= shares.sum(axis=1, keepdims=True)
        starts, columns, values = Rows.even(nearest, shares)
        voters = sparse.csr_array((values, columns, starts), (len(scores), self.Y_.shape[0]))
        scores = _with_newcomers(
            scores, best_matches(voters, self.Y_, scores.labels.shape[1] // 4).columns
        )
        votes = np.log(product_at(Rows.of(voters), self.Y_, scores.labels) + self.least_vote)
        # Close to the cosine of the nearest item that has the label.
        closest = product_at(Rows.even(nearest, cosines.clip(0) ** 16), self.Y_, scores.labels)
        moved = replace(scores, values=scores.values + np.float32(self.vote_weight) * votes)
        return with_evidence(moved, [votes, np.exp(votes / 2), closest ** (1 / 16), cosines[:, :1]])


def _with_newcomers(scores: Scores, proposed: Ints) -> Scores:
    """Proposed labels that are not on a shortlist take over its last places, and their scores."""
    labels = scores.labels.copy()
    is_listed = (proposed[:, :, None] == labels[:, None, :]).any(axis=2)
    is_new = (proposed >= 0) & ~is_listed
    last = labels[:, labels.shape[1] - proposed.shape[1] :]
    last[is_new] = proposed[is_new]
    return with_evidence(replace(scores, labels=labels), [labels != scores.labels])
