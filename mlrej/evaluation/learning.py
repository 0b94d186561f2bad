"""Starting from nothing: what to tag first, when to train, and whether more tagging pays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from mlrej.collection import Item
from mlrej.features.fields.roles import fields_of
from mlrej.metrics import examples, quality
from mlrej.scores import Floats, Ints, LabelMatrix, encode_labels
from mlrej.utils.progress import Progress, silent, span

FIRST_BATCH = 100
ENOUGH_ITEMS = 50
ENOUGH_WITH_NAMES = 20
"""Where the labels' names do well, the first tags are needed mainly for an estimate."""
ENOUGH_EXAMPLES = 5
WORTHWHILE_GAIN = 0.01
"""Doubling the tags pays while it is expected to add this much to F."""
_SMALLEST_FIT = 20


class Advice(NamedTuple):
    worthwhile: bool
    reason: str


def first_batch(n_unlabelled: int, n_labels: int = 0, seed: int = 0) -> Ints:
    """Positions of the items to tag first, in the order in which to tag them.

    They are drawn by lot, so they are representative wherever the tagger stops, and the first
    estimates can rest on them. A larger vocabulary gets a larger batch.

    Parameters
    ----------
    n_unlabelled, n_labels : int
        The numbers of items to draw from, and of labels in the vocabulary.
    seed : int

    Returns
    -------
    array of int
    """
    size = np.clip(ENOUGH_EXAMPLES * n_labels, FIRST_BATCH, 3 * FIRST_BATCH)
    return np.random.default_rng(seed).permutation(n_unlabelled)[:size]


def training_advice(Y: LabelMatrix) -> Advice:
    """Whether the items labelled so far are enough to learn from.

    Parameters
    ----------
    Y : label matrix

    Returns
    -------
    Advice
        Whether training is worthwhile, and why.
    """
    n, counts = Y.shape[0], examples(Y)
    if n < ENOUGH_ITEMS:
        return Advice(False, f"Tag {ENOUGH_ITEMS - n} more before training.")
    learnable = counts[counts >= ENOUGH_EXAMPLES]
    share = learnable.sum() / max(counts.sum(), 1)
    seen = f"{ENOUGH_EXAMPLES} or more examples"
    if not share or (share < 0.5 and n < 10 * FIRST_BATCH):
        return Advice(False, f"Tag {ENOUGH_ITEMS} more: most labels do not yet have {seen}.")
    return Advice(True, f"Training is worthwhile: labels with {seen} cover {share:.0%} of the use.")


@dataclass(frozen=True)
class LearningCurve:
    """Estimated F with no review, on the same items, as the training set doubles."""

    sizes: Ints
    f: Floats

    @property
    def gain(self) -> float:
        """What the next doubling is expected to add: errors tend to fall as a power of size."""
        errors = np.maximum(1 - self.f[-3:], 1e-4)
        if len(errors) < 2:
            return float(errors[-1] / 4)
        power = np.polyfit(np.log2(self.sizes[-3:]), np.log2(errors), 1)[0]
        return float(errors[-1] * (1 - 2 ** min(power, 0)))

    @property
    def advice(self) -> Advice:
        more = f"Tagging another {self.sizes[-1]:,} items"
        if self.gain >= WORTHWHILE_GAIN:
            return Advice(True, f"{more} should raise F by about {self.gain:.2f}.")
        return Advice(False, f"{more} should raise F by less than {WORTHWHILE_GAIN}.")


def learning_curve(model: Any, items: Sequence[Item], progress: Progress = silent) -> LearningCurve:
    """Refit on an eighth, a quarter and a half of the `items` that a `Model` was trained on.

    The three fits together cost about as much as the model did.

    Parameters
    ----------
    model : Model
    items : list of Item
        In the order in which the model had them.
    progress : callable, optional

    Returns
    -------
    LearningCurve
        The estimated F at each size, and what the next doubling would add.
    """
    held_out = model.held_out_
    n, fair = len(items), held_out.representative
    # Whole folds go first, so that the rest hold no near-duplicates of what a small model saw.
    order = np.lexsort((np.random.default_rng(0).random(n), held_out.folds))
    sizes = [n // part for part in (8, 4, 2) if n // part >= _SMALLEST_FIT]

    def f(predicted: LabelMatrix, rows: Ints) -> float:
        settings, kept = model.settings, fair[rows]
        truth = held_out.Y[rows[kept]]
        truth.resize(truth.shape[0], predicted.shape[1])  # A smaller model composes other headings.
        return quality(truth, predicted[kept], settings.objective, settings.beta).f

    found = []
    for size in sizes:
        seen, rest = order[:size], order[size:]
        if not held_out.Y[seen].nnz:
            found.append(0.0)
            continue
        step = span(progress, size / n, 2 * size / n)
        some = [items[i] for i in seen]
        present = {name for item in some for name in fields_of(item)}
        fields = [
            name for name, objection in model.fields_.items() if name in present and not objection
        ]
        small = replace(model, settings=replace(model.settings, fields=fields))
        small.fit(some, fair[seen], step)
        own = small.decider_.cross_fit(small.held_out_).predicted
        guess = sparse.vstack([own, small.decide([items[i] for i in rest]).predicted])
        renamed = guess @ encode_labels([[name] for name in small.labels_], model.labels_, True)
        found.append(f(renamed.tocsr(), order))
    found.append(f(model.decider_.cross_fit(held_out).predicted, np.arange(n)))
    return LearningCurve(np.array([*sizes, n]), np.array(found))
