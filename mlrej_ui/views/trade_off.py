"""The Trade-off page's choices, and the button that acts on them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlrej.evaluation.bounds import Band
from mlrej.evaluation.curves import Curve
from mlrej.evaluation.learning import FIRST_BATCH
from mlrej.project import Batch, Cut, ModelInfo, Project
from mlrej.project.workflows.account import Account, account, next_step, seconds_left, uncut_batches
from mlrej.project.workflows.cutting import preview
from mlrej.project.workflows.scored_batch import ScoredBatch, as_seen_by
from mlrej.reject.cut import RATE_STEPS, RATES
from mlrej.reject.modes import ModeCurves
from mlrej.reject.plans import MODES, Mode
from mlrej.reject.time_model import TimeModel
from mlrej.scores import Floats
from mlrej.settings import Objective
from mlrej.trade_off import Division, TradeOff
from mlrej.utils.words import count
from mlrej_ui import session, slider, wording
from mlrej_ui.views.common import choose_batch, first, follow, go_button, heading_row, notice
from mlrej_ui.wording import duration

T = TypeVar("T")
_OBJECTIVES: dict[Objective, str] = {
    "micro": "All labels together (micro)",
    "macro": "Each label alike (macro)",
}
_ACCEPT = "Accept the automatic labels"
_MODES: dict[Mode, str] = {
    "tagging": "Tag whole items",
    "browsing": "Answer yes-or-no questions (browsing)",
    "hybrid": "Both, whichever gains most for each item (hybrid)",
}


@dataclass
class View:
    """A trade-off with its figures at each of the slider's rates, kept between runs of the page."""

    project: Project
    trade_off: TradeOff
    model: ModelInfo
    scored: ScoredBatch | None
    """None if there is no batch: the held-out items then stand in for one."""
    times: TimeModel
    _kept: dict[object, Any] = field(default_factory=dict)

    def kept(self, make: Callable[["View"], T]) -> T:
        """What `make` gives for this view, worked out once."""
        if make not in self._kept:
            self._kept[make] = make(self)
        made: T = self._kept[make]
        return made

    @property
    def by_lot(self) -> bool:
        return bool(self.scored and self.scored.by_lot)

    @cached_property
    def curve(self) -> Curve:
        return self.trade_off.forecast()

    @cached_property
    def measured(self) -> Curve | None:
        truth = self.scored.truth if self.scored else None
        return None if truth is None else self.trade_off.measure(truth)

    @cached_property
    def over_all_labels(self) -> Curve:
        """Micro averages, measured if there is a test part, whatever the objective."""
        micro, truth = self.trade_off.over_all_labels(), self.scored.truth if self.scored else None
        if micro is self.trade_off:
            return self.measured or self.curve
        return micro.forecast() if truth is None else micro.measure(truth)

    @cached_property
    def band(self) -> Band | None:
        return None if self.trade_off.remainder else self.trade_off.band()

    @cached_property
    def division(self) -> Division:
        return self.trade_off.division()

    @cached_property
    def seconds(self) -> Floats:
        return self.trade_off.seconds(self.times)

    @cached_property
    def modes(self) -> ModeCurves:
        return self.trade_off.modes(self.times)


def choose(project: Project, bar: DeltaGenerator) -> tuple[Batch | None, ModelInfo]:
    """Pick the batch and its model. Ends the page if the batch has no scores yet."""
    model = project.models.required()
    batch = choose_batch(project.batches.all(), uncut_batches(project))
    if batch and batch.cut:
        with bar:
            model = _model_of(project, batch, project.models.info(batch.cut.model), model)
    if batch:
        _require_scores(project, model, batch)
    return batch, model


def choose_objective(batch: Batch | None, model: ModelInfo) -> Objective:
    usual = batch.cut.objective if batch and batch.cut else model.settings.objective
    return st.selectbox(
        "Measure quality over",
        _OBJECTIVES,
        list(_OBJECTIVES).index(usual),
        _OBJECTIVES.__getitem__,
        filter_mode=None,
        width=240,
    )


def choose_floor(batch: Batch | None, model: ModelInfo) -> float | None:
    cut = batch.cut if batch else None
    floor = model.settings.min_quality(
        cut.min_quality if cut and (cut.min_quality or not cut.target) else None
    )
    if floor is None:
        return None
    return st.number_input(
        "Least quality to accept",
        *(0.0, 1.0, floor, 0.05),
        key=f"floor {batch and batch.id}",
        width=170,
        help="An item is labelled automatically only if the quality expected of its own labels "
        "(F, from 0 to 1) is at least this. "
        "The others go to review first, or stay unlabelled. "
        "0 turns this off, and a target that can be promised takes its place.",
    )


def view_of(
    project: Project,
    batch: Batch | None,
    model: ModelInfo,
    objective: Objective,
    floor: float | None,
) -> View:
    number = batch and batch.id
    return _view(
        project, project.folder, number, model.id, objective, floor, project.times, project.version
    )


def slider_key(project: Project, batch: Batch | None, view: View) -> str:
    """Each cut and model has a slider of its own, which starts at the review under way."""
    if batch is None or batch.cut is None:
        return f"rate-{batch and batch.id}-{view.model.id}"
    rate = batch.cut.r_max
    if batch.cut.mode != "tagging":
        step = np.abs(view.seconds - sum(seconds_left(project, batch))).argmin()
        rate = float(RATES[step])
    key = f"rate-{batch.id}-{view.model.id}-{project.batches.cut_id(batch.id)}"
    slider.position(key, rate)
    if st.session_state.pop("leave none unlabelled", False):
        slider.move(key, int(view.division.unlabelled.argmin()))
    return key


