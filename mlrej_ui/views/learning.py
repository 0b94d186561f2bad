"""Beside the Tag page's title: how far the work has come, and the offer of a better model."""

import streamlit as st

from mlrej.errors import ProjectError
from mlrej.project import ModelInfo, Project
from mlrej.project.workflows.account import ready_to_train
from mlrej.project.workflows.training_items import has_more_to_teach
from mlrej.reject.modes import CLEAR_GAIN
from mlrej.settings import Settings
from mlrej_ui import session
from mlrej_ui.review import following
from mlrej_ui.views import training
from mlrej_ui.views.common import go_button, notice

_FRESH_TAGS = 50
"""A model that was trained this many tags ago is no longer offered as new."""


@st.fragment(run_every=2)
def aside(project: Project) -> None:
    """It never reruns the page, so tagging is not disturbed."""
    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        if project.models.in_use is None:
            _first_batch(project)
        else:
            _outlook(project)
            _retrain(project, project.models.newest())


def _first_batch(project: Project) -> None:
    guessed, state = project.guesses.read(), project.job("follow").state()
    if not project.queue.count().waiting:
        _say(_would_give(guessed.f_now))
    elif following.is_on() and guessed.from_names is None and state.status != "failed":
        fetching = state.status == "running" and state.message.startswith("Downloading")
        step = (
            f"Downloading a model: {state.done:.0%}." if fetching else "Getting suggestions ready."
        )
        _say(f"{step} You can tag meanwhile.")
    elif ready_to_train(project):
        _say(f"You have tagged enough to train.{_would_give(guessed.f_now)}")
        if st.button("Stop and train"):
            training.start(project, Settings())
            session.go("train")
    elif guessed.f_now is not None:
        _say(f"mlrej is learning from your tags.{_would_give(guessed.f_now)}")


def _would_give(f: float | None) -> str:
    return "" if f is None else f" Stopping now gives an estimated quality (F) of {f:.2f}."


def _outlook(project: Project) -> None:
    guessed = project.guesses.read()
    now, at_end = guessed.f_now, guessed.f_at_end
    if now is None:
        return
    if not (project.queue.count(purpose="review").waiting or project.questions.count().waiting):
        return
    if at_end is not None and at_end - now < CLEAR_GAIN:
        _say(f"You have done enough: the rest would add next to nothing.{_would_give(now)}")
    else:
        _say(_would_give(now) + ("" if at_end is None else f" Finishing gives {at_end:.2f}."))
    go_button("Stop here…", "export", primary=False)


def _retrain(project: Project, newest: ModelInfo) -> None:
    state, in_use = project.job("train").state(), project.models.required()
    if state.status == "running" and state.task == "train":
        st.progress(min(state.done, 1.0), "Retraining. Go on tagging.")
    elif newest != in_use and project.tags.last - newest.last_tag < _FRESH_TAGS:
        go_button("A new model is ready: see what it would change", "train", primary=False)
    elif has_more_to_teach(project, newest) and not in_use.source and _teaching(project):
        if state.status == "failed" and state.task == "train":
            notice(state.message, "error")
        busy = state.status == "running"
        if st.button("Retrain with the new tags", disabled=busy) and not busy:
            try:
                training.start(project, in_use.settings)
            except ProjectError as error:
                # A notice would go with the fragment's next run, before it is read.
                st.toast(str(error), duration="long")


def _teaching(project: Project) -> bool:
    return any(batch.cut and not batch.test for batch in project.batches.all())


def _say(text: str) -> None:
    if text:
        st.caption(text.strip(), width="stretch", text_alignment="right")
