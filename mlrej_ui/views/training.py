"""Starting and watching a training job."""

from dataclasses import asdict, replace
from typing import Any

import streamlit as st

from mlrej.project import Project
from mlrej.reject import MEASURES
from mlrej.scorers import SCORERS
from mlrej.settings import Settings
from mlrej.thresholds import RULES
from mlrej.utils.words import count
from mlrej_ui import session, wording
from mlrej_ui.views.common import follow, notice, reporting_errors

_PRESETS = {
    "fast": "Fast: right for most collections",
    "best": "Best: adds a language model, which is downloaded once; slower",
    "paper": "Paper: Pillai, Fumera and Roli's set-up, for comparison",
}


def start(project: Project, settings: Settings) -> None:
    st.session_state["settings"] = settings
    project.job("train").start("train", **asdict(settings))


def progress(project: Project) -> bool:
    """Show the running job, if any, and say whether there is one."""
    first_model = project.models.in_use is None
    state = follow(
        project.job("train"),
        *("train", "train_on_main_terms", "learning_curve", "find_groups"),
        when_done=lambda: (
            session.go("trade_off") if first_model and project.models.in_use else None
        ),
    )
    if state.status == "running":
        st.caption("You can leave this page or close the browser: training goes on.")
    elif state.error == "EncoderError" and st.button("Train with the built-in features instead"):
        start(project, replace(_last_settings(project), encoder="none"))
        st.rerun()
    return state.status == "running"


def controls(project: Project) -> None:
    counts, model = project.items.counts(), project.models.in_use
    kinds = {"labelled item": counts.labelled, "tagged item": counts.tagged}
    kinds["yes-or-no answer"] = project.questions.answered_by(project.questions.last)
    items = " and ".join(count(n, kind) for kind, n in kinds.items() if n)
    st.write(f"mlrej can learn from {items or 'no items'}.")
    button, settings = st.container(), _options(project)
    if button.button("Train again" if model else "Train", type="secondary" if model else "primary"):
        with button, reporting_errors():
            start(project, settings)
            st.rerun()


def _last_settings(project: Project) -> Settings:
    model = project.models.in_use
    settings: Settings = st.session_state.get("settings", model.settings if model else Settings())
    return settings


def _options(project: Project) -> Settings:
    last = _last_settings(project)
    fields = _fields(project, last)

    def method(label: str, registry: dict[str, Any], now: str) -> str:
        names = ["", *(name for name in registry if name != "oracle")]
        names += [] if now in names else [now]
        summaries = {name: f"{name}: {each.summary}" for name, each in registry.items()}
        summaries[""] = "As the preset chooses"
        return st.selectbox(label, names, names.index(now), lambda name: summaries.get(name, name))

    with st.expander("Expert options"):
        left, right = st.columns(2)
        with left:
            presets: Any = list(_PRESETS)
            preset = st.selectbox(
                "Preset", presets, presets.index(last.preset), _PRESETS.__getitem__
            )
            macro = st.checkbox("Rare labels count as much (macro-F)", last.objective == "macro")
            beta = st.number_input(
                "Beta", 0.1, 10.0, min(max(float(last.beta), 0.1), 10.0), 0.25,
                help="Above 1, a missing label is worse than a wrong one.",
            )  # fmt: skip
            built_in = project.items.kind != "features" and st.checkbox(
                "Built-in features only: no download, lower quality", last.encoder == "none"
            )
        with right:
            scorer = method("Scorer", SCORERS, last.scorer)
            thresholds = method("Threshold rule", RULES, last.thresholds)
            reliability = method("Reliability measure", MEASURES, last.reliability)
    encoder = "none" if built_in else "" if last.encoder == "none" else last.encoder
    objective: Any = "macro" if macro else "micro"
    methods = scorer, thresholds, reliability, encoder
    return Settings(preset, objective, beta, *methods, last.seed, fields)


def _fields(project: Project, last: Settings) -> tuple[str, ...] | None:
    """Name the fields in use, and return those that the user wants instead, if any."""
    if project.models.in_use is None:
        return None
    model = project.models.newest()
    used, left_out = project.models.fields(model)
    if not used and not left_out:
        return None
    own = "the picture" if project.items.kind == "image" else "the title and text"
    st.text(f"The model reads {own}" + (f", and also: {', '.join(used)}." if used else " only."))
    from mlrej.project.workflows.training import lacking_fields  # Loads the compiled code.

    if lacking := lacking_fields(project, model):
        notice(wording.lacking(lacking), "warning")
    with st.expander("Fields to learn from"):
        for name, reason in left_out.items():
            st.text(f"Left out: {name}, because {reason}.")
        if not st.checkbox("Choose the fields myself", last.fields is not None):
            return None
        st.caption("A field that is filled in along with the labels makes the estimates too high.")
        return tuple(st.multiselect("Fields", [*used, *left_out], used))
