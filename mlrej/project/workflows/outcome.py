"""What a batch's cut has given: the time saved, and the quality as well as it is known."""

from typing import Literal, NamedTuple

import numpy as np

from mlrej.project.store.batches import Batch
from mlrej.project.store.store import Store
from mlrej.project.workflows.account import rows_with
from mlrej.project.workflows.auditing import Auditing
from mlrej.project.workflows.scored_batch import applied


class Quality(NamedTuple):
    """Micro averages over the automatic items, and F over the whole batch."""

    basis: Literal["estimate", "rough estimate", "test part", "audit"]
    precision: float
    recall: float
    f: float
    finished_f: float
    sampled: int = 0
    """The size of the audit."""
    f_range: tuple[float, float] | None = None
    """The audit's confidence limits."""

    @property
    def measured(self) -> bool:
        return self.basis in ("test part", "audit")


def seconds_saved(store: Store, batch: Batch) -> float:
    """What tagging the automatic items would take, less the yes-or-no questions asked instead."""
    scored, times = applied(store, batch), store.times
    labels = scored.labels_to_give[scored.positions(rows_with(store, batch, "automatic"))]
    asked = times.browsing(*store.questions.expected_answers(batch.id, answered_too=True))
    return max(float(times.tagging(len(labels), labels.sum()) - asked), 0)


def quality(store: Store, batch: Batch) -> Quality | None:
    """From a completed audit, else from a test part, else estimated. None if nothing shows it."""
    assert batch.cut is not None
    if store.questions.count(batch.id).waiting:
        return None
    if store.batches.audit_size(batch.id):
        audit = Auditing(store, batch)
        if not any(audit.gaps()) and (result := audit.result()):
            found = result.precision, result.recall, result.f, result.finished_f
            precision, recall, f, finished_f = (each.estimate for each in found)
            limits = result.f.lower, result.f.upper
            return Quality("audit", precision, recall, f, finished_f, result.sampled, limits)
    scored = applied(store, batch)
    view = scored.trade_off().over_all_labels()
    # Answers change the labels themselves, so such a review is judged as it now stands.
    rates = np.array([batch.cut.r_max if batch.cut.mode == "tagging" else 0])
    curve = view.forecast(rates) if scored.truth is None else view.measure(scored.truth, rates)
    if curve.reviewed[0] >= curve.n_items:
        return None
    figures = curve.precision, curve.recall, curve.f, curve.finished_f
    precision, recall, f, finished_f = (float(each[0]) for each in figures)
    if scored.truth is not None:
        return Quality("test part", precision, recall, f, finished_f)
    if view.drift.differs:
        return Quality("rough estimate", precision, recall, f, finished_f)
    return Quality("estimate", precision, recall, f, finished_f)
