"""Moving a batch that is under review to another model, at the quality it already had."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mlrej.evaluation.bounds import RATES
from mlrej.project.batches import Batch, Cut
from mlrej.project.models import ModelInfo
from mlrej.reject.cut import rejected

if TYPE_CHECKING:
    from mlrej.project.project import Project


class Change(NamedTuple):
    batch: Batch
    cut: Cut
    freed: int
    """Items that wait for review now and no longer would."""
    added: int
    f_before: float
    f_after: float
    """Estimates, on the automatic items."""


def changes(project: Project, model: ModelInfo) -> list[Change]:
    """What using `model` would do. It leaves finished batches alone, unless it cut them before."""
    found = []
    for batch in project.batches.all():
        scored = project.models.scored(model, batch.id)
        if batch.cut is None or batch.cut.model == model.id or scored is None:
            continue
        waiting = project.queue.waiting(batch.id)
        earlier = project.batches.last_cut(batch.id, model.id)
        if earlier or ((waiting or project.questions.load(batch.id).waiting) and len(scored.rows)):
            found.append(_change(project, batch, model, waiting, earlier))
    return found


def _change(
    project: Project, batch: Batch, model: ModelInfo, waiting: list[int], cut: Cut | None
) -> Change:
    assert batch.cut is not None
    before = project.applied(batch)
    after = project.labelling(batch, model, (cut or batch.cut).objective)
    tagged = np.isin(after.rows, list(project.tags.standing()))
    if cut is None:
        # Never more work than is waiting now.
        most = batch.cut.r_max
        if batch.cut.mode == "tagging":
            most = min((len(waiting) + tagged.sum()) / len(after.rows), 1)
        rates = np.append(RATES[most > RATES], most)
        quality = getattr(after.forecast(rates), batch.cut.measure)
        # The curve is bumpy: a rate counts only if every higher one is good enough too.
        to_keep = before.forecast_at(batch.cut.r_max, batch.cut.measure)
        holds = np.minimum.accumulate(quality[::-1])[::-1] >= to_keep
        cut = replace(batch.cut, model=model.id, r_max=float(rates[holds].min(initial=most)))
    review = rejected(after.decisions.reliability, cut.r_max)
    if cut.mode != "tagging":
        review = after.estimate.plan(
            after.decisions, cut.mode, cut.r_max, times=project.times
        ).whole
    now, then = set(waiting), set(after.rows[review & ~tagged].tolist())
    f_before, f_after = before.forecast_at(batch.cut.r_max), after.forecast_at(cut.r_max)
    return Change(batch, cut, len(now - then), len(then - now), f_before, f_after)
