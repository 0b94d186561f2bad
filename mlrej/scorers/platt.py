"""Platt scaling: one sigmoid for each label turns scores into probabilities."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mlrej.scores import Floats, Ints, Scores, label_matrix
from mlrej.storable import Storable

_LEAST_SLOPE = 1e-3


def sigmoid(x: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-x.clip(-35, 35))))


def are_probabilities(scores: Scores) -> bool:
    return bool(((scores.values >= 0) & (scores.values <= 1)).all())


def log_odds(p: Floats) -> Floats:
    clipped = p.astype(float).clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log(clipped / (1 - clipped)))


@dataclass
class Platt(Storable):
    """p = 1 / (1 + exp(-(a_j z + b_j))), for the standardised score z of label j.

    One sigmoid is fitted to all labels, with Platt's smoothed targets. Each label's own is drawn
    towards it by a Gaussian prior, so that a label with one example or none still gets a sound one.
    Scores that all lie between 0 and 1 are turned into log-odds first.

    Parameters
    ----------
    pooling : float
        The precision of that prior.
    """

    pooling: float = 1.0

    def fit(self, scores: Any, Y: Any) -> Self:
        scores = Scores.of(scores)
        hits = scores.hits(label_matrix(Y)).ravel()
        self.bounded_ = are_probabilities(scores)
        values = self._inputs(scores).ravel()
        # Weighing true and false pairs alike puts the scale where the two meet.
        weights = np.where(hits, (~hits).sum() + 1, hits.sum() + 1)
        weights = weights / weights.sum()
        self.centre_ = float(weights @ values)
        self.scale_ = float(np.sqrt(weights @ (values - self.centre_) ** 2)) or 1.0
        z = (values - self.centre_) / self.scale_
        true, false = hits.sum(), (~hits).sum()
        smoothed = np.where(hits, (true + 1) / (true + 2), 1 / (false + 2))
        start = np.array([[1.0], [0.0]])
        shared = _fit_sigmoids(z, smoothed, np.zeros(len(z), int), start, 1e-3)
        start = np.repeat(shared, scores.n_labels, axis=1)
        labels = scores.labels.ravel().astype(np.intp)
        slopes, self.offsets_ = _fit_sigmoids(z, hits * 1.0, labels, start, self.pooling)
        self.slopes_ = np.maximum(slopes, _LEAST_SLOPE)
        return self

    def calibrate(self, scores: Any) -> Scores:
        given = Scores.of(scores)
        z = (self._inputs(given) - self.centre_) / self.scale_
        logits = self.slopes_[given.labels] * z + self.offsets_[given.labels]
        return replace(given, probabilities=sigmoid(logits).astype(np.float32), evidence=None)

    def _inputs(self, scores: Scores) -> Floats:
        return log_odds(scores.values) if self.bounded_ else scores.values.astype(float)


def _fit_sigmoids(z: Floats, target: Floats, group: Ints, prior: Floats, pull: float) -> Floats:
    """Newton's method on every group's (slope, offset) at once, halving steps that overshoot."""
    size = prior.shape[1]
    best, step, lowest = prior.copy(), np.zeros_like(prior), np.full(size, np.inf)
    for _ in range(60):
        trial = best + step
        logits = trial[0][group] * z + trial[1][group]
        p = sigmoid(logits)
        losses = np.maximum(logits, 0) - np.log(np.maximum(p, 1 - p)) - target * logits
        loss = np.bincount(group, losses, size) + pull / 2 * ((trial - prior) ** 2).sum(axis=0)
        residual, weight = p - target, p * (1 - p)
        ga, gb, haa, hab, hbb = (
            np.bincount(group, each, size)
            for each in (residual * z, residual, weight * z * z, weight * z, weight)
        )
        ga, gb = np.array([ga, gb]) + pull * (trial - prior)
        haa, hbb = haa + pull, hbb + pull
        newton = np.array([hab * gb - hbb * ga, hab * ga - haa * gb]) / (haa * hbb - hab**2)
        better = loss <= lowest + 1e-9
        best, lowest = np.where(better, trial, best), np.where(better, loss, lowest)
        step = np.where(better, newton, step / 2)
        if np.abs(step).max(initial=0) < 1e-2:
            break
    return best + step
