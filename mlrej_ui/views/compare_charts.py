"""The Compare page's charts."""

from collections.abc import Mapping
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from mlrej.comparison import Comparison, LabelScores
from mlrej.reject.cut import RATE_STEPS
from mlrej_ui import slider

HEIGHTS = {
    "F of the automatic items": "f",
    "F of the finished collection": "finished_f",
    "Precision": "precision",
    "Recall": "recall",
}
_ALWAYS_SHOWN = 0.5
_DASHES = [[1, 0], [8, 3], [2, 2], [10, 3, 2, 3], [4, 5]]
_GREY = "#808495"


def curves(results: Mapping[str, Comparison], height: str, rate: float = 0) -> Any:
    """One line for each result, and a marker that starts at `rate` and follows the slider.

    Parameters
    ----------
    results : dict of str to Comparison
        By the name to show.
    height : str
        The figure to draw: a key of `HEIGHTS`.
    rate : float

    Returns
    -------
    Altair chart
    """
    figure = HEIGHTS[height]
    data = pd.concat(
        pd.DataFrame(
            {
                "method": name,
                "step": np.arange(len(each.curve.rates)),
                "rate": each.curve.rates,
                "value": getattr(each.curve, figure),
                "lower": each.band.lower,
                "upper": each.band.upper,
            }
        )[: None if figure == "finished_f" else -1]
        for name, each in results.items()
    ).reset_index(drop=True)
    # The bands flare where few items are left, and would flatten the curves.
    floor = max(data["value"][data["rate"] <= _ALWAYS_SHOWN].min() - 0.02, 0)
    data["lower"] = np.minimum(data["lower"].clip(lower=floor), data["value"])
    step = slider.parameter()
    step.param.value = round(rate * RATE_STEPS)
    # As a parameter of its own, it leaves the lines alone until the slider passes their end.
    reach = alt.param(
        "reach", expr=f"max({_ALWAYS_SHOWN}, ceil({step.name} * 4 / {RATE_STEPS}) / 4)"
    )
    base = (
        alt.Chart(data)
        .transform_filter(alt.datum.rate <= reach)
        .encode(
            x=alt.X("rate:Q", title="Share for review (r_max)")
            .axis(format="%", tickCount=10)
            .scale(nice=False),
            color=alt.Color("method:N", title=None)
            .scale(domain=list(results), scheme="tableau10")
            .legend(
                orient="bottom",
                columns=3,
                labelLimit=340,
                symbolOpacity=1,
                symbolType="stroke",
                symbolSize=900,
            ),
        )
    )
    y = alt.Y("value:Q", title=height).scale(zero=False, nice=False, padding=8)
    dashes = alt.StrokeDash("method:N", title=None).scale(domain=list(results), range=_DASHES)
    here = base.transform_filter(alt.datum.step == step)
    layers = [
        base.mark_line().encode(y=y, strokeDash=dashes),
        here.mark_rule(strokeDash=[4, 4]).encode(color=alt.value(_GREY)),
        here.mark_circle(size=90, opacity=1).encode(
            y=y, tooltip=["method", alt.Tooltip("value", format=".4f")]
        ),
    ]
    if figure == "f":
        band = base.mark_area(opacity=0.14).encode(y=alt.Y("lower:Q", title=height), y2="upper:Q")
        layers.insert(0, band)
    return alt.layer(*layers).add_params(step, reach).properties(height=480, width="container")


def histogram(scores: LabelScores) -> Any:
    """Counts are on a log scale, as the items without the label are many times the more."""
    kinds = {"Without the label": scores.false, "With the label": scores.true}
    middles = (scores.edges[:-1] + scores.edges[1:]) / 2
    halves = ((scores.edges[:-1], middles), (middles, scores.edges[1:]))
    data = pd.concat(
        pd.DataFrame({"kind": kind, "low": low, "high": high, "items": counts})
        for (kind, counts), (low, high) in zip(kinds.items(), halves, strict=True)
    ).reset_index(drop=True)
    ticks = [0, *(10**power for power in range(len(str(data["items"].max()))))]
    bars = (
        alt.Chart(data)
        .mark_rect()
        .encode(
            x=alt.X("low:Q", title="Probability" if scores.probabilities else "Score"),
            x2="high:Q",
            y=alt.Y("items:Q", title="Items").scale(type="symlog").axis(values=ticks),
            y2=alt.datum(0),
            color=alt.Color("kind:N", title=None)
            .scale(domain=list(kinds), range=[_GREY, "#2f74d0"])
            .legend(orient="bottom"),
            tooltip=["kind", "items"],
        )
    )
    if scores.threshold is None:
        return bars.properties(height=280)
    line = alt.Chart(pd.DataFrame({"low": [scores.threshold]})).mark_rule(color="#d63a3a", size=2)
    return (bars + line.encode(x="low:Q")).properties(height=280)
