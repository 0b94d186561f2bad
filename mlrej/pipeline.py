"""From matrices to decisions: the steps that `Model` and `RejectClassifier` share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from mlrej import presets
from mlrej.calibration import Calibrator
from mlrej.calibration.as_scored import AsScored
from mlrej.calibration.familiarity import Familiarity
from mlrej.calibration.lessons import Lessons
from mlrej.errors import InputError
from mlrej.evaluation.copies import large_copy_groups
from mlrej.evaluation.folds import assign_folds
from mlrej.scorers import Scorer
from mlrej.scorers.kernel.dense import in_item_order
from mlrej.scores import HeldOut, Ints, LabelMatrix, Mask, Scores, Views
from mlrej.settings import Settings
from mlrej.utils.progress import Progress, silent, span
from mlrej.utils.threads import in_threads, reported

MIN_ITEMS = 5
"""One for each fold."""
_CHUNK = 512


@dataclass
class Pipeline:
    """A scorer, a calibrator and a decider, each fitted on the held-out output of the last.

    Parameters
    ----------
    zero_is_blank : bool
        Whether a dense row of zeros means that nothing was recognised. A sparse one always does.
    """

    settings: Settings
    zero_is_blank: bool = False

    def fit(
        self,
        views: Views,
        Y: LabelMatrix,
        representative: Mask | None = None,
        progress: Progress = silent,
        content: Any = None,
        steps: tuple[Scorer, Calibrator] | None = None,
    ) -> Self:
        """Fit on views of the training items.

        `content` decides which items are near-duplicates, if not the first view.
        `steps` take the place of the preset's scorer and calibrator.
        """
        content = views[0] if content is None else content
        blank = self._blank(views)
        usable = np.flatnonzero(~blank)
        if len(usable) < MIN_ITEMS:
            raise InputError(
                f"Training needs at least {MIN_ITEMS} labelled items that are not blank, "
                f"and has {len(usable)}."
            )
        if not Y[usable].nnz:
            raise InputError("None of the training items has a label.")
        self.lessons_: tuple[Lessons, ...] = ()
        self.scorer_, self.calibrator_ = steps or (
            presets.scorer(self.settings, views, Y),
            presets.calibrator(self.settings),
        )
        progress("Dividing the items into folds", 0)
        groups = [usable[rows] for rows in large_copy_groups(_rows(views, usable)[0], Y[usable])]
        stand_ins, counted = _stand_ins(groups, len(blank))
        kept, places = np.unique(stand_ins, return_inverse=True)
        groups = [np.unique(places[rows]) for rows in groups]
        scores, folds = self._fit_out_of_fold(
            _rows(views, kept), _rows([content], kept)[0], Y[kept], groups, progress
        )
        if representative is not None:
            counted &= np.asarray(representative, bool)
        self.held_out_ = HeldOut(scores[places] if groups else scores, Y, folds[places], counted)
        progress("Choosing thresholds", 0.95)
        self.decider_ = presets.decider(self.settings).fit(self.held_out_)
        return self

    def fit_unchecked(self, scorer: Scorer, calibrator: AsScored, sample: Views) -> Self:
        """For a fitted scorer with too few labelled items to hold any out.

        The decider is fitted to labels that are drawn from the probabilities of a `sample` of the
        collection. `held_out_` is empty, so there is no estimate and nothing may be accepted.
        """
        self.scorer_, self.calibrator_ = scorer, calibrator
        self.lessons_ = ()
        self.familiarity_: Familiarity | None = None
        scores = replace(calibrator.calibrate(scorer.scores(sample)), blank=self._blank(sample))
        n, Y = len(scores), scores.drawn(self.settings.seed)
        # Nearly every item has a label, which lets the likeliest one through more easily.
        is_first, is_empty = np.arange(scores.labels.shape[1]) == 0, np.diff(Y.indptr) == 0
        Y += scores.select(is_first & is_empty[:, None])
        folds, fair = np.arange(n) % MIN_ITEMS, np.ones(n, bool)
        self.decider_ = presets.decider(self.settings).fit(HeldOut(scores, Y, folds, fair))
        self.held_out_ = HeldOut(scores[:0], Y[:0], folds[:0], fair[:0])
        return self

    def accustom(self, collection: Views) -> None:
        """Count as familiar the collection that the training items were drawn from by lot."""
        assert self.familiarity_
        scores = self.scores(lambda rows: [X[rows] for X in collection], collection[0].shape[0])
        known = np.flatnonzero(~self._blank(collection))
        self.familiarity_.accustom(_rows(collection, known), scores[known])
        nobody = np.zeros(len(self.held_out_.scores), bool)
        self.held_out_ = replace(
            self.held_out_, scores=replace(self.held_out_.scores, unfamiliar=nobody)
        )

    def learn(
        self, views: Views, yes: LabelMatrix, no: LabelMatrix, training: Views, picked: bool
    ) -> None:
        """Learn from answers about single labels of items other than the `training` items."""
        scores = self.scores(lambda rows: [X[rows] for X in views], yes.shape[0])
        lessons = Lessons(picked).fit(views, scores, yes, no, training if picked else views)
        self.lessons_ += (lessons,)
        if len(self.held_out_.folds):
            revised = lessons.revise(self.held_out_.scores, training)
            self.held_out_ = replace(self.held_out_, scores=revised)
            self.decider_ = presets.decider(self.settings).fit(self.held_out_)

    def widen(self, n_labels: int) -> None:
        """Make room for labels that the scorer does not know, after its own."""
        Y = self.held_out_.Y.copy()
        Y.resize(Y.shape[0], n_labels)
        scores = replace(self.held_out_.scores, n_labels=n_labels)
        self.held_out_ = replace(self.held_out_, scores=scores, Y=Y)
        self.decider_ = presets.decider(self.settings).fit(self.held_out_)

    def scores(
        self,
        views_of: Callable[[slice], Views],
        n_items: int,
        progress: Progress = silent,
        threads: bool = True,
    ) -> Scores:
        """Score new items a chunk at a time. `views_of` gives the views of some of them."""
        if not n_items:
            return self.held_out_.scores[:0]
        chunks = [slice(start, start + _CHUNK) for start in range(0, n_items, _CHUNK)]
        each = in_threads if threads and len(chunks) > 1 else map
        parts = each(lambda rows: self._score_chunk(views_of(rows)), chunks)
        return Scores.concatenate(reported(parts, len(chunks), "Labelling", progress))

    def _score_chunk(self, views: Views) -> Scores:
        scores = self.calibrator_.calibrate(self.scorer_.scores(views))
        for lessons in self.lessons_:
            scores = lessons.revise(scores, views)
        blank = self._blank(views)
        if self.familiarity_:  # Models in format 1 have none.
            scores = replace(
                scores, unfamiliar=self.familiarity_.unfamiliar(views, scores) & ~blank
            )
        return replace(scores, n_labels=self.held_out_.scores.n_labels, evidence=None, blank=blank)

    def _fit_out_of_fold(
        self,
        views: Views,
        content: Any,
        Y: LabelMatrix,
        copy_groups: Sequence[Ints],
        progress: Progress,
    ) -> tuple[Scores, Ints]:
        """Fit all but the decider, and return the held-out scores and the folds."""
        blank = self._blank(views)
        usable = np.flatnonzero(~blank)
        seen = _rows(views, usable)
        folds = np.empty(len(blank), np.int32)
        folds[usable] = assign_folds(
            _rows([content], usable)[0], Y[usable], seed=self.settings.seed
        )
        for rows in copy_groups:
            folds[rows] = folds[rows[0]]
        folds[blank] = np.arange(blank.sum()) % (folds[usable].max() + 1)

        learning = span(progress, 0.1, 0.8)
        scores = self.scorer_.fit_out_of_fold(seen, Y[usable], folds[usable], learning)
        progress("Learning how far to trust the scores", 0.8)
        scores = self.calibrator_.fit_out_of_fold(scores, Y[usable], folds[usable])
        scores = replace(scores, evidence=None)
        self.familiarity_ = Familiarity()
        unfamiliar = np.zeros(len(blank), bool)
        unfamiliar[usable] = self.familiarity_.fit_out_of_fold(
            seen, scores, Y[usable], folds[usable]
        )
        if blank.any():
            unseen = self.scorer_.scores(_rows(views, np.flatnonzero(blank)))
            parts = [scores, self.calibrator_.calibrate(unseen)]
            scores = in_item_order(parts, [usable, np.flatnonzero(blank)])
        return replace(scores, blank=blank, unfamiliar=unfamiliar), folds

    def _blank(self, views: Views) -> Mask:
        X = views[0]
        if sparse.issparse(X):
            return np.asarray(X.indptr[1:] == X.indptr[:-1])
        return np.asarray(~X.any(axis=1) & self.zero_is_blank)


def _rows(views: Views, rows: Ints) -> Views:
    """`rows` are distinct and in rising order, so all of them need no copy."""
    return views if len(rows) == views[0].shape[0] else [_some(view, rows) for view in views]


def _some(X: Any, rows: Ints) -> Any:
    """Leaving out only empty rows needs no copy of the values."""
    if sparse.issparse(X) and np.diff(X.indptr)[rows].sum() == X.nnz:
        starts = np.append(X.indptr[rows], X.indptr[-1])
        return sparse.csr_array((X.data, X.indices, starts), (len(rows), X.shape[1]))
    return X[rows]


def _stand_ins(copy_groups: Sequence[Ints], n_items: int) -> tuple[Ints, Mask]:
    """The row that is trained on in each row's place, and which rows count in estimates.

    A few copies of each group teach, in case their labels differ, and one counts.
    """
    stand_ins, counted = np.arange(n_items), np.ones(n_items, bool)
    n_teaching = max(3, (n_items - sum(map(len, copy_groups))) // 20)
    for rows in copy_groups:
        stand_ins[rows[n_teaching:]] = rows[0]
        counted[rows[1:]] = False
    return stand_ins, counted
