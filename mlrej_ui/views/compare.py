"""The Compare page: what to compare, and the figures that come of it."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from typing import Any, NamedTuple, cast, get_args

import pandas as pd
import streamlit as st

from mlrej.comparison import Comparison
from mlrej.errors import MlrejError
from mlrej.experiments.methods import numbered, short_names
from mlrej.experiments.results import Results
from mlrej.experiments.tables import as_csv
from mlrej.project import ModelInfo, Project, comparing
from mlrej.project.comparing import Contender
from mlrej.reject import MEASURES
from mlrej.reject.measures.baselines import Chow
from mlrej.settings import Objective
from mlrej.thresholds import RULES
from mlrej.utils.registry import Registry
from mlrej_ui import slider
from mlrej_ui.views import common, compare_charts, compare_downloads
from mlrej_ui.views.common import KEPT

MOST_CURVES = 10
_OWN = "as trained"
_COLUMNS = {
    "f": "F automatic",
    "f_lower": "at least",
    "f_upper": "at most",
    "finished_f": "F finished",
    "reviewed": "For review",
    "precision": "Precision",
    "recall": "Recall",
    "exact_match": "Exact match",
    "f_at_0": "F at 0%",
    "area_30": "Area to 30%",
    "area": "Area",
    "labels_left_out": "Labels left out",
}
_COUNTS = ("reviewed", "labels_left_out")
_REACHES = [0.1, 0.2, 0.3, 0.5, 0.75, 0.99]
Comparisons = dict[str, Comparison]


class Style(NamedTuple):
    """How the figures for a paper are drawn."""

    measure: str
    up_to: float
    bands: bool


def choose(project: Project, models: list[ModelInfo]) -> list[Contender]:
    """Every combination of the chosen scorers, rules and measures."""
    scorers = {comparing.scorer_name(model): model for model in models}
    first = project.models.in_use or models[0]
    left, middle, right = st.columns(3)
    st.session_state.setdefault("compared scorers", [comparing.scorer_name(first)])
    names = left.multiselect("Scorers", scorers, key="compared scorers", wrap=True, **KEPT)
    chosen = [scorers[name] for name in names]
    with middle:
        rules = _methods("Threshold rules", RULES, [_OWN], "rcut:k=3")
    with right:
        measures = _methods(
            "Reliability measures", MEASURES, [_OWN, "margin", "random"], "chow:fn_cost=3"
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        objective = st.selectbox(
            "Objective", get_args(Objective), get_args(Objective).index(first.settings.objective),
            "{}-F".format, key="compared objective", width=120, **KEPT,
        )  # fmt: skip
        beta = st.number_input(
            "Beta", 0.01, 100.0, min(max(float(first.settings.beta), 0.01), 100.0), 0.25,
            key="compared beta", width=140, **KEPT,
        )  # fmt: skip
        test = _judged_on(project, chosen)
        st.selectbox("Chart", compare_charts.HEIGHTS, key="compared figure", width=240, **KEPT)

    wanted = (
        Contender(model.id, rule, measure, cast(Objective, objective), beta, test)
        for measure, rule, model in product(measures, rules, chosen)  # So that no scorer is cut.
    )
    return list(dict.fromkeys(comparing.spelt_out(project, each) for each in wanted))


def _methods(title: str, registry: Registry[Any], default: list[str], example: str) -> list[str]:
    listed = "\n".join(f"- `{name}`: {entry.summary}" for name, entry in registry.items())
    chosen = st.multiselect(
        title,
        [_OWN, *registry.installed(), *registry],
        default,
        key=f"compared {title}",
        accept_new_options=True,
        wrap=True,
        help=f"{listed}\n\nType options after a name, as in `{example}`.",
        **KEPT,
    )
    return ["" if name == _OWN else name for name in chosen]


def _judged_on(project: Project, models: list[ModelInfo]) -> int | None:
    parts: dict[int, str] = {
        batch.id: f"{batch.name} (measurement)"
        for batch in project.batches.all()
        if batch.test and all(project.models.decisions(model, batch.id) for model in models)
    }
    parts[0] = "Training items, each held out in turn (estimate)"
    chosen = st.selectbox(
        "Judged on", parts, format_func=parts.__getitem__, key="compared on", width=320, **KEPT
    )
    return chosen or None


def judge(project: Project, chosen: list[Contender]) -> dict[str, Contender]:
    """Those that can be judged, by the name to show."""
    judged, faults = [], list[str]()
    with st.container(key="compare-remarks"):
        if len(chosen) > MOST_CURVES:
            common.notice(f"That makes {len(chosen)} curves. The first {MOST_CURVES} are shown.")
        with st.spinner("Deciding…"):
            for contender in chosen[:MOST_CURVES]:
                try:
                    comparing.judge(project, contender)
                    judged.append(contender)
                except MlrejError as error:
                    faults.append(str(error))
        for fault in dict.fromkeys(faults):  # One faulty rule fails with every measure.
            common.notice(fault, "error")
        for model in dict.fromkeys(each.model for each in chosen):
            if warning := comparing.warning(project, model):
                name = comparing.scorer_name(project.models.info(model))
                common.notice(f"{name}: {warning}", "warning")
    names = [
        st.session_state.get(_name_key(each), "").strip() or usual
        for each, usual in zip(judged, _usual_names(project, judged), strict=True)
    ]
    return dict(zip(numbered(names), judged, strict=True))


def _usual_names(project: Project, contenders: Iterable[Contender]) -> list[str]:
    return short_names([comparing.parts(project, each) for each in contenders])


def _name_key(contender: Contender) -> str:
    return f"name of {contender[:3]}"


def curves(results: Comparisons) -> float:
    """The slider and the chart. Returns the slider's rate."""
    tiles = [
        slider.Figure(
            name,
            [
                f"{f:.3f}" if r < 1 else "–"
                for r, f in zip(each.curve.rates, each.curve.f, strict=True)
            ],
            [f"finished {f:.3f}" for f in each.curve.finished_f],
        )
        for name, each in results.items()
    ]
    rate = slider.slider("compare", tiles)
    with st.container(key="compare-chart"):
        st.altair_chart(compare_charts.curves(results, st.session_state["compared figure"]))
    st.caption(
        "The large figures are F on the automatic items; “finished” counts the reviewed ones as "
        "tagged perfectly. Each edge of a band is a 95% limit."
    )
    if len({each.curve.n_items for each in results.values()}) > 1:
        common.notice("These scorers are judged on different numbers of items.", "warning")
    for name, each in results.items():
        if isinstance(chow := each.decider.measure_, Chow):
            st.text(
                f"{name}: at a review cost of {chow.review_cost:g}, "
                f"Chow's rule itself would send {chow.rate_:.1%} to review."
            )
    return rate


