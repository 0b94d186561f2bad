"""Muni, Vasudevan and Balakrishnan's four ways to one threshold on probabilities."""

from dataclasses import dataclass

import numpy as np

from mlrej.errors import InputError
from mlrej.method import check_option, probabilities
from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Scores
from mlrej.thresholds.rule import Rule

_FEW_LABELS = 10


@dataclass
class Muni(Rule):
    """Assign every label with probability at least theta.

    Each held-out item with k > 0 true labels proposes a value. Theta is the mean over the folds
    of each fold's mean proposal. A label off the shortlist has probability 0.

    Parameters
    ----------
    approach : {1, 2, 3, 4}
        The proposal is (1) the k-th highest probability, (2) the lowest probability of a true
        label, (3) the larger of 2 and the (k + d)-th highest, or (4) the mean of 1 and 2.
    d : int, optional
        By default 2, or 1 with fewer than ten labels, as the paper has for RCV1 and for Scene.
    """

    approach: int = 2
    d: int | None = None
    needs_probabilities = True

    def label_threshold(self, label: int) -> float:
        return self.threshold_

    def _fit(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> None:
        if self.approach not in (1, 2, 3, 4):
            raise InputError("The option approach must be 1, 2, 3 or 4.")
        labelled = np.diff(Y.indptr) > 0
        proposals = self._proposals(scores[labelled], Y[labelled])
        means = [proposals[folds[labelled] == fold].mean() for fold in np.unique(folds[labelled])]
        self.threshold_ = float(np.mean(means)) if means else 0.5

    def _proposals(self, scores: Scores, Y: LabelMatrix) -> Floats:
        d = (1 if scores.n_labels < _FEW_LABELS else 2) if self.d is None else self.d
        check_option("d", d, 0, whole=True)
        p, hits, k = probabilities(scores), scores.hits(Y), np.diff(Y.indptr)
        falling = np.pad(-np.sort(-p, axis=1), ((0, 0), (0, 1)))
        last = min(p.shape[1], scores.n_labels - 1)
        kth, further = (
            falling[np.arange(len(p)), np.minimum(k + min(more, last) - 1, last)] for more in (0, d)
        )
        weakest = np.where(hits.sum(axis=1) == k, p.min(axis=1, where=hits, initial=1), 0)
        proposals = (kth, weakest, np.maximum(further, weakest), (kth + weakest) / 2)
        return np.asarray(proposals[int(self.approach) - 1])

    def _choose(self, scores: Scores) -> Mask:
        return probabilities(scores) >= self.threshold_
