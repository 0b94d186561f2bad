"""Correcting log odds from a few examples: ridge regression, weighed by a logistic regression."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import expit

from mlrej.scores import Floats, Mask, Views

_COPY = 0.999
_MOST_STEPS, _LONGEST_STEP = 25, 3


@dataclass
class Likeness:
    """Compares items with some fixed ones, by their first two views."""

    def fit(self, views: Views, typical: Views) -> Self:
        """Dense views are centred on the `typical` items; on only a few of them, less so."""
        self.centres_ = [
            None if sparse.issparse(X) else X.sum(axis=0) / (X.any(axis=1).sum() + 2)
            for X in typical[:2]
        ]
        self.columns_ = [X.T.tocsr() if sparse.issparse(X) else X.T for X in self.rows(views)]
        return self

    def rows(self, views: Views) -> Views:
        """Unit rows. A blank one stays blank."""
        return [
            unit_rows(X if centre is None else (X - centre) * X.any(axis=1, keepdims=True))
            for X, centre in zip(views, self.centres_, strict=False)
        ]

    def cosines(self, views: Views, without_copies: bool = False) -> list[Floats]:
        """A table for each view: these items by the fixed ones."""
        products = (X @ columns for X, columns in zip(self.rows(views), self.columns_, strict=True))
        tables = [each.toarray() if sparse.issparse(each) else each for each in products]
        return [each * (each < _COPY) for each in tables] if without_copies else tables

    def kernel(self, views: Views) -> Floats:
        """Linear in words, bell-shaped in dense vectors, with a constant for each label's rate."""
        parts = (
            cosines if centre is None else 2 * np.exp(2 * cosines - 2)
            for cosines, centre in zip(self.cosines(views), self.centres_, strict=True)
        )
        return np.asarray(sum(parts) + 0.1, np.float32)

    def near_kernel(self, views: Views) -> Floats:
        """Next to nothing, except between items that are much alike."""
        return np.asarray(4 * np.mean(self.cosines(views), axis=0).clip(0) ** 4, np.float32)


def unit_rows(X: Any) -> Any:
    scaled = X * (1 / np.sqrt(np.maximum((X * X).sum(axis=1), 1e-20)))[:, None]
    return sparse.csr_array(scaled, dtype=np.float32) if sparse.issparse(X) else scaled


def ridge(K: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights for columns of `targets`, and each row's prediction from a fit without it."""
    inverse = np.linalg.inv(K + np.eye(len(K)))
    weights = inverse @ targets
    return weights.astype(np.float32), targets - weights / inverse.diagonal()[:, None]


def logistic(signals: Floats, truth: Mask, prior: Floats, offset: Floats | float = 0) -> Floats:
    """The likeliest weights, by Newton's method with bounded steps.

    `prior` is Gaussian: a row of means and a row of standard deviations.
    """
    usual, spread = prior
    X, y = signals.reshape(-1, len(usual)).astype(float), truth.ravel()
    weights = np.array(usual, float)
    for _ in range(_MOST_STEPS):
        p = expit(X @ weights + offset)
        gradient = X.T @ (p - y) + (weights - usual) / spread**2
        step = np.linalg.solve((X.T * (p * (1 - p))) @ X + np.diag(spread**-2.0), gradient)
        change = np.abs(X @ step).max(initial=0)
        weights -= step / max(1, change / _LONGEST_STEP)
        if change < 0.01:
            break
    return weights


def root_change(p: Floats, change: Floats) -> Floats:
    """A change of probability, counted for more where the probability is low."""
    return np.asarray(np.sqrt((p + change).clip(0) + 0.01) - np.sqrt(p + 0.01))
