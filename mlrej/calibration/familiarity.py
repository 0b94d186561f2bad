"""Which items are unlike any that a model was trained on."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mlrej.scorers.kernel.dense import rows_of, sample_rows, squared_distances
from mlrej.scorers.kernel.distances import Standardised
from mlrej.scorers.linear.solver import squared
from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Scores, Views

_UNFAMILIAR_SHARE = 0.035
_ODDEST_SHARE = 0.002
_MARGIN = 0.85
"""An item with this share of the median familiarity is familiar, however alike the others are."""
_REFERENCE_ROWS = 300
_CHUNK = 4096


@dataclass
class Familiarity:
    """An item is unfamiliar if nearly all held-out items are more familiar than it is."""

    def fit_out_of_fold(self, views: Views, scores: Scores, Y: LabelMatrix, folds: Ints) -> Mask:
        """Fit on all items, and return which are unfamiliar to a fit without their fold."""
        self.gauge_ = TermUse() if sparse.issparse(views[0]) else Nearness()
        values = self.gauge_.fit_out_of_fold(views, scores, Y, folds)
        rare = np.quantile(values, _UNFAMILIAR_SHARE, method="lower")
        self.least_ = float(min(rare, _MARGIN * np.median(values)))
        return values < self.least_

    def accustom(self, views: Views, scores: Scores) -> None:
        """Take all but the oddest few of these items for familiar."""
        values = self.gauge_.familiarity(views, scores)
        self.least_ = min(self.least_, float(np.quantile(values, _ODDEST_SHARE)))

    def unfamiliar(self, views: Views, scores: Scores) -> Mask:
        return self.gauge_.familiarity(views, scores) < self.least_


@dataclass
class TermUse:
    """For sparse rows: how much weight the training items give to the terms that an item has.

    A term's use is log(1 + the sum of its squared values in the training rows). An item gets the
    mean use of its terms, weighted by its own squared values, in which unknown terms count as 0.
    That needs no search for neighbours. Doubt about its likeliest label lowers the result.
    """

    short = 4
    """An item with this many terms counts about double, as one rare name can outweigh the rest."""

    def fit_out_of_fold(self, views: Views, scores: Scores, Y: LabelMatrix, folds: Ints) -> Floats:
        X, numbers = views[0], np.unique(folds)
        in_fold = (folds[:, None] == numbers).astype(np.float32)
        squares = squared(X)
        by_fold = squares.T @ in_fold
        totals = by_fold.sum(axis=1)
        # New items are judged by sums of the size that held-out items had.
        self.use_ = np.log1p(totals * (1 - 1 / len(numbers)))
        use = (squares @ np.log1p(totals[:, None] - by_fold) * in_fold).sum(axis=1)
        return self._adjusted(use, squares, scores)

    def familiarity(self, views: Views, scores: Scores) -> Floats:
        squares = squared(views[0])
        return self._adjusted(squares @ self.use_, squares, scores)

    def _adjusted(self, use: Floats, squares: sparse.csr_array, scores: Scores) -> Floats:
        squared_length = squares.sum(axis=1).clip(min=1)  # Given features may not be scaled.
        brevity = 1 + self.short / (np.diff(squares.indptr) + 1)
        assert scores.probabilities is not None
        confidence = scores.probabilities.max(axis=1).astype(float).clip(min=0.5)
        return np.asarray(use / squared_length * brevity * np.sqrt(confidence))


@dataclass
class Nearness:
    """For dense rows: 1 / the mean squared distance to the nearest of some training rows."""

    neighbours = 3

    def fit_out_of_fold(self, views: Views, scores: Scores, Y: LabelMatrix, folds: Ints) -> Floats:
        sample = sample_rows(Y, _REFERENCE_ROWS, seed=0)
        reference = rows_of(views, sample)
        self.scale_ = Standardised().fit(reference)
        self.reference_ = self.scale_.encode(reference)
        pieces = np.array_split(np.arange(len(folds)), len(folds) // _CHUNK + 1)
        return np.concatenate(
            [
                self._nearness(rows_of(views, rows), folds[rows, None] == folds[sample])
                for rows in pieces
            ]
        )

    def familiarity(self, views: Views, scores: Scores) -> Floats:
        return self._nearness(views)

    def _nearness(self, views: Views, same_fold: Mask | None = None) -> Floats:
        distances = squared_distances(self.scale_.encode(views), self.reference_)
        if same_fold is not None:
            distances[same_fold] = np.inf
        nearest = np.sort(distances, axis=1)[:, : self.neighbours]
        return np.asarray(1 / (nearest.mean(axis=1) + 1e-6))
