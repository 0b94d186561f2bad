"""Below the chart: the items at the cut, each label's quality, and the review times."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from mlrej.project import Project
from mlrej.project.trade_off import TradeOff
from mlrej.reject.time_model import TimeModel
from mlrej_ui.views.common import reporting_errors
from mlrej_ui.views.items import item_table

_TIMES = {
    "t_s": "Taking in an item",
    "t_f": "Giving it one label",
    "t_p": "Answering yes",
    "t_n": "Answering no",
}


def show(project: Project, view: TradeOff, r_max: float) -> None:
    items, labels, times = st.tabs(["Items at the cut", "Each label", "Review times"])
    with items:
        _around_cut(project, view, r_max)
    with labels:
        _by_label(project, view, r_max)
    with times, reporting_errors():
        _times(project)


def _around_cut(project: Project, view: TradeOff, r_max: float) -> None:
    if view.labelling is None:
        st.write("There are no items to label yet.")
        return
    review, automatic = view.around_cut(r_max)
    rows = review + automatic
    suggested = view.labelling.suggestions(rows)
    more: dict[str, Sequence[object]] = {
        "Goes": ["For review"] * len(review) + ["Automatic"] * len(automatic),
        "Suggested": [" | ".join(each.label for each in suggested[row].labels) for row in rows],
        "Reliability": [suggested[row].reliability for row in rows],
    }
    item_table(project, rows, project.items.get(rows), more)


def _by_label(project: Project, view: TradeOff, r_max: float) -> None:
    model = view.labelling.model if view.labelling else project.model_in_use()
    every, kept = view.by_label(r_max)
    beta = view.estimate.beta
    table = pd.DataFrame(
        {
            "Label": project.label_names(model),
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
        table[table["Label"] != ""].sort_values("Examples", ascending=False),
        hide_index=True,
        placeholder="",
        column_config=dict.fromkeys([*figures, "F with no review"], decimals),
    )


def _times(project: Project) -> None:
    times, own = project.times, bool(project.db.get("times"))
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
