"""The Compare page's sections on how far the curves can be trusted."""

from functools import partial
from typing import Any

import streamlit as st

from mlrej.experiments.results import Results
from mlrej.experiments.summaries import OVERALL
from mlrej.experiments.tables import Table, as_csv
from mlrej.project import Project, repeating
from mlrej.project.comparing import Contender
from mlrej_ui.views import common, compare_downloads
from mlrej_ui.views.common import KEPT
from mlrej_ui.views.compare import Style

REPEAT = "repeat_runs"
_MOST_RUNS = 50


def differences(found: Results, rate: float, style: Style, name: str = "differences") -> None:
    if len(found.methods) < 2:
        common.notice("Choose a second rule, measure or scorer to compare with.")
        return
    baseline = st.selectbox("Compare with", found.methods, key=f"{name} from", width=400, **KEPT)
    table, figure = (
        found.differences(baseline, rate),
        found.difference_figure(baseline, style.up_to),
    )
    _show(name, figure, table)
    st.caption("A difference is in bold where its interval leaves out 0.")


def more_measures(found: Results, rate: float) -> None:
    table = found.table(["example_f", "hamming_loss", *OVERALL], rate)
    st.html(table._repr_html_())
    compare_downloads.buttons("measures", table=lambda: table)
    st.caption(
        "The first two are of the automatic items. AURC is the area under the risk-coverage "
        "curve. The diagram and the calibration error read each item's five best labels."
    )
    _show("calibration", found.calibration_figure())


def repeated_runs(
    project: Project, contenders: dict[str, Contender], rate: float, style: Style
) -> None:
    listed = list(contenders.values())
    how = "on 70% of the labelled items, drawn by lot, and tests on the others"
    if listed[0].test is not None:
        how = f"on {repeating.TRAIN_SHARE:.0%} of the training items, and tests on the test part"
    st.caption(f"Each run trains anew {how}.")
    if any(project.models.info(each.model).source for each in listed):
        common.notice(
            "Uploaded scores and scorers of your own keep their scores in every run, so they have "
            "learned from more items than the others, and vary less."
        )
    runs = st.number_input("Runs", 2, _MOST_RUNS, 5, key="compared runs", width=140, **KEPT)
    job = project.job("train")
    if job.state().status == "running" and job.state().task != REPEAT:
        common.notice("The runs can start when the training has ended.")
    elif common.follow(job, REPEAT).status == "running":
        st.caption("You can leave this page. If you cancel, the finished runs are kept.")
    elif found := repeating.repeated(project, contenders, runs):
        table = found.table(["f", "finished_f", "aurc"], rate)
        curves = {"All curves as CSV": ("curves.csv", partial(_curves, found))}
        _show("runs", found.figure(style.measure, style.up_to, bands=True), table, curves)
        if len(found.methods) > 1:
            differences(found, rate, style, "run-differences")
    elif st.button("Start the runs"):
        job.start(REPEAT, contenders=listed, runs=runs)
        st.rerun()


def _curves(found: Results) -> bytes:
    return as_csv(found.curves)


def _show(name: str, figure: Any, table: Table | None = None, others: Any = None) -> None:
    left, right = st.columns(2)
    left.image(figure.render("png", dpi=150), alt=f"The figure of the {name.replace('-', ' ')}")
    if table:
        right.html(table._repr_html_())
    compare_downloads.buttons(name, lambda: figure, (lambda: table) if table else None, others)
