"""One model's view of one batch, under today's names for its labels."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mlrej.collection import Assignment, Source
from mlrej.errors import ProjectError
from mlrej.estimate import Estimate
from mlrej.project.store.batches import Batch
from mlrej.project.store.database import Rows
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.tags import Answer, Corrections
from mlrej.reject.outlook import labels_to_give
from mlrej.scores import Decisions, Floats, Ints, LabelMatrix, Mask, encode_labels
from mlrej.settings import Objective
from mlrej.suggestions import Suggestion, renamed, suggestions
from mlrej.trade_off import Answered, TradeOff

Answers = dict[int, dict[str, Answer]]
"""By row and label."""


class Suggested(NamedTuple):
    labels: list[Suggestion]
    reliability: float
    acceptable: bool


def after_answers(suggested: Suggested | None, answers: dict[str, Answer]) -> list[Assignment]:
    """An item's automatic labels, as yes-or-no answers have corrected them.

    A yes is evidence for its own label alone, so it lets no other label in.
    """
    return [
        Assignment(each.label, "automatic", each.probability)
        for each in (suggested.labels if suggested and suggested.acceptable else ())
        if each.label not in answers
    ] + [Assignment(name, by_person(each.suggested)) for name, each in answers.items() if each.yes]


def answers_and_edits(store: Store, rows: Rows | None = None) -> Answers:
    """What people have said of single labels."""
    return with_edits(store.questions.answers(rows), store.edits.standing(rows))


def with_edits(answers: Answers, corrections: Corrections) -> Answers:
    """A hand edit of one label is an answer, and overrules the others about that label."""
    answers = dict(answers)
    for row, correction in corrections.items():
        if not correction.whole:
            answers[row] = answers.get(row, {}) | correction.said
    return answers


def by_person(suggested: bool) -> Source:
    return "confirmed" if suggested else "added"


class ScoredBatch:
    def __init__(
        self,
        store: Store,
        batch: Batch,
        model: ModelInfo,
        objective: Objective,
        min_quality: float | None,
    ) -> None:
        stored = store.models.decisions(model, batch.id)
        if stored is None:
            raise ProjectError("This model has not labelled this batch yet.")
        self.ever_scored = stored.rows
        if store.removals.version:
            stored = stored.only(store.batches.rows(batch.id))
        self._store, self.batch, self.model = store, batch, model
        self.objective, self.min_quality = objective, min_quality
        self.stored, self.rows = stored, stored.rows
        self.names = store.labels.names(stored.label_numbers)
        self._latest: tuple[Answers, TradeOff] | None = None

    @cached_property
    def estimate(self) -> Estimate:
        return self._store.models.estimate(self.model, self.objective)

    @cached_property
    def _acceptable(self) -> Mask:
        return self.decisions(slice(None)).acceptable

    @cached_property
    def all_rows(self) -> Ints:
        """The batch's rows, with those that the model trained on and so did not score."""
        return self._store.batches.rows(self.batch.id)

    @cached_property
    def labels_to_give(self) -> Floats:
        return labels_to_give(self.decisions(slice(None)), self.estimate.unlisted)

    def automatic_rows(self, answers: Answers, positions: slice | Ints = slice(None)) -> Ints:
        """The rows that have their labels unless they go to review, given people's answers.

        Of the unanswered rows, only those at `positions` are looked at.
        """
        acceptable = self.rows[positions][self._acceptable[positions]]
        if not answers:
            return acceptable
        may_be_empty = self.min_quality is None or not self.estimate.needs_label
        given = {row for row, said in answers.items() if any(each.yes for each in said.values())}
        decided = self.rows[self.positions(list(given))].tolist() + [
            row
            for row, suggested in self.suggestions(list(answers.keys() - given)).items()
            if after_answers(suggested, answers[row]) or (suggested.acceptable and may_be_empty)
        ]
        unanswered = acceptable[~np.isin(acceptable, list(answers))]
        return np.append(unanswered, np.array(decided, int))

    def decisions(self, positions: slice | Ints) -> Decisions:
        # Screened before renaming, so that a merge moves no item across the floor.
        found = self.stored.decisions(self.objective)[positions]
        if self.min_quality is not None:
            found = self.estimate.screen(found, self.min_quality)
        return renamed(found, self.names)

    def suggestions(self, rows: Sequence[int] | Ints, best: int = 0) -> dict[int, Suggested]:
        """For each of these rows that the model scored, its chosen labels and `best` likeliest."""
        positions = self.positions(rows)
        found = self.decisions(positions)
        columns = found.reliability.tolist(), found.acceptable.tolist()
        suggested = map(Suggested, suggestions(found, self.names, best), *columns)
        return dict(zip(self.rows[positions].tolist(), suggested, strict=True))

    def trade_off(self) -> TradeOff:
        """The review that is left, as things stand now."""
        reviewed_rows = self._store.queue.reviewed(self.batch.id)
        reviewed, answers = self.positions(reviewed_rows), answers_and_edits(self._store)
        if self._latest and self._latest[0] == answers:
            view = self._latest[1]
        else:
            view = TradeOff(
                self.estimate,
                self.stored.decisions(self.objective),
                self.min_quality,
                self.names,
                remainder=self.stored.remainder,
                answers=self._answered(answers),
            )
        tagged = self.positions(_in_peoples_hands(self._store, self.batch))
        view = view.after_tagging(reviewed, tagged, len(reviewed_rows) - len(reviewed))
        self._latest = answers, view
        return view

    def _answered(self, answers: Answers) -> Answered | None:
        positions, known = self.positions(list(answers)), set(self.names)
        if not len(positions):
            return None

        def said(yes: bool) -> LabelMatrix:
            names: list[Sequence[str]] = [()] * len(self.rows)
            for position, row in zip(
                positions.tolist(), self.rows[positions].tolist(), strict=True
            ):
                names[position] = [
                    n for n, a in answers[row].items() if a.yes == yes and n in known
                ]
            return self.matrix(names)

        return Answered(said(True), said(False), np.isin(self.rows, self.automatic_rows(answers)))

    @cached_property
    def truth(self) -> LabelMatrix | None:
        """The hidden labels of a test part."""
        if not self.batch.test:
            return None
        return self.matrix([item.labels or () for item in self._store.items.get(self.rows)])

    @cached_property
    def by_lot(self) -> bool:
        """Whether the items behind the estimate and the batch were divided by lot."""
        trained = self._store.models.held_out(self.model)
        rows = trained.rows[trained.held_out.representative]
        return self._store.batches.was_drawn_with(self.batch, rows)

    def matrix(self, label_sets: Sequence[Sequence[str]]) -> LabelMatrix:
        """Labels in the model's columns, with further columns for those that it does not know."""
        return encode_labels(label_sets, self.names, extend=True)

    def positions(self, rows: Sequence[int] | Ints) -> Ints:
        positions = self.stored.positions(np.asarray(rows, int))
        return positions[positions >= 0]


