import numpy as np
import pytest

from mlrej.scores import HeldOut, Scores, label_matrix


@pytest.fixture(params=range(12))
def awkward(request):
    """Small (scores, Y) with tied scores, an item with no label and a label with no item."""
    rng = np.random.default_rng(request.param)
    Y = rng.random((14, 4)) < 0.4
    Y[0], Y[:, 3] = False, False
    Y[1, 0] = True
    return np.round(Y + rng.normal(size=Y.shape), request.param % 2) / 2, Y


@pytest.fixture
def collection():
    """Makes a HeldOut whose scores are the log-odds of its labels, which grow rarer."""

    def make(n=1500, n_labels=12, seed=0, keep=None):
        rng = np.random.default_rng(seed)
        odds = rng.normal(size=(n, n_labels)) * 3 - np.linspace(1, 8, n_labels)
        Y = rng.random(odds.shape) < 1 / (1 + np.exp(-odds))
        return HeldOut(Scores.of(odds, keep), label_matrix(Y), np.arange(n) % 5, np.ones(n, bool))

    return make