def table(results: Comparisons, rate: float) -> pd.DataFrame:
    rows = [{"method": name} | each.at(rate) for name, each in results.items()]
    frame, objective = pd.DataFrame(rows), next(iter(results.values())).decider.objective
    shown = [key for key in _COLUMNS if key != "labels_left_out" or objective == "macro"]
    formats = {
        key: st.column_config.NumberColumn(_COLUMNS[key], format="%d" if key in _COUNTS else "%.3f")
        for key in shown
    }
    width = min(30 + 6 * max(16, *map(len, results)), 400)
    method = st.column_config.TextColumn(f"At r_max {rate:.1%}", width=width, pinned=True)
    st.dataframe(
        frame[["method", *shown]],
        column_config={"method": method} | formats,
        hide_index=True,
    )
    return frame


def downloads(
    project: Project,
    contenders: dict[str, Contender],
    found: Results,
    frame: pd.DataFrame,
    rate: float,
) -> Style:
    """The buttons, and below them the choices of how their figures look."""
    place, height = st.container(), st.session_state["compared figure"]
    measure = compare_charts.HEIGHTS[height]
    with st.expander("Names and figure options"):
        columns, usual = st.columns(3), _usual_names(project, contenders.values())
        for number, contender in enumerate(contenders.values()):
            columns[number % 3].text_input(
                f"Name of curve {number + 1}", max_chars=80, key=_name_key(contender),
                placeholder=usual[number], **KEPT,
            )  # fmt: skip
        with st.container(horizontal=True, vertical_alignment="bottom"):
            up_to = st.selectbox(
                "Figures go up to", _REACHES, _REACHES.index(0.5), "{:.0%} rejected".format,
                key="compared reach", width=200, **KEPT,
            )  # fmt: skip
            bands = st.checkbox(
                "Bands in the downloaded figure",
                key="compared bands",
                disabled=measure != "f",
                **KEPT,
            )
    style = Style(measure, up_to, bands and measure == "f")
    script = partial(compare_downloads.script, project, contenders, height, rate)
    with place:
        compare_downloads.buttons(
            "compare",
            partial(found.figure, *style),
            partial(found.table, ["f", "finished_f", "precision", "recall", "exact_match"], rate),
            {
                "Table as CSV": ("compare.csv", partial(as_csv, frame)),
                "Python for this view": ("compare.py", script),
            },
        )
    return style


def sections(parts: dict[str, Callable[[], None]]) -> None:
    """Each is worked out only while it is open, and is open again after a visit to another page."""
    for title, show in parts.items():
        key, was_open = f"section {title}", st.session_state.setdefault("open sections", {})
        if key not in st.session_state:
            st.session_state[key] = was_open.get(title, False)
        section = st.expander(title, key=key, on_change="rerun")
        was_open[title] = section.open
        if section.open:
            with section, common.reporting_errors():
                show()


def one_label(project: Project, contenders: dict[str, Contender], results: Comparisons) -> None:
    left, right = st.columns(2)
    name = left.selectbox("Method", results, key="compared method", **KEPT)
    names, found = comparing.label_names(project, contenders[name].model), results[name]
    commonest = (-found.estimate.Y.sum(axis=0)[: len(names)]).argsort(kind="stable")
    columns = {names[column]: column for column in commonest.tolist() if names[column]}
    if (label := right.selectbox("Label", columns, key="compared label", **KEPT)) is None:
        return
    scores = found.label_scores(columns[label])
    st.altair_chart(compare_charts.histogram(scores))
    line = "This rule has no threshold for this label"
    if scores.threshold is not None:
        line = f"The threshold is {scores.threshold:.3g}"
    st.text(
        f"{line}. With no review: {scores.tp:,} right, {scores.fp:,} wrong and {scores.fn:,} "
        "missed. The bars count the items that have the label on their shortlist."
    )
