"""Bring your own scores: a model that looks items up in another model's score matrix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlrej import presets
from mlrej.calibration.platt import are_probabilities, log_odds
from mlrej.collection import Item
from mlrej.decider import Decider
from mlrej.errors import InputError
from mlrej.evaluation import chance
from mlrej.explain import Explanation
from mlrej.formats.score_matrix import ScoreMatrix, some_of
from mlrej.method import probabilities
from mlrej.model import Model
from mlrej.pipeline import MIN_ITEMS
from mlrej.scores import HeldOut, Mask, Scores, encode_labels
from mlrej.utils.progress import Progress, silent


@dataclass
class ExternalScores(Model):
    """A `Model` that trains no classifier. It only learns how far to trust the given scores.

    Its estimates hold only if the other model had not been trained on the labelled items that it
    scored: give out-of-fold scores, or scores for a test part.

    Attributes
    ----------
    notes_ : list of str
        Mismatches between the scores and the items that were not bad enough to stop at, and any
        sign that the scores are inverted, constant or no better than chance.
    further_ids_ : list of str
        The IDs that only the scores have.
    used_ : list of int
        The position among the items of each row of `held_out_`.
    """

    def fit_scores(
        self,
        matrix: ScoreMatrix,
        items: Sequence[Item],
        representative: Mask | None = None,
        further_ids: bool = False,
    ) -> Self:
        """Match the matrix with a collection's items, of which the labelled ones teach.

        `representative` is aligned with `items`. Only with `further_ids` may the matrix have IDs
        that no item has, and it must still have some in common with them.
        """
        if self.settings.scorer or self.settings.encoder:
            raise InputError("Scores from another model take the place of a scorer and an encoder.")
        decider = presets.decider(self.settings)
        self.rows_ = {name: row for row, name in enumerate(matrix.ids)}
        known = {item.id for item in items}
        self.further_ids_ = [name for name in matrix.ids if name not in known]
        if self.further_ids_ and not (further_ids and known & self.rows_.keys()):
            lacking = sorted(known.difference(matrix.ids))
            hint = f" Items without scores: {some_of(lacking)}." if lacking else ""
            strangers = some_of(self.further_ids_)
            if matrix.ids == [str(row) for row in range(len(matrix.ids))]:
                raise InputError(
                    "The scores have no ID column, only row numbers from 0. Add a column named "
                    f"'id' with each item's ID, such as {some_of([items[0].id])}."
                )
            raise InputError(
                f"These IDs have scores but are not in the collection: {strangers}.{hint}"
            )
        used = [at for at, item in enumerate(items) if item.can_train and item.id in self.rows_]
        if len(used) < MIN_ITEMS:
            raise InputError(
                f"Judging scores takes at least {MIN_ITEMS} labelled items that have them, "
                f"and there are {len(used)}. Items in a test part do not count."
            )
        self.used_, self.record_ = used, None
        label_sets = [items[at].labels or () for at in used]
        unscored = sorted(set().union(*label_sets) - set(matrix.labels))
        self.notes_ = _notes(matrix, items, unscored)
        self.kind_, self.labels_ = items[0].kind, matrix.labels + unscored
        self.n_used_ = len(self.labels_)
        given = replace(matrix.scores, n_labels=len(self.labels_))
        inputs = (
            replace(given, values=log_odds(given.values)) if are_probabilities(given) else given
        )

        rows = np.array([self.rows_[items[at].id] for at in used])
        Y = encode_labels(label_sets, self.labels_)
        self.notes_ += filter(None, [chance.warning(given[rows], Y)])
        folds = np.random.default_rng(self.settings.seed).permutation(len(rows)) % MIN_ITEMS
        calibrator = presets.calibrator(self.settings)
        unseen = _with_probabilities(
            given[rows], calibrator.fit_out_of_fold(inputs[rows], Y, folds)
        )
        self.scores_ = _with_probabilities(given, calibrator.calibrate(inputs))
        fair = np.ones(len(items), bool) if representative is None else np.asarray(representative)
        self.known_ = HeldOut(unseen, Y, folds, fair[used])
        self.fitted_decider_ = decider.fit(self.known_)
        return self

    @property
    def held_out_(self) -> HeldOut:
        return self.known_

    @property
    def decider_(self) -> Decider:
        return self.fitted_decider_

    def scores(self, items: Sequence[Item], progress: Progress = silent) -> Scores:
        if missing := [item.id for item in items if item.id not in self.rows_]:
            raise InputError(
                f"The imported scores have no row for these items: {some_of(missing)}. "
                "Import scores that cover them, or train a model."
            )
        return self.scores_[np.array([self.rows_[item.id] for item in items], int)]

    def explain(
        self, items: Sequence[Item], label_numbers: Sequence[Sequence[int]]
    ) -> list[Explanation]:
        return [Explanation({}, []) for _ in items]


def _with_probabilities(given: Scores, calibrated: Scores) -> Scores:
    """A calibrator may rescore and reorder, but rules should read the scores as given."""
    rows, p = np.arange(len(given))[:, None], np.empty(given.labels.shape, np.float32)
    p[rows, given.labels.argsort()] = probabilities(calibrated)[rows, calibrated.labels.argsort()]
    return replace(given, probabilities=p, unlisted=calibrated.unlisted)


def check_distinct(labelled: Sequence[Item], new: Iterable[Item]) -> Iterator[Item]:
    """Pass on the items of a second file, unless one would get a different item's scores."""
    by_id = {item.id: item for item in labelled}
    for item in new:
        if (other := by_id.get(item.id)) and not _is_same(item, other):
            raise InputError(
                f"Both files have an item with the ID {some_of([item.id])}, and scores are looked "
                "up by ID. Give each item an ID of its own, in both files and in the scores. "
                "Rows without an ID column are numbered from 1."
            )
        yield item


def _is_same(item: Item, other: Item) -> bool:
    """Whether one ID in two files is known to mean one item. A bare number could be a row's."""
    if item.kind != other.kind or (item.title, item.text) != (other.title, other.text):
        return False
    if item.features and other.features:
        return np.array_equal(item.features.values, other.features.values, equal_nan=True)
    if item.photo and other.photo:
        return item.photo.read() == other.photo.read()
    return bool(item.title or item.text) or not item.id.isdecimal()


def _notes(matrix: ScoreMatrix, items: Sequence[Item], unscored: Sequence[str]) -> list[str]:
    in_use = {label for item in items for label in item.labels or ()}
    unknown = [label for label in matrix.labels if label not in in_use]
    # Both at once is the sign of labels that are spelt differently.
    if unknown and unscored:
        raise InputError(
            f"The label names do not match. Only in the scores: {some_of(unknown)}. "
            f"Only in the collection: {some_of(unscored)}."
        )
    scored = set(matrix.ids)
    lacking = [item.id for item in items if item.id not in scored]
    notes = {
        "These labels have scores, but no labelled item has them": unknown,
        "These labels have no scores, so they count as missed": unscored,
        "These items have no scores and are left out": lacking,
    }
    return [f"{text}: {some_of(names)}." for text, names in notes.items() if names]
