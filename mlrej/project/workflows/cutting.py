"""Applying a cut to a batch, and moving a batch to another model at the quality it had."""

from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from mlrej.errors import ProjectError
from mlrej.project.store.batches import Batch, Cut
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.tags import Question
from mlrej.project.workflows.account import account, rows_with, seconds_left
from mlrej.project.workflows.auditing import carried_over
from mlrej.project.workflows.scored_batch import ScoredBatch, applied, as_seen_by
from mlrej.reject.cut import RATES
from mlrej.scores import Ints, LabelMatrix, encode_labels
from mlrej.utils.words import count


class Change(NamedTuple):
    """What a cut would do to a batch that has one already. Pairs are before and after."""

    batch: Batch
    cut: Cut
    relabelled: int
    """Automatic items that would get other labels, or none."""
    freed: int
    """Items that wait for review now and no longer would."""
    added: int
    questions: tuple[int, int]
    unlabelled: tuple[int, int]
    f: tuple[float, float] | None
    """Estimates on the automatic items, if a tagging review leaves some before and after."""

    @property
    def summary(self) -> str:
        parts = [f"{count(self.relabelled, 'automatic item')} would get other labels."]
        if self.freed or self.added:
            parts.append(
                f"{count(self.freed, 'item')} would no longer need review, and "
                f"{count(self.added, 'other')} would."
            )
        pairs = {"Questions waiting": self.questions, "Left unlabelled": self.unlabelled}
        for name, (now, then) in pairs.items():
            if now or then:
                parts.append(f"{name}: {now:,} now, {then:,} afterwards.")
        if self.f:
            estimates = "{:.3f} now, {:.3f} afterwards.".format(*self.f)
            parts.append(f"Estimated F on the automatic items: {estimates}")
        return " ".join(parts)


def send(store: Store, batch: Batch, cut: Cut) -> None:
    _apply(store, batch.id, _with_floor(store, batch, cut))


def stop_review(store: Store, batch: Batch) -> None:
    """Accept what there is evidence for, with the answers so far. The rest stays unlabelled."""
    _apply(store, batch.id, _without_review(store, batch))


def left_unlabelled_by_stopping(store: Store, batch: Batch) -> int:
    cut = _without_review(store, batch)
    view = as_seen_by(store, batch, cut.model, cut.objective, cut.min_quality).trade_off()
    return int(view.division(np.zeros(1)).unlabelled[0])


def _without_review(store: Store, batch: Batch) -> Cut:
    """A target needed the review, so it goes, and the floor that it replaced comes back."""
    cut = batch.cut
    assert cut is not None
    stopped = replace(cut, r_max=0, hours=None if cut.mode == "tagging" else 0, target=None)
    if cut.target and not cut.min_quality:
        return _with_floor(store, batch, replace(stopped, min_quality=None))
    return stopped


def replace_lost_cuts(store: Store, model: ModelInfo) -> None:
    """Cut as before, but by this model, the batches whose own model's decisions are lost."""
    for batch in store.batches.all():
        stored = store.models.decisions(model, batch.id) if batch.lost_cut else None
        if batch.lost_cut and stored and len(stored.rows):
            cut = replace(batch.lost_cut, model=model.id)
            if cut.mode != "tagging":
                cut = replace(cut, hours=sum(seconds_left(store, batch)) / 3600)
            if cut.target and not cut.min_quality:  # The new model must earn the claim anew.
                cut = replace(cut, min_quality=None)
            send(store, batch, cut)


def preview(store: Store, batch: Batch, cut: Cut) -> Change:
    """What `send` would change in a batch that has been sent before."""
    return effect(store, batch, _with_floor(store, batch, cut))


def changes(store: Store, model: ModelInfo) -> list[Change]:
    """What using `model` would do to the batches that are not finished, or that it cut before."""
    return [effect(store, batch, cut) for batch, cut in _moves(store, model)]


def use_model(store: Store, model: ModelInfo, person: str = "") -> dict[str, Any]:
    """Returns a record of how things stood, for `restore`. The history keeps it too."""
    with store.writing():
        record = _switch(store, model, _moves(store, model))
        if record["cuts"] or record["model"] != model.id:
            store.history.add("model", f"Use model {model.id}", {"model": record}, person)
    return record


