"""Synthetic items whose labels are drawn from the very probabilities that the decisions hold."""

from dataclasses import replace

import numpy as np

from mlrej.scores import Decisions, Scores, label_matrix


def decided(p, reliability=None):
    scores = Scores.of(p)
    if reliability is None:
        reliability = 1 - 2 * np.minimum(p, 1 - p).mean(axis=1)
    return Decisions(replace(scores, probabilities=scores.values), scores.values > 0.5, reliability)


def draw(rng, n, n_labels=6, sharpness=1.0):
    """Each item has one likely label, and some items are much harder than others."""
    logits = rng.normal(-3, 1.5, (n, n_labels))
    logits[np.arange(n), rng.integers(n_labels, size=n)] += 5
    p = 1 / (1 + np.exp(-logits * sharpness * rng.uniform(0.5, 3, (n, 1))))
    return decided(p), label_matrix(rng.random(p.shape) < p)