def _in_peoples_hands(store: Store, batch: Batch) -> Ints:
    """The rows that no cut can change: tagged, labelled by hand, or sent to review by hand."""
    picked = np.array(store.queue.waiting(batch.id, "picked"), int)
    return np.union1d(np.append(store.tags.tagged_rows(), store.edits.whole_rows()), picked)


def applied(store: Store, batch: Batch) -> ScoredBatch:
    """The batch as its cut sees it."""
    if batch.cut is None:
        raise ProjectError("This batch has not been sent to review yet.")
    return as_seen_by(store, batch, batch.cut.model, batch.cut.objective, batch.cut.min_quality)


def as_seen_by(
    store: Store, batch: Batch, model: int, objective: Objective, min_quality: float | None
) -> ScoredBatch:
    """A `ScoredBatch` that is kept for the next caller."""
    versions = store.labels.version, store.removals.version
    return _kept(store, batch, model, objective, min_quality, versions)


@lru_cache(maxsize=8)
def _kept(
    store: Store,
    batch: Batch,
    model: int,
    objective: Objective,
    min_quality: float | None,
    versions: object,
) -> ScoredBatch:
    # Naming 30,000 labels afresh would take longer than the rest of a save.
    return ScoredBatch(store, batch, store.models.info(model), objective, min_quality)