def restore(store: Store, record: dict[str, Any]) -> dict[str, Any]:
    """Undo `use_model`, and return a record as it does. What people have done since stays."""
    with store.writing():
        return _switch(store, store.models.info(record["model"]), recorded_cuts(store, record))


def recorded_cuts(store: Store, record: dict[str, Any]) -> list[tuple[Batch, Cut]]:
    """The cuts that `restore` would put back. A batch sent again since keeps that choice."""
    cuts = []
    for number, before, after in record["cuts"]:
        batch = store.batches.get(number)
        if batch.cut == Cut(**after) and batch.size:
            cuts.append((batch, Cut(**before)))
        elif batch.cut and batch.size:
            cuts.append((batch, replace(_what_is_left(store, batch), model=before["model"])))
    return cuts


def _switch(store: Store, model: ModelInfo, moves: list[tuple[Batch, Cut]]) -> dict[str, Any]:
    before = store.models.required()
    cuts = [[batch.id, asdict(_what_is_left(store, batch)), asdict(cut)] for batch, cut in moves]
    for batch, cut in moves:
        _apply(store, batch.id, cut)
    store.models.use(model)
    return {"model": before.id, "replaced_by": model.id, "cuts": cuts}


def _with_floor(store: Store, batch: Batch, cut: Cut) -> Cut:
    """Fill in the floor. A target takes its place only while the cut can claim that target."""
    settings = store.models.info(cut.model).settings
    if cut.min_quality is None and cut.target and cut.mode == "tagging":
        aimed = replace(cut, min_quality=settings.min_quality(None, cut.target))
        if (
            _scored(store, batch, aimed).trade_off().claim(cut.target, cut.measure).rate
            <= cut.r_max
        ):
            return aimed
    return replace(cut, min_quality=settings.min_quality(cut.min_quality))


def _apply(store: Store, number: int, cut: Cut) -> None:
    batch = store.batches.get(number)
    scored = _scored(store, batch, cut)
    if batch.test and not len(scored.rows):
        raise ProjectError("The model was trained on this test part's items. Train again.")
    whole, questions = _review(store, scored, cut)
    with store.writing(), carried_over(store, batch):
        # An item that the model learned from has no automatic labels if its tag is undone.
        waiting = np.array(store.queue.waiting(batch.id, purpose=None), int)
        unscored = waiting[~np.isin(waiting, scored.rows)]
        store.queue.replace(batch.id, [*unscored.tolist(), *whole.tolist()])
        store.questions.replace(batch.id, questions)
        store.batches.record(batch.id, cut)


def _scored(store: Store, batch: Batch, cut: Cut) -> ScoredBatch:
    return ScoredBatch(store, batch, store.models.info(cut.model), cut.objective, cut.min_quality)


def _review(store: Store, scored: ScoredBatch, cut: Cut) -> tuple[Ints, list[tuple[int, Question]]]:
    """The rows to tag, least reliable first, and the questions with their label numbers."""
    view = scored.trade_off()
    by_hours = cut.hours is not None and cut.mode != "tagging"
    r_max, hours = (None, cut.hours) if by_hours else (cut.r_max, None)
    plan, decisions = view.plan(cut.mode, r_max, hours, store.times), view.batch
    assert decisions.scores.probabilities is not None
    columns = decisions.scores.labels[plan.ask].tolist()
    numbers = {column: store.labels.number(scored.names[column]) for column in set(columns)}
    questions = map(
        Question,
        scored.rows[np.nonzero(plan.ask)[0]].tolist(),
        decisions.scores.probabilities[plan.ask].tolist(),
        decisions.chosen[plan.ask].tolist(),
    )
    return (
        scored.rows[view.order[plan.whole[view.order]]],
        list(zip([numbers[column] for column in columns], questions, strict=True)),
    )