def starts_with_questions(project: Project, batch: Batch | None, model: ModelInfo) -> bool:
    """After a short first batch, questions are by far the quickest way, and they teach too."""
    if batch is None or batch.cut:
        return bool(batch and batch.cut and batch.cut.mode != "tagging")
    return model.items < FIRST_BATCH and project.queue.count(batch.id, "first").done > 0


def choose_mode(view: View, batch: Batch | None, r_max: float) -> Mode:
    recommended = view.modes.recommended(view.seconds[round(r_max * RATE_STEPS)] / 3600)
    under_way = batch.cut.mode if batch and batch.cut and batch.cut.mode != "tagging" else None
    usual = MODES.index(under_way or recommended)
    return st.radio("Way of reviewing", MODES, usual, _MODES.__getitem__)


def send(
    project: Project,
    view: View,
    batch: Batch | None,
    cut: Cut,
    notes: DeltaGenerator,
) -> None:
    if batch is None:
        size = count(view.trade_off.size, "new item")
        with notes:
            notice(f"There is nothing to label yet. These figures are for an imagined {size}.")
            go_button("Add items, or hold out a test part", "collection")
        return
    step = round(cut.r_max * RATE_STEPS)
    left = int(view.division.review[step])
    label = f"Send {count(left, 'more item' if view.trade_off.done else 'item')} to review"
    if not left:
        label = _ACCEPT
    elif cut.mode != "tagging":
        seconds = view.trade_off.plan(cut.mode, hours=cut.hours, times=view.times).seconds
        label = f"Start {duration(seconds)} of review" if seconds else _ACCEPT
    work = account(project, batch) if batch.cut else None
    if work and _is_as_sent(work, cut, left):
        label = "Go on tagging" if left else "Go to Export"
    with heading_row(), st.container(horizontal_alignment="right"):
        if st.button(label, type="primary", key="send"):
            with st.spinner("Filling the review queue…"):
                project.send_to_review(batch, cut)
            following = next_step(project)
            session.go(following if following in ("tag", "audit") else "export")
    if work:
        _under_way(project, work, cut, notes)


def _has_same_terms(batch: Batch, cut: Cut) -> bool:
    terms = ("model", "objective", "mode", "min_quality")
    return all(getattr(cut, name) == getattr(batch.cut, name) for name in terms)


def _is_as_sent(work: Account, cut: Cut, to_review: int) -> bool:
    """Whether sending this would queue the items that wait already. Questions are planned anew."""
    same_items = to_review == work.items.waiting and not work.questions.waiting
    is_planned_anew = cut.mode != "tagging" and to_review > 0
    return same_items and not is_planned_anew and _has_same_terms(work.batch, cut)


def _under_way(project: Project, work: Account, cut: Cut, notes: DeltaGenerator) -> None:
    left = sum(seconds_left(project, work.batch))
    state = f"Now: {wording.division(work.statuses)}"
    notes.caption(f"{state}; {duration(left)} of review left. Sending again keeps every tag.")
    if not _has_same_terms(work.batch, cut):
        with notes:
            notice(f"If you send this: {preview(project, work.batch, cut).summary}", "warning")


def _model_of(project: Project, batch: Batch, own: ModelInfo, in_use: ModelInfo) -> ModelInfo:
    """A batch keeps the model that it was cut with, until the user picks the one in use."""
    if own == in_use or not project.models.has_decided(in_use.folder, batch.id):
        return own
    names = {own.id: f"{own.id}, this batch's own", in_use.id: f"{in_use.id}, now in use"}
    return project.models.info(st.selectbox("Model", names, 0, names.__getitem__, width=200))


@st.cache_resource(max_entries=6, show_spinner=False)
def _view(
    _project: Project,
    folder: Path,
    batch: int | None,
    model: int,
    objective: Objective,
    floor: float | None,
    times: TimeModel,
    state: object,
) -> View:
    info = _project.models.info(model)
    if batch is not None:
        scored = as_seen_by(_project, _project.batches.get(batch), model, objective, floor)
        return View(_project, scored.trade_off(), info, scored, times)
    estimate = _project.models.estimate(info, objective)
    names = _project.labels.names(_project.models.held_out(info).label_numbers)
    return View(_project, TradeOff(estimate, estimate.decisions, floor, names), info, None, times)


def _require_scores(project: Project, model: ModelInfo, batch: Batch) -> None:
    stored = project.models.decisions(model, batch.id)
    if stored is None:
        if follow(project.job("train"), "label").status != "running":
            if project.models.has_decided(model.folder, batch.id):  # The job has just ended.
                st.rerun()
            notice(f"The model has not seen this batch of {count(batch.size, 'item')} yet.")
            if st.button("Label it with the saved model", type="primary"):
                project.job("train").start("label")
                st.rerun()
        st.stop()
    if not len(stored.rows) and batch.test:
        first("The model was trained on this test part's items.", "Train again", "train")
    if not len(stored.rows):
        first("Every item of this batch has been tagged.", "Go to Export", "export")
