"""The live r_max slider, and the Altair parameter that follows it."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import altair as alt
import streamlit as st

from mlrej.reject.cut import RATE_STEPS, RATES
from mlrej.settings import DEFAULT_R_MAX
from mlrej_ui import components

_PARAM = "slider_step"


class Figure(NamedTuple):
    """A tile under the slider, with its text for each of RATES."""

    label: Sequence[str] | str
    values: Sequence[str]
    notes: Sequence[str] | str = ""
    tone: str = ""
    """The status whose colour marks it."""


class Part(NamedTuple):
    """A stretch of the slider's bar, with its number of items at each of RATES."""

    label: str
    counts: Sequence[int]
    tone: str


class Summary(NamedTuple):
    """The outcome in plain words above the slider, its bar, and the figures that fold away."""

    benefit: Sequence[Figure] = ()
    caveat: Sequence[str] | str = ""
    bar: Sequence[Part] = ()
    more: Sequence[Figure] = ()


def parameter() -> alt.Parameter:
    """The slider's position in RATES, for a chart's filters and expressions."""
    return alt.param(name=_PARAM, value=0, bind=alt.binding_range(min=0, max=RATE_STEPS, step=1))


def position(key: str, default: float = DEFAULT_R_MAX) -> int:
    """Where the slider is, as a position in RATES. It is remembered across pages."""
    step, stamp = st.session_state.setdefault(f"{key} at", (round(default * RATE_STEPS), 0))
    moved = st.session_state.get(key, {}).get("moved")
    if moved and moved["stamp"] == stamp:
        step = min(max(int(moved["step"]), 0), RATE_STEPS)
        st.session_state[f"{key} at"] = step, stamp
    return int(step)


def move(key: str, step: int) -> None:
    _, stamp = st.session_state.get(f"{key} at", (0, 0))
    st.session_state[f"{key} at"] = step, stamp + 1


def slider(
    key: str,
    figures: Sequence[Figure] = (),
    label: str = "Share for review (r_max)",
    summary: Summary | None = None,
) -> float:
    """Show the slider, and return the rate at which it was last let go."""
    step, summary = position(key), summary or Summary()
    lists: dict[str, Sequence[Figure] | Sequence[Part]] = {
        "benefit": summary.benefit,
        "bar": summary.bar,
        "figures": figures,
        "more": summary.more,
    }
    display = {name: [each._asdict() for each in some] for name, some in lists.items()}
    data = {
        "label": label,
        "param": _PARAM,
        "steps": RATE_STEPS,
        "step": step,
        "stamp": st.session_state[f"{key} at"][1],
        "display": json.dumps(display | {"caveat": summary.caveat}),
    }
    components.mount("slider", key, data, ["division"], on_moved_change=lambda: None)
    return float(RATES[step])
