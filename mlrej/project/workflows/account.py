"""The one account of the work: each item's status, each batch's counts, and the next step."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple, get_args

import numpy as np

from mlrej.collection import Item, Status
from mlrej.project.store.batches import Batch
from mlrej.project.store.store import Store
from mlrej.project.tags import FROM_FILES, Correction, Corrections, WorkCount
from mlrej.project.workflows.scored_batch import after_answers, applied, with_edits
from mlrej.project.workflows.training_items import training_advice
from mlrej.scores import Floats, Ints

STATUSES: tuple[Status, ...] = get_args(Status)
_CODE = {status: code for code, status in enumerate(STATUSES)}

Step = Literal[
    "collection", "first_batch", "train", "trade_off", "tag", "audit", "audit_results", "export"
]
_USUAL_LABELS = 1.5
"""On an item that no model has scored."""
_PLENTY = 300
"""With this many labelled items, training is worthwhile whatever their labels."""


class Account(NamedTuple):
    batch: Batch
    statuses: Counter[Status]
    items: WorkCount
    """Whole items that were sent to review."""
    questions: WorkCount


def accounts(store: Store) -> list[Account]:
    with store.snapshot():
        corrections = store.edits.standing()
        return [account(store, batch, corrections) for batch in store.batches.all()]


def all_statuses(store: Store) -> Counter[Status]:
    """Of every item, in a batch or not."""
    with store.snapshot():
        corrections, found = store.edits.standing(), Counter[Status]()
        for batch in store.batches.all():
            found += account(store, batch, corrections).statuses
        emptied = set(store.items.emptied(None, False).tolist())
        automatic = set(store.overview.marked_automatic().tolist())
        found["unlabelled"] += len(emptied - corrections.keys())
        found["automatic"] += len(automatic - emptied - corrections.keys())
        in_batches = chain(*store.batches.of_rows(list(corrections)).values())
        for row, item in store.items.stream(list(corrections.keys() - in_batches)):
            found[status_outside_batches(item, corrections[row], row in emptied)] += 1
        found["imported"] += store.items.counts().items - found.total()
    return +found


def account(store: Store, batch: Batch, corrections: Corrections | None = None) -> Account:
    rows = _rows(store, batch)
    codes = status_codes(store, batch, rows, whole_batch=True, corrections=corrections)
    counts = Counter(dict(zip(STATUSES, np.bincount(codes).tolist(), strict=False)))
    queued, questions = store.queue.count(batch.id, "review"), store.questions.count(batch.id)
    return Account(batch, +counts, queued, questions)


def seconds_left(store: Store, batch: Batch) -> tuple[float, float]:
    """The forecast time for the batch's waiting items, and for its waiting questions."""
    times, waiting = store.times, store.queue.waiting(batch.id, purpose=None)
    known: Floats = np.zeros(0)
    if batch.cut:
        scored = applied(store, batch)
        known = times.tagging(1, scored.labels_to_give[scored.positions(waiting)])
    others = times.tagging(1, _USUAL_LABELS) * (len(waiting) - len(known))
    return known.sum() + others, times.browsing(*store.questions.expected_answers(batch.id))


def pace(store: Store) -> tuple[float, float]:
    """The mean seconds for a waiting item and for a waiting question, over all batches."""
    left = np.sum([(0, 0), *(seconds_left(store, each) for each in store.batches.all())], axis=0)
    items, questions, times = (
        store.queue.count().waiting,
        store.questions.count().waiting,
        store.times,
    )
    return (
        float(left[0] / items if items else times.tagging(1, _USUAL_LABELS)),
        float(left[1] / questions if questions else times.browsing(0.5, 0.5)),
    )


def rows_with(store: Store, batch: Batch, status: Status) -> Ints:
    rows = _rows(store, batch)
    return np.extract(status_codes(store, batch, rows, whole_batch=True) == _CODE[status], rows)


def statuses(
    store: Store, batch: Batch, rows: Sequence[int], corrections: Corrections | None = None
) -> list[Status]:
    """The status of some items of a batch. A caller that has their `corrections` may give them."""
    codes = status_codes(store, batch, np.array(rows, int), corrections=corrections)
    return [STATUSES[code] for code in codes.tolist()]


