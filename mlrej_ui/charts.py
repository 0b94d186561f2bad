"""The Altair charts. Their specs do not depend on the slider, whose parameter moves the marker."""

from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from mlrej.evaluation.bounds import Band
from mlrej.evaluation.curves import Curve
from mlrej.evaluation.learning import LearningCurve
from mlrej.reject.modes import ModeCurves
from mlrej.scores import Floats
from mlrej.trade_off import TradeOff
from mlrej_ui import slider
from mlrej_ui.wording import WAYS

BLUE, GREEN, GREY, ORANGE, PURPLE = "#2f74d0", "#21915a", "#8b8f98", "#d97a00", "#9a5fd0"
Spec = dict[str, Any]
"""For `st.vega_lite_chart`. Unlike a chart, it can be kept from run to run at no cost."""
_FEWEST_ITEMS = 50
"""A curve ends where fewer items than this are left to judge it by."""


def trade_off(view: TradeOff, curve: Curve, limits: Band | None, measured: Curve | None) -> Spec:
    shown = curve.n_items - curve.reviewed > min(_FEWEST_ITEMS, curve.n_items / 2)
    lines = {
        "Automatic items": (BLUE, np.where(shown, curve.f, np.nan)),
        "Finished batch": (GREEN, curve.finished_f),
        "If chosen at random": (GREY, np.where(shown, curve.random_f, np.nan)),
    }
    if measured:
        accepted = measured.reviewed < measured.n_items
        lines["Measured"] = PURPLE, np.where(accepted, measured.f, np.nan)
    x = alt.X("x:Q", title="Share for review").axis(format="%", tickCount=5)
    title = f"Estimated quality ({view.estimate.objective}-F{view.estimate.beta:g})"
    band = None
    if limits:
        band = pd.DataFrame({"x": curve.rates, "lower": limits.lower, "upper": limits.upper})[shown]
    return _live(curve.rates, x, lines, title, band)


def by_hours(hours: Floats, modes: ModeCurves) -> Spec:
    colours = {"tagging": BLUE, "browsing": ORANGE, "hybrid": GREEN}
    lines = {
        WAYS[mode]: (colours[mode], np.interp(hours, modes.hours, f))
        for mode, f in modes.finished_f.items()
    }
    x = alt.X("x:Q", title="Working hours").scale(nice=False).axis(tickCount=10)
    return _live(hours, x, lines, "Finished F, simulated")


def learning(curve: LearningCurve) -> alt.Chart:
    data = pd.DataFrame({"items": curve.sizes, "f": curve.f})
    chart: alt.Chart = alt.Chart(data, height=240).mark_line(point=True, color=BLUE)
    return chart.encode(
        alt.X("items:Q", title="Labelled items"),
        alt.Y("f:Q", title="Estimated F with no review").scale(zero=False),
    )


def _live(
    xs: Floats, x: alt.X, lines: dict[str, tuple[str, Any]], title: str, band: Any = None
) -> Spec:
    data = pd.concat(
        pd.DataFrame({"step": range(len(xs)), "x": xs, "f": f, "line": name})
        for name, (_, f) in lines.items()
    ).dropna()
    floor = max(0.0, 1 - 1.2 * (1 - float(data["f"].min())) - 0.01)
    scale = alt.Scale(domain=[floor, 1], nice=False, clamp=True)
    colours = alt.Scale(domain=list(lines), range=[colour for colour, _ in lines.values()])
    legend = alt.Legend(
        title=None,
        orient="top",
        direction="horizontal",
        columns=alt.ExprRef("width < 460 ? 2 : 4"),
        offset=6,
        labelLimit=300,
        symbolType="stroke",
    )
    base = alt.Chart(alt.NamedData("lines")).encode(
        x, alt.Y("f:Q", title=title, scale=scale), alt.Color("line:N", scale=colours, legend=legend)
    )
    step = slider.parameter()
    here = alt.datum.step == step
    rule = alt.Chart(alt.NamedData("steps")).mark_rule(color=GREY)
    datasets = {"lines": data, "steps": pd.DataFrame({"step": range(len(xs)), "x": xs})}
    layers = [
        base.mark_line(strokeWidth=2.5),
        rule.encode(x).transform_filter(here),
        base.mark_circle(size=130, opacity=1).transform_filter(here),
    ]
    if band is not None:
        datasets["band"] = band
        area = alt.Chart(alt.NamedData("band")).mark_area(opacity=0.18, color=BLUE)
        layers.insert(0, area.encode(x, alt.Y("lower:Q", scale=scale), alt.Y2("upper:Q")))
    chart = alt.LayerChart(layer=layers, height=380, description=title).add_params(step)
    return chart.to_dict(validate=False) | {"datasets": datasets}