def effect(store: Store, batch: Batch, cut: Cut) -> Change:
    """Apply the cut and take it back, so that what is announced is what would happen."""
    assert batch.cut is not None
    before, work = applied(store, batch), account(store, batch)
    waiting, automatic = (rows_with(store, batch, status) for status in ("review", "automatic"))
    with store.trying():
        _apply(store, batch.id, cut)
        moved = store.batches.get(batch.id)
        after, then = applied(store, moved), account(store, moved)
        waiting_then = rows_with(store, moved, "review")
    comparable = cut.mode == "tagging" and work.statuses["automatic"] and then.statuses["automatic"]
    return Change(
        batch,
        cut,
        _relabelled(before, after, np.setdiff1d(automatic, waiting_then)),
        len(np.setdiff1d(waiting, waiting_then)),
        len(np.setdiff1d(waiting_then, waiting)),
        (work.questions.waiting, then.questions.waiting),
        (work.statuses["unlabelled"], then.statuses["unlabelled"]),
        (_quality(before, batch.cut, "f"), _quality(after, cut, "f")) if comparable else None,
    )


def _relabelled(before: ScoredBatch, after: ScoredBatch, rows: Ints) -> int:
    kept, names = np.intersect1d(rows, after.rows), sorted({*before.names, *after.names})

    def labels(scored: ScoredBatch) -> LabelMatrix:
        batch = scored.trade_off().batch[scored.positions(kept)]
        columns = encode_labels([[name] for name in scored.names], names)
        return batch.scores.select(batch.assigned) @ columns

    changed = (labels(before) != labels(after)).sum(axis=1)
    return len(rows) - len(kept) + int(np.count_nonzero(changed))


def _quality(scored: ScoredBatch, cut: Cut, metric: str) -> float:
    return float(getattr(scored.trade_off().forecast(np.array([cut.r_max])), metric)[0])


def _moves(store: Store, model: ModelInfo) -> list[tuple[Batch, Cut]]:
    """A batch keeps its goal and its way of reviewing under another model."""
    moves = []
    for batch in store.batches.all():
        stored = store.models.decisions(model, batch.id)
        if batch.cut is None or batch.cut.model == model.id or not (stored and len(stored.rows)):
            continue
        statuses, earlier = (
            account(store, batch).statuses,
            store.batches.last_cut(batch.id, model.id),
        )
        if not (earlier or statuses["review"] or statuses["unlabelled"]):
            continue
        cut = replace(_what_is_left(store, batch), model=model.id)
        if cut.mode != "tagging" or cut.r_max == 1:  # At 1, nothing was to be accepted.
            cut = _with_floor(store, batch, cut)
        elif earlier and earlier.r_max >= cut.r_max and replace(earlier, r_max=cut.r_max) == cut:
            cut = earlier
        elif cut.target and not cut.min_quality:  # The new model must earn the claim anew.
            cut = _with_floor(store, batch, replace(cut, min_quality=None))
        else:
            cut = _with_floor(store, batch, cut)
            quality = _quality(applied(store, batch), batch.cut, cut.measure)
            cut = replace(cut, r_max=_equally_good(_scored(store, batch, cut), cut, quality))
        moves.append((batch, cut))
    return moves


def _what_is_left(store: Store, batch: Batch) -> Cut:
    """The batch's cut, with the hours of a browsing or hybrid review cut down to those left."""
    assert batch.cut is not None
    if batch.cut.mode == "tagging":
        return batch.cut
    return replace(batch.cut, hours=sum(seconds_left(store, batch)) / 3600)


def _equally_good(scored: ScoredBatch, cut: Cut, quality: float) -> float:
    """The lowest rate up to the cut's that keeps this quality and leaves no more unlabelled."""
    view, rates = scored.trade_off(), np.append(RATES[cut.r_max > RATES], cut.r_max)
    reached, unlabelled = (
        getattr(view.forecast(rates), cut.measure),
        view.division(rates).unlabelled,
    )
    # The curve is bumpy: a rate counts only if every higher one is good enough too.
    holds = np.minimum.accumulate(reached[::-1])[::-1] >= quality
    return float(rates[holds & (unlabelled == unlabelled[-1])].min(initial=cut.r_max))
