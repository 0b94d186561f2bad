"""Scores: the seam between classifiers and everything that decides."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mlrej.errors import InputError

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
LabelMatrix: TypeAlias = sparse.csr_array
"""Boolean, items by labels."""
Views: TypeAlias = list[Any]
"""Float32 matrices, dense or CSR, with one row for each item.

The first view decides which items are alike, and a row of zeros in it marks a blank item.
"""

NEVER = -20
"""The held-out score of a label that had no example to be learned from."""


@dataclass(frozen=True)
class Scores:
    """Each item's shortlist of k distinct labels, highest score first.

    With a small vocabulary k may be every label. A label that is off an item's shortlist is never
    assigned to it, and counts as a false negative if it is true.

    Parameters
    ----------
    labels, values : arrays of shape (n, k)
        Label numbers, and their finite scores. `Scores.of` makes them from a full table.
    n_labels : int
    probabilities : array of shape (n, k), optional
        Once calibrated. They need not fall along a row as the scores do.
    evidence : array of shape (n, k, e), optional
        Further signals from the scorer, for the calibrator alone.
    blank : boolean array of shape (n,), optional
        Items with nothing that the model recognises. They are the least reliable.
    unlisted : array of shape (n,), optional
        How many true labels each item is expected to have off its shortlist.
    unfamiliar : boolean array of shape (n,), optional
        Items that are unlike any that the model was trained on.
    redundant : boolean array of shape (n, k), optional
        Labels that are never chosen, since a likelier form of the same heading is listed.
    """

    labels: Ints
    values: Floats
    n_labels: int
    probabilities: Floats | None = None
    evidence: Floats | None = None
    blank: Mask | None = None
    unlisted: Floats | None = None
    unfamiliar: Mask | None = None
    redundant: Mask | None = None

    @classmethod
    def of(cls, scores: Any, keep: int | None = None) -> Scores:
        """Shortlist the `keep` best labels (default: all) of an items-by-labels array."""
        if isinstance(scores, Scores):
            return scores
        dense = np.asarray(scores)
        if dense.dtype.kind != "f":
            dense = dense.astype(float)
        if dense.ndim != 2 or not np.isfinite(dense).all():
            raise InputError("Scores must be a table of finite numbers, items by labels.")
        order = np.argsort(-dense, axis=1, kind="stable")[:, :keep].astype(np.int32)
        return cls(order, np.take_along_axis(dense, order, axis=1), dense.shape[1])

    @classmethod
    def concatenate(cls, parts: Iterable[Scores]) -> Scores:
        """Join one or more parts. Buffers grow in place, so a stream is never held twice."""
        buffers: dict[str, bytearray] = defaultdict(bytearray)
        stream = iter(parts)
        first = next(stream)
        for part in chain([first], stream):
            for name, like in first.arrays().items():
                buffers[name] += np.asarray(getattr(part, name), like.dtype).tobytes()
        joined: dict[str, Any] = {
            name: np.frombuffer(buffers[name], like.dtype).reshape(-1, *like.shape[1:])
            for name, like in first.arrays().items()
        }
        return replace(first, **joined)

    def arrays(self) -> dict[str, Any]:
        """The fields that are present and have a row for each item."""
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: slice | Ints | Mask) -> Scores:
        return replace(self, **{name: array[rows] for name, array in self.arrays().items()})

    @property
    def unknown(self) -> Mask:
        """(n,) items that are blank or unfamiliar, so that their probabilities mean little."""
        marks = [each for each in (self.blank, self.unfamiliar) if each is not None]
        return np.asarray(np.any([np.zeros(len(self), bool), *marks], axis=0))

    @property
    def expected_labels(self) -> Floats:
        """(n,) how many true labels each item is expected to have, on its shortlist or off it."""
        assert self.probabilities is not None
        unlisted = 0 if self.unlisted is None else self.unlisted
        return np.asarray(self.probabilities.sum(axis=1, dtype=float) + unlisted)

    def drawn(self, seed: int = 0) -> LabelMatrix:
        """Labels drawn by their probabilities, to stand in where the true ones are unknown."""
        assert self.probabilities is not None
        return self.select(
            np.random.default_rng(seed).random(self.labels.shape) < self.probabilities
        )

    def hits(self, Y: LabelMatrix) -> Mask:
        """(n, k): which shortlisted labels are set in `Y`."""
        if not self.labels.size:
            return np.zeros(self.labels.shape, bool)
        rows = np.repeat(np.arange(len(self)), self.labels.shape[1])
        return np.asarray(Y[rows, self.labels.ravel()], bool).reshape(self.labels.shape)

    def select(self, chosen: Mask) -> LabelMatrix:
        """The label matrix of an (n, k) choice from the shortlists."""
        starts = np.concatenate([[0], np.cumsum(chosen.sum(axis=1))])
        ones = np.ones(starts[-1], bool)
        shape = (len(self), self.n_labels)
        return sparse.csr_array((ones, self.labels[chosen], starts), shape).sorted_indices()


@dataclass(frozen=True)
class Decisions:
    """What would be assigned to each item, and how far that can be trusted."""

    scores: Scores
    chosen: Mask
    """(n, k), aligned with the shortlists."""
    reliability: Floats
    """(n,), from 0 to 1: the share of held-out items that were less reliable than this one."""
    objections: Ints | None = None
    """(n,) once screened: why an item may not be accepted, or 0. See `reject.evidence`."""

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: slice | Ints | Mask) -> Decisions:
        objections = None if self.objections is None else self.objections[rows]
        return Decisions(self.scores[rows], self.chosen[rows], self.reliability[rows], objections)

    @property
    def acceptable(self) -> Mask:
        return np.ones(len(self), bool) if self.objections is None else self.objections == 0

    @property
    def assigned(self) -> Mask:
        """(n, k): the labels that items get with no review."""
        return self.chosen & self.acceptable[:, None]

    @property
    def predicted(self) -> LabelMatrix:
        return self.scores.select(self.chosen)


@dataclass(frozen=True)
class HeldOut:
    """The training items, each scored and calibrated without its own fold."""

    scores: Scores
    Y: LabelMatrix
    folds: Ints
    representative: Mask
    """False for items tagged after rejection: they teach, but stay out of every estimate."""


def label_matrix(Y: Any) -> LabelMatrix:
    """A dense or sparse 0/1 array as a label matrix."""
    matrix = sparse.csr_array(Y, dtype=bool, copy=True)
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix


def encode_labels(
    label_sets: Iterable[Sequence[str]], names: Sequence[str], extend: bool = False
) -> LabelMatrix:
    """The label matrix with a column for each of `names`, and with `extend` for the others too."""
    if extend:
        label_sets = list(label_sets)
        names = [*names, *sorted({name for labels in label_sets for name in labels} - set(names))]
    column = {name: number for number, name in enumerate(names)}
    indices, starts = list[int](), [0]
    for labels in label_sets:
        indices += [column[name] for name in labels]
        starts.append(len(indices))
    shape = (len(starts) - 1, len(names))
    return label_matrix(
        sparse.csr_array(
            (np.ones(len(indices), bool), np.array(indices, np.int32), np.array(starts)), shape
        )
    )