def status_outside_batches(item: Item, correction: Correction | None, emptied: bool) -> Status:
    """That of an item whose file gave it labels. `emptied` if they have all been retired."""
    if correction and correction.whole:
        return "unlabelled" if correction.emptied else "tagged"
    if item.automatic is not None and item.labels and correction:
        emptied = not correction.applied_to(item.labels)
    if emptied and not (correction and correction.added):
        return "unlabelled"
    return "imported" if item.automatic is None else "automatic"


def next_step(store: Store) -> Step:
    """What a manager should do now."""
    batches = store.batches.all()
    if store.items.kind is None:
        return "collection"
    if store.queue.count().waiting or store.questions.count().waiting:
        return "tag"
    uncut = uncut_batches(store)
    if store.models.in_use is None and (uncut or not batches):
        return "train" if ready_to_train(store) else "first_batch"
    if uncut:
        return "trade_off"
    if store.tags.just_audited():
        return "audit_results"
    return "audit" if any(needs_audit(store, each) for each in batches) else "export"


def uncut_batches(store: Store) -> list[Batch]:
    """Those that have no cut and need one: a batch that people tagged in full does not."""
    batches = (batch for batch in store.batches.all() if batch.cut is None)
    return [each for each in batches if each.test or account(store, each).statuses["unlabelled"]]


def ready_to_train(store: Store) -> bool:
    """Whether to offer training before any more tagging."""
    counts = store.items.counts()
    if counts.labelled + counts.tagged >= _PLENTY or not store.batches.all():
        return counts.labelled + counts.tagged > 0
    return training_advice(store).worthwhile


def needs_audit(store: Store, batch: Batch) -> bool:
    """Whether a target rests on the batch being like the labelled items, and is unchecked."""
    cut = batch.cut
    if cut is None or cut.target is None or cut.r_max == 1 or store.batches.audit_size(batch.id):
        return False
    return not applied(store, batch).by_lot


def _rows(store: Store, batch: Batch) -> Ints:
    """A batch that has been cut keeps its rows in memory."""
    return applied(store, batch).all_rows if batch.cut else store.batches.rows(batch.id)


def status_codes(
    store: Store,
    batch: Batch,
    rows: Ints,
    whole_batch: bool = False,
    corrections: Corrections | None = None,
) -> Ints:
    """Positions in `STATUSES`. Later lines overrule earlier ones."""
    codes = np.full(len(rows), _CODE["imported" if batch.test else "unlabelled"], np.uint8)
    only = None if whole_batch else rows

    def mark(status: Status, some: Sequence[int] | Ints) -> None:
        if len(some):
            codes[np.isin(rows, np.asarray(some, int), kind="table")] = _CODE[status]

    if corrections is None:
        corrections = store.edits.standing(only)
    added_to = [row for row, each in corrections.items() if each.added]
    if batch.test:
        mark("unlabelled", np.setdiff1d(store.items.emptied(only), added_to))
    else:
        mark("automatic", added_to)
    if batch.cut:
        scored = applied(store, batch)
        positions = slice(None) if whole_batch else scored.positions(rows)
        mark("unlabelled", scored.rows[positions])
        answers = with_edits(store.questions.answers(only), corrections)
        mark("automatic", scored.automatic_rows(answers, positions))
    elif batch.lost_cut:
        mark("unlabelled", rows)
        answers = with_edits(store.questions.answers(only), corrections)
        mark("automatic", [row for row, said in answers.items() if after_answers(None, said)])
    mark("review", store.queue.sent_to_review(batch.id, only))
    mark("review", store.queue.waiting(batch.id, "picked"))
    if batch.cut or batch.lost_cut or not batch.test:
        mark("review", store.questions.waiting_rows(batch.id, only))
        mark("review", [row for row, _ in store.questions.clashes(only)])
        mark("tagged", store.tags.tagged_rows(only))
        mark("imported", store.tags.tagged_rows(only, FROM_FILES))
        mark("unlabelled", np.setdiff1d(store.tags.emptied(only), added_to))
        mark("review", store.tags.unfinished_rows(only))
    mark("tagged", [row for row, each in corrections.items() if each.whole])
    mark("unlabelled", [row for row, each in corrections.items() if each.emptied])
    return codes
