"""Below the chart: each label's quality and the review times."""

import pandas as pd
import streamlit as st

from mlrej.metrics import label_counts
from mlrej.project import Project
from mlrej.reject.time_model import TimeModel
from mlrej_ui.views.common import reporting_errors
from mlrej_ui.views.trade_off import View

_TIMES = {
    "t_s": "Taking in an item",
    "t_f": "Giving it one label",
    "t_p": "Answering yes",
    "t_n": "Answering no",
}


def show(project: Project, view: View, r_max: float) -> None:
    labels = st.expander("The quality of each label", key="each label", on_change="rerun")
    if labels.open:
        with labels:
            _by_label(view, r_max)
    times = st.expander("Review times", key="review times", on_change="rerun")
    if times.open:
        with times, reporting_errors():
            _times(project)


def _by_label(view: View, r_max: float) -> None:
    trade_off, beta = view.trade_off, view.model.settings.beta
    every, kept = (
        label_counts(each.Y, each.decisions.predicted)
        for each in (trade_off.held_out, trade_off.accepted_like(r_max))
    )
    table = pd.DataFrame(
        {
            "Label": trade_off.labels,
            "Examples": every.tp + every.fn,
            "F with no review": every.f(beta),
            "Examples left automatic": kept.tp + kept.fn,
        }
    )
    figures = {"F": kept.f(beta), "Precision": kept.precision(), "Recall": kept.recall()}
    table = table.join(pd.DataFrame(figures)[kept.in_play()])
    st.caption(f"Estimates on the labelled items, with {r_max:.1%} reviewed.")
    decimals = st.column_config.NumberColumn(format="%.3f")
    st.dataframe(
        table[table["Label"] != ""]
        .sort_values("Examples", ascending=False)
        .drop_duplicates("Label"),
        hide_index=True,
        placeholder="",
        column_config=dict.fromkeys([*figures, "F with no review"], decimals),
    )


def _times(project: Project) -> None:
    times, own = project.times, project.has_own_times
    st.write("Seconds for each step. Your measured pace replaces the assumptions as you work.")
    with st.form("times", border=False):
        chosen = {}
        for column, (name, label) in zip(st.columns(4), _TIMES.items(), strict=True):
            source = "your figure" if own else "measured" if name in times.measured else "assumed"
            now = min(max(float(getattr(times, name)), 0.01), 3600.0)
            chosen[name] = column.number_input(f"{label} ({source})", 0.01, 3600.0, now, 0.5)
        if st.form_submit_button("Use these times"):
            project.times = TimeModel(chosen["t_s"], chosen["t_f"], chosen["t_p"], chosen["t_n"])
            st.rerun()
    if own and st.button("Go back to the measured pace"):
        project.times = None
        st.rerun()
