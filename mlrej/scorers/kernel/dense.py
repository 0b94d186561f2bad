"""What the scorers for dense features share."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Scores

CHUNK = 2048
"""Rows scored at a time."""


def rows_of(views: Sequence[Any], rows: Ints) -> list[Floats]:
    """Some rows of each view, as arrays."""
    parts = [view[rows] for view in views]
    return [part.toarray() if sparse.issparse(part) else np.asarray(part) for part in parts]


def score_rows(rows: Ints, score: Callable[[Ints], Floats], keep: int) -> Scores:
    """Shortlist items without ever holding all their scores."""
    pieces = np.array_split(rows, len(rows) // CHUNK + 1)
    return Scores.concatenate([Scores.of(score(piece), keep) for piece in pieces])


def groups_of(folds: Ints) -> list[Ints]:
    return [np.flatnonzero(folds == fold) for fold in np.unique(folds)]


def commonest_labels(Y: LabelMatrix, count: int) -> Mask:
    columns: Mask = Y[:, np.argsort(-Y.sum(axis=0), kind="stable")[:count]].toarray()
    return columns


def in_item_order(parts: Iterable[Scores], rows: Sequence[Ints]) -> Scores:
    """Join the scores of groups of rows that together cover the collection, one part at a time."""
    n, joined = sum(map(len, rows)), dict[str, Any]()
    for part, own in zip(parts, rows, strict=True):
        joined = joined or {
            name: np.empty((n, *each.shape[1:]), each.dtype) for name, each in part.arrays().items()
        }
        for name, array in joined.items():
            array[own] = getattr(part, name)
    return Scores(n_labels=part.n_labels, **joined)


def sample_rows(Y: LabelMatrix, size: int, seed: int) -> Ints:
    """At most `size` rows in rising order: random, but for an example of each label first."""
    order = np.random.default_rng(seed).permutation(Y.shape[0])
    if len(order) > size:
        by_label = Y[order].tocsc()
        first = np.unique(by_label.indices[by_label.indptr[:-1][np.diff(by_label.indptr) > 0]])
        order = np.concatenate([order[first], np.delete(order, first)])
    return np.sort(order[:size])


def squared_distances(A: Floats, B: Floats) -> Floats:
    distances: Floats = A @ B.T
    distances *= -2
    distances += np.einsum("ij,ij->i", A, A)[:, None]
    distances += np.einsum("ij,ij->i", B, B)
    return np.maximum(distances, 0, out=distances)
