"""Cutting tables of scores down to each item's best labels."""

import numpy as np

from mlrej.scores import Floats, Ints, LabelMatrix, Scores


def shortlist_length(Y: LabelMatrix) -> int:
    """Room for the labels of nearly every item, and for as many rivals."""
    most = np.quantile(np.diff(Y.indptr), 0.98)
    return int(min(Y.shape[1], 100, 8 + 2 * most))


def best_columns(values: Floats, keep: int) -> Ints:
    """(n, keep): the columns of each row's highest values, highest first."""
    if values.shape[1] <= 2 * keep:
        return np.argsort(-values, axis=1, kind="stable")[:, :keep].astype(np.int32)
    rows = np.arange(len(values))[:, None]
    best = np.sort(np.argpartition(-values, keep - 1, axis=1)[:, :keep], axis=1)
    return best[rows, np.argsort(-values[rows, best], axis=1, kind="stable")].astype(np.int32)


def shortlist(table: Floats, keep: int) -> Scores:
    labels = best_columns(table, keep)
    return Scores(labels, table[np.arange(len(table))[:, None], labels], table.shape[1])


def stacked(signals: list[Floats], shape: tuple[int, ...]) -> Floats:
    """(n, k, signals) from arrays that are (n, k), or (n, 1) if they describe the whole item."""
    out = np.empty((len(signals), *shape), np.float32)
    for layer, signal in zip(out, signals, strict=True):
        layer[:] = signal
    return out.transpose(1, 2, 0)
