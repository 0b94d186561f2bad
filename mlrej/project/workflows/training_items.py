"""The items that a model may learn from, and getting the first of them tagged."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlrej.collection import Answered, Item
from mlrej.evaluation import learning
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.tags import Answer, Corrections
from mlrej.scores import Ints, Mask, encode_labels
from mlrej.spool import spooled

_REPRESENTATIVE_PURPOSES = ("first", "import")


class TrainingSet(NamedTuple):
    rows: Ints
    items: Sequence[Item]
    representative: Mask
    measured_by: list[tuple[str, ...]]
    """The labels that estimates go by: a representative item's own, from before any hand edit.

    People correct the items on which the model disagrees with them. Measuring against those
    corrections, or leaving those items out, would raise the estimate of an unchanged model.
    """


class AnsweredItems(NamedTuple):
    answers: list[Answered]
    edits: list[Answered]


def training_set(store: Store) -> TrainingSet:
    """Every item that people labelled, outside the test parts. Automatic labels never count."""
    rows, representative, measured_by = [], [], []

    def noted() -> Iterator[Item]:
        for row, item, first_labels in _taught(store):
            rows.append(row)
            representative.append(first_labels is not None)
            measured_by.append(item.labels or () if first_labels is None else first_labels)
            yield item

    with store.snapshot():
        items = spooled(noted())
    return TrainingSet(np.array(rows, int), items, np.array(representative, bool), measured_by)


def _taught(store: Store) -> Iterator[tuple[int, Item, tuple[str, ...] | None]]:
    """Rows and items, each with its labels before any edit if it is representative."""
    corrections = store.edits.standing()
    items = dict(store.items.labelled(list(corrections)))
    first_labels, edited = {row: item.labels for row, item in items.items()}, set(items)
    final = store.tags.final()
    for row in store.tags.emptied().tolist():
        final.pop(row, None)
    for row, item in store.items.stream(list(final)):
        if item.labels is None:
            items[row] = replace(item, labels=final[row].labels)
            if final[row].purpose in _REPRESENTATIVE_PURPOSES:
                first_labels[row] = final[row].labels
    items = _corrected(store, items, corrections)
    for row, item in store.items.labelled():
        if row not in edited:
            yield row, item, item.labels
        elif row in items:
            yield row, items.pop(row), item.labels
    for row, item in items.items():
        yield row, item, first_labels.get(row)


def _corrected(store: Store, items: dict[int, Item], corrections: Corrections) -> dict[int, Item]:
    """With the hand edits, and with the other items that people have labelled whole by hand."""
    emptied = {*store.tags.emptied().tolist(), *store.items.emptied(None, False).tolist()}
    emptied -= set(store.tags.unfinished_rows())
    for row, item in store.items.stream(_outside_tests(store, list(corrections))):
        correction = corrections[row]
        refilled = row in emptied and correction.added and item.automatic is None
        if correction.emptied:
            items.pop(row, None)
        elif row in items or correction.whole or refilled:
            labels = correction.applied_to(items.get(row, item).labels or ())
            items[row] = replace(item, labels=labels, automatic=None)
    return items


def label_counts(store: Store) -> Counter[str]:
    """How many items people gave each label: in files, by tagging or by editing."""
    counts = store.labels.frequencies()
    if not (corrections := store.edits.standing()):
        return counts
    tags = store.tags.standing(list(corrections))
    for row, item in store.items.stream(list(corrections)):
        before = item.labels if item.can_train else ()
        if item.labels is None:
            before = tuple({name for tag in tags.get(row, ()) for name in tag.labels})
        counts.subtract(before)
        counts.update(corrections[row].applied_to(before or ()))
    return +counts


def answered_items(store: Store, trained: Ints) -> AnsweredItems:
    """What people have said of single labels, outside the test parts and the `trained` rows."""
    with store.snapshot():
        corrections = store.edits.standing()
        edits = {row: each.said for row, each in corrections.items() if not each.whole}
        answers = store.questions.answers()
        rows = set(_outside_tests(store, [*answers, *edits])) - set(trained.tolist())
        items = dict(store.items.stream(sorted(rows)))

    def pairs(said: dict[int, dict[str, Answer]]) -> list[Answered]:
        return [
            (items[row], {name: answer.yes for name, answer in own.items()})
            for row, own in said.items()
            if row in items
        ]

    standing = {
        row: {name: answer for name, answer in own.items() if name not in edits.get(row, ())}
        for row, own in answers.items()
    }
    return AnsweredItems(pairs(standing), pairs(edits))


def tagged_since(store: Store, trained: Ints) -> list[Item]:
    """The tagged items that a model has not learned from, outside the test parts. Oldest first."""
    with store.snapshot():
        rows = np.setdiff1d(store.tags.tagged_rows(), np.append(trained, store.tags.emptied()))
        final = store.tags.final(_outside_tests(store, rows.tolist()))
        items = dict(store.items.stream(list(final)))
    in_order = sorted(items, key=lambda row: final[row].id)
    return [replace(items[row], labels=final[row].labels, automatic=None) for row in in_order]


def has_more_to_teach(store: Store, model: ModelInfo) -> bool:
    """Whether people have tagged, answered or corrected anything since it was trained."""
    screen, edit = store.models.last_said(model)
    is_new = store.tags.last > model.last_tag or store.questions.last > screen
    return is_new or store.edits.last > edit


def training_advice(store: Store) -> learning.Advice:
    """Whether enough has been labelled for training to be worthwhile."""
    return _advice(store)[0]


def start_first_batch(store: Store, size: int | None = None) -> int:
    """Queue unlabelled items by lot, to be tagged before there is a model. Returns how many.

    By default they are as many as the advice asks for.
    """
    with store.writing():
        open_items = store.queue.never_queued()
        drawn = learning.first_batch(len(open_items))[: size or _advice(store)[1]]
        for row, batch in (open_items[position] for position in drawn):
            store.queue.add([row], batch, "first")
            store.batches.note_draw(batch)
    return len(drawn)


def _advice(store: Store) -> tuple[learning.Advice, int]:
    """With the number of items to tag next, if that is not enough."""
    label_sets = [item.labels or () for item in training_set(store).items]
    n, guessed = len(label_sets), store.guesses.read()
    has_names = store.items.kind != "features" and bool(store.labels.listed())
    if has_names and guessed.from_names is not False and n < learning.ENOUGH_WITH_NAMES:
        more = learning.ENOUGH_WITH_NAMES - n
        return learning.Advice(False, f"Tag {more} more before training."), more
    if guessed.names_suffice:
        reason = "Training is worthwhile: the labels' names and your tags are enough to start."
        return learning.Advice(True, reason), learning.ENOUGH_ITEMS
    advice = learning.training_advice(encode_labels(label_sets, [], extend=True))
    return advice, learning.ENOUGH_ITEMS - n if n < learning.ENOUGH_ITEMS else learning.ENOUGH_ITEMS


def _outside_tests(store: Store, rows: list[int]) -> list[int]:
    batches = store.batches.of_rows(rows)
    in_tests = {row for batch, some in batches.items() if batch.test for row in some}
    return [row for row in rows if row not in in_tests]
