"""Cutting tables of scores down to each item's best labels."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from mlrej.scorers.products import Rows, product_at
from mlrej.scores import Floats, Ints, LabelMatrix, Scores

_PER_CANDIDATE = ("labels", "values", "probabilities", "evidence", "redundant")
_MOST_RIVALS = 50
_ROWS_AT_ONCE = 50_000
_AFFORDABLE_PAIRS = 800_000
_MANY_ITEMS = 200_000


def shortlist_length(Y: LabelMatrix) -> int:
    """Room for the labels of nearly every item, and for some rivals.

    A few items with far more labels get room too, if the collection is small enough to afford it.
    """
    counts = np.diff(Y.indptr)
    usual = np.quantile(counts, 0.98)
    length = 8 + usual + min(usual, _MOST_RIVALS)
    if counts.max() > 1.25 * length:
        length = max(length, min(8 + counts.max(), _AFFORDABLE_PAIRS / len(counts)))
    return int(min(Y.shape[1], length))


def best_columns(values: Floats, keep: int) -> Ints:
    """(n, keep): the columns of each row's highest values, highest first."""
    if len(values) > _ROWS_AT_ONCE:  # Sorting takes several times the table's memory.
        starts = range(0, len(values), _ROWS_AT_ONCE)
        return np.concatenate(
            [best_columns(values[at : at + _ROWS_AT_ONCE], keep) for at in starts]
        )
    if values.shape[1] <= 2 * keep:
        return np.argsort(-values, axis=1, kind="stable")[:, :keep].astype(np.int32)
    rows = np.arange(len(values))[:, None]
    best = np.sort(np.argpartition(-values, keep - 1, axis=1)[:, :keep], axis=1)
    return best[rows, np.argsort(-values[rows, best], axis=1, kind="stable")].astype(np.int32)


def shortlist(table: Floats, keep: int) -> Scores:
    labels = best_columns(table, keep)
    return Scores(labels, table[np.arange(len(table))[:, None], labels], table.shape[1])


def reordered(scores: Scores, keep: int | None = None) -> Scores:
    """Sort shortlists whose values have changed."""
    at = np.arange(len(scores))[:, None], best_columns(scores.values, keep or scores.n_labels)
    fields = {name: getattr(scores, name) for name in _PER_CANDIDATE}
    return replace(scores, **{name: each[at] for name, each in fields.items() if each is not None})


def blended(first: Scores, second: Scores, share: float, keep: int | None = None) -> Scores:
    """Move the first scores towards a second opinion, and keep the difference as evidence.

    A label that is off the second shortlist gets the lowest score on it.
    """
    lowest = second.values[:, -1:]
    starts, columns, values = Rows.even(second.labels, second.values - lowest)
    table = sparse.csr_array((values, columns, starts), (len(second), second.n_labels))
    own_row = Rows.even(np.arange(len(second))[:, None], np.ones_like(lowest))
    difference = product_at(own_row, table, first.labels) + lowest - first.values
    moved = replace(first, values=first.values + share * difference)
    return reordered(with_evidence(moved, [difference]), keep)


def stacked(signals: list[Floats], shape: tuple[int, ...]) -> Floats:
    """(n, k, signals) from arrays that are (n, k), or (n, 1) if they describe the whole item."""
    out = np.empty((len(signals), *shape), np.float32)
    for layer, signal in zip(out, signals, strict=True):
        layer[:] = signal
    return out.transpose(1, 2, 0)


def with_evidence(scores: Scores, signals: list[Floats]) -> Scores:
    return replace(scores, evidence=stacked([*evidence_of(scores), *signals], scores.labels.shape))


def evidence_of(scores: Scores) -> list[Floats]:
    return [] if scores.evidence is None else list(scores.evidence.transpose(2, 0, 1))


def compact(scores: Scores, n_items: int) -> Scores:
    """Held-out evidence takes most of a large training's memory, and three digits of it suffice."""
    if n_items <= _MANY_ITEMS or scores.evidence is None:
        return scores
    return replace(scores, evidence=scores.evidence.astype(np.float16))
