"""The Compare page's two ways to add a scorer: train one, or upload another model's scores."""

from dataclasses import asdict
from typing import get_args

import streamlit as st

from mlrej.project import Project
from mlrej.project.comparing import scorer_name, warning
from mlrej.scorers import SCORERS
from mlrej.settings import Preset, Settings
from mlrej_ui import session
from mlrej_ui.views import common
from mlrej_ui.views.common import KEPT
from mlrej_ui.views.compare_statistics import REPEAT

_UPLOAD = "own scores"


def show_newest(project: Project) -> None:
    """Put a scorer that has just been added among those compared."""
    newest = project.models.history()[:1]
    seen = st.session_state.get("newest scorer", newest)
    st.session_state["newest scorer"] = newest
    if newest != seen and "compared scorers" in st.session_state:
        st.session_state["compared scorers"] = [
            *st.session_state["compared scorers"],
            scorer_name(newest[0]),
        ]
    for text, tone in st.session_state.pop("scores notes", ()):
        common.notice(text, tone)


def train_another(project: Project) -> None:
    st.markdown("**Train another scorer**")
    job = project.job("train")
    if job.state().status == "running" and job.state().task == REPEAT:
        st.caption("Another scorer can be trained when the repeated runs have ended.")
        return
    if common.follow(job, "train_to_compare").status == "running":
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        preset = st.selectbox(
            "Preset",
            get_args(Preset),
            get_args(Preset).index("paper"),
            key="preset to compare",
            **KEPT,
        )
        scorer = st.selectbox(
            "Scorer",
            ["", *SCORERS.installed(), *SCORERS],
            format_func=lambda name: name or "As the preset chooses",
            key="scorer to compare",
            **KEPT,
        )
        if st.button("Train"):
            with common.reporting_errors():
                job.start("train_to_compare", **asdict(Settings(preset, scorer=scorer)))
                st.rerun()
    st.caption("It is kept for comparison. The model in use stays as it is.")


def bring_scores(project: Project) -> None:
    st.markdown("**Bring your own scores**")
    add_items = st.checkbox("Add IDs that the collection lacks as unlabelled items")
    token = common.upload(_UPLOAD, "Choose a score file", "A table or NPZ, or drop it here")
    st.caption(
        "CSV, Excel, Parquet or JSON Lines: an `id` column, then one column for each label. "
        "NPZ: the arrays `ids`, `labels` and `scores`. Your model must not have trained on the "
        "labelled items that it scored: use out-of-fold scores."
    )
    if token is None:
        return
    from mlrej.project.workflows.training import import_scores

    with common.reporting_errors(), st.spinner("Reading and calibrating the scores…"):
        try:
            files = session.viewer().home.uploads.files(token)
            model, notes = import_scores(project, files[0], add_items=add_items)
        finally:
            common.forget_upload(_UPLOAD)
        added = f"Added {scorer_name(model)}."
        if project.models.in_use == model:
            added += " Trade-off and Tag now use these scores."
        else:
            added += " The model in use stays as it is; you can change it on the Train page."
        notes = [each for each in notes if each != warning(project, model.id)]  # Shown with curves.
        st.session_state["scores notes"] = [(added, "success"), *((n, "warning") for n in notes)]
        st.rerun()
