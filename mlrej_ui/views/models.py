"""A project's models: what the newest would change, whether more tags pay, and going back."""

from datetime import datetime

import streamlit as st

from mlrej.project import ModelInfo, Project
from mlrej.project.workflows.account import next_step
from mlrej.utils.words import count
from mlrej_ui import charts
from mlrej_ui.views.common import next_button, notice

_ROUGH_BELOW = 50


def describe(project: Project, model: ModelInfo) -> str:
    when = datetime.fromtimestamp(model.at).strftime("%d %b %Y, %H:%M")
    items, settings = count(model.items, "item"), model.settings
    how = f"learned from {items}"
    if answers := project.questions.answered_by(project.models.last_said(model)[0]):
        how += f" and {count(answers, 'yes-or-no answer')}"
    if model.source:
        how = f"has the scores of {model.source}, judged on {items}"
    elif settings.preset != "fast":
        how += f" with the preset “{settings.preset}”"
    measure = "F" if settings.objective == "micro" else "macro-F"
    figure = f"{model.f:.3f}"
    if model.items < _ROUGH_BELOW:
        figure = f"roughly {model.f:.1f}. That rests on too few items to tell two models apart"
    return (
        f"Model {model.id} {how} ({when}). With no review, its estimated quality "
        f"({measure}, where 1 is perfect) is {figure}."
    )


def newest(project: Project) -> None:
    model = project.models.newest()
    if model == project.models.in_use:
        notice(describe(project, model), "success")
        next_button(next_step(project))
        return
    notice(f"{describe(project, model)}\nIt is not in use: nothing changes until you say so.")
    _offer(project, model, "Use the new model", primary=True)


def earlier(project: Project) -> None:
    history, in_use = project.models.history(), project.models.required()
    if len(history) < 2:
        return
    with st.expander("Model history"):
        lines = [
            describe(project, each) + (" In use." if each == in_use else "") for each in history
        ]
        st.text("\n".join(lines))
        shown = in_use, project.models.newest()
        others = {each.id: each for each in history if each not in shown}
        chosen = st.selectbox(
            "Change to", others, None, lambda number: f"Model {number}", width=240
        )
        if chosen:
            _offer(project, others[chosen], "Use this model", primary=False)


def learning_curve(project: Project) -> None:
    model = project.models.newest()
    if model.source:
        return
    curve = project.models.learning_curve(model)
    with st.expander("Would more labelled items help?", expanded=curve is not None):
        if curve:
            st.text(curve.advice.reason)
            st.altair_chart(charts.learning(curve))
        elif st.button("Draw the learning curve", help="This takes about as long as training."):
            project.job("train").start("learning_curve", model=model.id)
            st.rerun()


def _offer(project: Project, model: ModelInfo, button: str, primary: bool) -> None:
    with st.spinner("Working out what would change…"):
        changes = project.changes(model)
    for change in changes:
        st.text(f"{change.batch.name}: {change.summary}")
    if not changes:
        st.write("No item would change: a finished batch keeps its model.")
    if st.button(button, key=f"use model {model.id}", type="primary" if primary else "secondary"):
        with st.spinner("Updating the review queue…"):
            project.use_model(model)
        st.rerun()
