"""What mlrej can do for a batch, in one sentence, and what would help where that is little."""

from dataclasses import replace

import numpy as np
import streamlit as st

from mlrej.metrics import quality
from mlrej.project import Project
from mlrej.project.workflows.main_terms import subdivided_share
from mlrej.reject.cut import RATE_STEPS
from mlrej.utils.words import count
from mlrej_ui import session, wording
from mlrej_ui.review.cards import SUGGESTIONS
from mlrej_ui.views import training
from mlrej_ui.views.common import go_button, notice
from mlrej_ui.views.trade_off import View

_GOOD_F = 0.8
_WORTHWHILE_GAIN = 0.05
_OFTEN_SUBDIVIDED = 0.2


def headline(view: View) -> None:
    automatic, _, others = (int(each[0]) for each in view.division)
    if not automatic + others:
        notice("Every item of this batch has been tagged.", "success")
        return
    items = count(automatic + others, "remaining item" if view.trade_off.done else "item")
    sentence = f"mlrej can finish none of the {items} for you"
    if automatic:
        share = f"at most {automatic:,} of the" if others else "all"
        right = round(10 * _share_right(view))
        how_many = "nearly all" if right == 10 else f"about {right} in 10"
        sentence = (
            f"mlrej can finish {share} {items} for you, with {how_many} of their labels right"
        )
    if others:
        sentence += f"; {_rest(view, 'the others' if automatic else 'them')}"
    notice(f"{sentence}.", "warning" if barely_helps(view) else "info")


def outdated(project: Project, view: View) -> None:
    if reason := _why_outdated(project, view):
        notice(reason, "warning")
        if st.button("Train it again"):
            training.start(project, view.model.settings)
            session.go("train")


def _why_outdated(project: Project, view: View) -> str:
    scores = view.trade_off.decisions.scores
    if scores.unfamiliar is None and not view.model.source:
        return (
            "This model was trained by an earlier mlrej, and cannot tell when an item is unlike "
            "those that it learned from."
        )
    if 2 * scores.unknown.sum() > len(scores):
        from mlrej.project.workflows.training import lacking_fields  # Loads the compiled code.

        if lacking := lacking_fields(project, view.model):
            return wording.lacking(lacking)
    return ""


def barely_helps(view: View) -> bool:
    """Whether most items cannot be accepted, or reviewing half leaves the rest poor."""
    f, division = view.curve.f, view.division
    at_half = f[RATE_STEPS // 2]
    flat = at_half < _GOOD_F and at_half - f[0] < _WORTHWHILE_GAIN
    return bool(division.unlabelled[0] > division.automatic[0] or flat)


def remedies(project: Project, view: View, questions_key: str) -> None:
    """Each button tries one thing that could help."""
    settings = view.model.settings
    if project.job("train").state().status == "running":
        return
    with st.container(horizontal=True, vertical_alignment="center", key="remedies"):
        st.markdown("**What could help:**", width="content")
        if not view.model.source and subdivided_share(project) >= _OFTEN_SUBDIVIDED:
            hint = (
                "Headings without their subdivisions are far easier. This project stays as it is."
            )
            if st.button("Try main terms in a copy", help=hint):
                _try_main_terms(project)
        if project.items.kind == "text" and settings.preset == "fast" and not view.model.source:
            hint = "It adds a language model, which is downloaded once. Training is slower."
            if st.button("Train the best model", help=hint):
                training.start(project, replace(settings, preset="best"))
                session.go("train")
        if (
            not st.session_state.get(questions_key)
            and view.trade_off.batch.scores.unknown.mean() < 0.5
        ):
            st.button(
                "Try yes-or-no questions",
                help="Confirming a suggestion is quicker than tagging a whole item.",
                on_click=st.session_state.update,
                args=({questions_key: True},),
            )
        go_button("Add labelled items", "collection", primary=False)


def _share_right(view: View) -> float:
    if view.trade_off.estimate.objective == "micro":
        return float(view.curve.precision[0])
    known = view.trade_off.accepted_like(0)
    return quality(known.Y, known.decisions.predicted).precision


def _rest(view: View, whom: str) -> str:
    batch = view.trade_off.batch
    unknown = float(batch.scores.unknown[~batch.acceptable].mean())
    if unknown > 0.5:
        return f"most of {whom} are blank or unlike anything that it learned from"
    known = view.trade_off.held_out
    known = known[~known.decisions.acceptable & ~known.decisions.scores.unknown]
    if not len(known.decisions):
        return f"it is too unsure of {whom}"
    scores = known.decisions.scores
    assert scores.probabilities is not None
    best = np.argsort(-scores.probabilities, axis=1)[:, :SUGGESTIONS]
    found = np.take_along_axis(scores.hits(known.Y), best, axis=1).any(axis=1)
    tenths = round(10 * found.mean() * (1 - unknown))
    share = "most" if tenths > 5 else f"about {tenths} in 10" if tenths else "hardly any"
    return f"for {share} of {whom} a right label is among its suggestions"


def _try_main_terms(project: Project) -> None:
    copy = session.viewer().home.create(f"{project.name[:180]} (main terms)")
    copy.job("train").start("train_on_main_terms", source=str(project.folder))
    session.open_project(copy)
    st.rerun()
