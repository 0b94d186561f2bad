"""Calibration in context: a label's probability, given all that is known about the item."""

from dataclasses import InitVar, dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from mlrej.calibration.hierarchy import Hierarchy
from mlrej.calibration.network import Network
from mlrej.calibration.platt import Platt, log_odds, sigmoid
from mlrej.calibration.unlisted import UnlistedCount, with_unlisted
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import evidence_of, reordered, stacked
from mlrej.scores import NEVER, Floats, Ints, LabelMatrix, Scores, label_matrix

_SIGMOID_SAMPLE = 8_000
_MOST_CANDIDATES = 2_000_000
_CHUNK = 4096
_WIDE, _LONGER = 64, 4
"""Composed headings come with three times the evidence, which needs more units and steps."""


@dataclass
class Context:
    """Describes each shortlisted label by its score, its rivals and the labels it occurs with."""

    hierarchy: Hierarchy | None = None
    unlikely = 0.02

    def fit(self, scores: Scores, Y: LabelMatrix, weight: float = 1.0) -> Self:
        """Each item counts as `weight`."""
        some = slice(None, None, scores.values.size // _SIGMOID_SAMPLE + 1)
        values, hits = scores.values[some], scores[some].hits(Y[some])
        self.pooled_ = Platt().fit(values.reshape(-1, 1), label_matrix(hits.reshape(-1, 1)))

        counted = Y.astype(np.float32)
        together = (weight * (counted.T @ counted)).tocsr()
        examples = together.diagonal()
        together = (together - sparse.diags_array(examples)).tocsr()
        shares = sparse.diags_array(1 / (examples + 2))
        self.leads_to_ = (shares @ together).tocsr()
        self.follows_from_ = (together @ shares).tocsr()
        self.usual_company_ = self.follows_from_.sum(axis=0)
        self.log_examples_ = np.log1p(examples)
        return self

    def signals(self, scores: Scores) -> Floats:
        """(candidates, signals), beginning with the log odds that the score alone gives."""
        labels = scores.labels
        p = self.pooled_.calibrate(Scores(np.zeros_like(labels), scores.values, 1)).probabilities
        assert p is not None
        z = log_odds(p).astype(np.float32)
        ranks = np.arange(z.shape[1])
        first, second, third, last = (z[:, min(rank, ranks[-1]), None] for rank in (0, 1, 2, 100))
        rival = np.where(ranks == 0, second, first)
        running = p.cumsum(axis=1)
        others = np.maximum(running[:, -1:] - p, 0)
        likely = Rows.even(labels, np.where(p > self.unlikely, p, 0))
        implied = product_at(likely, self.leads_to_, labels)
        # `implied` is how far the likely labels predict this one; `company` is the reverse.
        company = product_at(likely, self.follows_from_, labels)
        signals = [
            z, p, rival, sigmoid(rival), first, second, third, last,
            np.log1p(ranks), np.log1p(others), np.log1p(running - p), self.log_examples_[labels],
            np.sqrt(implied), np.sqrt(implied / (others + 0.1)), company,
            np.log1p(self.usual_company_[labels] - company),
        ]  # fmt: skip
        if self.hierarchy:
            signals += self.hierarchy.signals(likely, labels)
        signals += evidence_of(scores)
        return stacked(signals, labels.shape).reshape(labels.size, len(signals))


@dataclass
class ContextCalibrator:
    """One small network, shared by all labels, turns each candidate's signals into log odds.

    The scores that it returns are those log odds, with the shortlists sorted anew. A held-out item
    gets them from the network that never saw its fold, and a new item from the mean of all.

    Parameters
    ----------
    hierarchy : Hierarchy, optional
    n_learned : int, optional
        If given, later labels are composed headings, and the scorer itself gives `NEVER` to those
        that a fold could not have.
    """

    seed: int = 0
    hierarchy: InitVar[Hierarchy | None] = None
    n_learned: InitVar[int | None] = None

    def __post_init__(self, hierarchy: Hierarchy | None, n_learned: int | None) -> None:
        self._hierarchy, self._n_learned = hierarchy, n_learned

    def fit_out_of_fold(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> Scores:
        k, bare = scores.labels.shape[1], replace(scores, evidence=None)
        contexts = {
            fold: Context(self._hierarchy).fit(bare[folds != fold], Y[folds != fold])
            for fold in np.unique(folds)
        }
        used = np.arange(0, len(scores), scores.labels.size // _MOST_CANDIDATES + 1)
        used = used[np.argsort(folds[used], kind="stable")]
        signals = np.concatenate(
            [each.signals(scores[used[folds[used] == fold]]) for fold, each in contexts.items()]
        )
        self.network_ = Network(_WIDE if self._n_learned else Network.hidden, seed=self.seed).fit(
            signals,
            scores.labels[used].ravel(),
            bare[used].hits(Y[used]).ravel(),
            folds[used].repeat(k),
            self._n_learned or scores.n_labels,
            _LONGER if self._n_learned else 1,
        )
        del signals
        found = np.empty(scores.labels.shape, np.float32)
        for fold, context in contexts.items():
            own = np.flatnonzero(folds == fold)
            found[own] = self._log_odds(scores, own, context, slice(fold, fold + 1))
            # A label's name can put it on a shortlist though only this fold has it. A new
            # item's unseen labels cannot be suggested at all, so this one must not count.
            unknown = context.log_examples_[scores.labels[own]] == 0
            if self._n_learned:
                unknown = scores.values[own] == NEVER
            found[own] = np.where(unknown, NEVER, found[own])
        # Counts must be on the scale that the networks learned them on.
        self.context_ = Context(self._hierarchy).fit(scores, Y, weight=1 - 1 / len(contexts))
        self.unlisted_: UnlistedCount | None = UnlistedCount()
        return self.unlisted_.fit_out_of_fold(self._sorted(scores, found), Y, folds)

    def calibrate(self, scores: Scores) -> Scores:
        found = self._log_odds(scores, np.arange(len(scores)), self.context_, slice(None))
        return with_unlisted(self._sorted(scores, found), self.unlisted_)

    def _log_odds(self, scores: Scores, rows: Ints, context: Context, networks: slice) -> Floats:
        found = np.empty((len(rows), scores.labels.shape[1]), np.float32)
        step = _CHUNK // scores.labels.shape[1] + 1
        for start in range(0, len(rows), step):
            part = scores[rows[start : start + step]]
            flat = self.network_.log_odds(context.signals(part), part.labels.ravel(), networks)
            found[start : start + step] = flat.reshape(part.labels.shape)
        return found

    def _sorted(self, scores: Scores, found: Floats) -> Scores:
        scores = replace(scores, values=found, probabilities=sigmoid(found), evidence=None)
        hierarchy = self.context_.hierarchy
        return hierarchy.mark_redundant(reordered(scores)) if hierarchy else reordered(scores)
