"""Setting the slider from a quality to promise, or from the hours available."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from mlrej.metrics import Metric
from mlrej.project import Batch
from mlrej.reject.cut import RATE_STEPS, RATES
from mlrej_ui import slider, wording
from mlrej_ui.views.common import Tone, notice
from mlrej_ui.views.trade_off import View

_GOALS = {
    "share": "A share to review",
    "f": "An F to reach",
    "precision": "A precision to reach",
    "hours": "The hours I have",
}


class Goal(NamedTuple):
    target: float | None = None
    metric: Metric = "f"
    hours: float | None = None


def choose(batch: Batch | None) -> Goal:
    """It starts from the goal that the batch was last sent with."""
    stored, key = kept(batch), f"goal {batch and batch.id}"
    usual = stored.metric if stored.target else "share" if stored.hours is None else "hours"
    kind = st.selectbox(
        "Start from",
        _GOALS,
        list(_GOALS).index(usual),
        _GOALS.__getitem__,
        key=key,
        filter_mode=None,
        width=200,
    )
    if kind == "hours":
        return Goal(hours=st.number_input("Hours", 0.0, 1e6, stored.hours or 1.0, 0.5, width=140))
    if kind == "share":
        return Goal()
    target = st.number_input(
        "At least", 0.01, 1.0, stored.target or 0.95, 0.01, "%.3f", key=f"{key} target", width=140
    )
    return Goal(target, "f" if kind == "f" else "precision")


def apply(goal: Goal, view: View, key: str, stored: Goal, promising: bool) -> bool:
    """Move the slider when the goal changes. Returns whether a target is promised there."""
    claim = None if goal.target is None else view.trade_off.claim(goal.target, goal.metric)
    if st.session_state.get(f"{key} goal", stored) != goal:
        if claim:
            slider.move(key, round(claim.rate * RATE_STEPS))
        elif goal.hours is not None:
            slider.move(key, int(np.searchsorted(view.seconds, goal.hours * 3600, "right")) - 1)
    st.session_state[f"{key} goal"] = goal
    if claim is None:
        return False
    rate, target = RATES[slider.position(key)], f"A target of {goal.target:g}"
    if not promising:
        notice(f"{target} can be promised only for tagging. An audit can check it afterwards.")
    elif rate >= claim.rate:
        tone: Tone = "success" if view.by_lot else "info"
        notice(wording.claim(claim, view.by_lot), tone if claim.holds else "warning")
    else:
        need = f"needs {claim.rate:.1%} reviewed" if claim.holds else "cannot be promised"
        advice = f"so nothing is promised at {rate:.1%}. An audit can check it."
        notice(f"{target} {need}, {advice}", "warning")
    return promising and bool(rate >= claim.rate)


def kept(batch: Batch | None) -> Goal:
    """The goal that the batch was last sent with."""
    cut = batch.cut if batch else None
    if cut and cut.target:
        return Goal(cut.target, cut.measure)
    return Goal(hours=round(cut.hours, 2) if cut and cut.hours else None)
