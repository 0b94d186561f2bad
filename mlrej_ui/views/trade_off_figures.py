"""What the Trade-off page's slider says at each rate, and what that rests on."""

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlrej.collection import Status
from mlrej.reject.cut import RATES
from mlrej.scores import Mask
from mlrej_ui import charts, wording
from mlrej_ui.slider import Figure, Part, Summary
from mlrej_ui.views.common import notice
from mlrej_ui.views.trade_off import View


def by_share(view: View) -> tuple[list[Figure], Summary]:
    tiles = [
        _quality(view, "F, automatic items", "f"),
        _quality(view, "F, finished batch", "finished_f", always=True),
    ]
    return tiles, Summary(_benefit(view), _caveat(view), _bar(view), _all_figures(view))


def _benefit(view: View) -> list[Figure]:
    division, times = view.division, view.times
    right = [wording.labels_right(p, bool(view.measured)) for p in view.over_all_labels.precision]
    unjudged = np.where(division.automatic > 0, "too few to judge their labels", "all by hand")
    unjudged = np.where(division.review + division.automatic > 0, unjudged, "none is sure enough")
    costs = [
        (wording.about(seconds) if n else "no time at all")
        + (f"; {left:,} left unlabelled" if left else "")
        for n, seconds, left in zip(division.review, view.seconds, division.unlabelled, strict=True)
    ]
    saved = [wording.rough_time(each) for each in view.trade_off.seconds_saved(times)]
    return [
        Figure(
            "done for you",
            _counts(division.automatic),
            np.where(_judged(view), right, unjudged).tolist(),
            "automatic",
        ),
        Figure(
            "more for you to check" if view.trade_off.done else "for you to check",
            _counts(division.review),
            costs,
            "review",
        ),
        Figure(
            [f"{unit} saved" for _, unit in saved],
            [number for number, _ in saved],
            wording.at_pace(times),
        ),
    ]


def _caveat(view: View) -> list[str]:
    """The share of labels that are right says nothing of those that are missed."""
    basis = f"Estimates, {wording.CONDITION}."
    if view.measured:
        basis = "Quality is measured on the test part; times are estimates."
    elif view.trade_off.drift.differs:
        basis = "Rough estimates: they may be off for these items."
    return [
        f"{basis} {wording.labels_missed(recall)}" if judged else basis
        for recall, judged in zip(view.over_all_labels.recall, _judged(view), strict=True)
    ]


def _bar(view: View) -> list[Part]:
    automatic, review, unlabelled = view.division
    counts: dict[Status, np.ndarray] = {
        "tagged": view.trade_off.size - automatic - review - unlabelled,
        "review": review,
        "unlabelled": unlabelled,
        "automatic": automatic,
    }
    return [
        Part(wording.PARTS[status], n.tolist(), status) for status, n in counts.items() if n.any()
    ]


def _all_figures(view: View) -> list[Figure]:
    division, whole = view.division, f"of {view.trade_off.size:,}"
    tagged = len(view.trade_off.tagged) + view.trade_off.learned
    tiles = [
        Figure("Automatic items", _counts(division.automatic), whole),
        Figure(
            "Items to review", _counts(division.review), f"{tagged:,} done" if tagged else whole
        ),
        Figure("Left unlabelled", _counts(division.unlabelled), "too doubtful"),
        _time(view),
        _quality(view, "Precision", "precision"),
        _quality(view, "Recall", "recall"),
    ]
    if view.trade_off.estimate.objective == "macro":
        left_out = _counts(view.curve.labels_left_out)
        tiles.append(Figure("Labels left out", left_out, "with no example"))
    return tiles


def _judged(view: View) -> Mask:
    """The rates at which some item is automatic, and some held-out item stands for it."""
    return np.asarray((view.division.automatic > 0) & (view.curve.reviewed < view.curve.n_items))


def _quality(view: View, label: str, name: str, always: bool = False) -> Figure:
    shown, notes = _judged(view) | always, ["estimate"] * len(RATES)
    if view.measured:
        notes = [f"estimate; measured {value:.3f}" for value in getattr(view.measured, name)]
    elif view.trade_off.drift.differs:
        notes = ["estimate; may be off"] * len(RATES)
    elif name == "f" and view.band:
        limits = zip(view.band.lower, view.band.upper, strict=True)
        notes = [f"estimate; likely {lower:.3f} to {upper:.3f}" for lower, upper in limits]
    values = [f"{value:.3f}" for value in getattr(view.curve, name)]
    return Figure(
        label, np.where(shown, values, "none").tolist(), np.where(shown, notes, "").tolist()
    )


def by_hours(view: View) -> tuple[list[Figure], Summary]:
    hours, curves = view.seconds / 3600, view.modes
    best = [curves.recommended(each) for each in hours]
    finished = {mode: np.interp(hours, curves.hours, f) for mode, f in curves.finished_f.items()}
    spent = [wording.rough_time(each) for each in view.seconds]
    benefit = [
        Figure(
            [f"{unit} of your time" for _, unit in spent],
            [number for number, _ in spent],
            f"tagging everything would take {wording.about(view.seconds[-1])}",
            "review",
        ),
        Figure(
            "quality when you finish",
            [f"{finished[mode][step]:.2f}" for step, mode in enumerate(best)],
            f"1 is perfect; with no more review it is {finished['tagging'][0]:.2f}",
            "automatic",
        ),
    ]
    tiles = [
        Figure(
            f"F, {wording.WAYS[mode].lower()}",
            [f"{value:.3f}" for value in f],
            ["recommended" if each == mode else "" for each in best],
        )
        for mode, f in finished.items()
    ]
    return tiles, Summary(benefit, f"From a simulated review; time {wording.at_pace(view.times)}.")


def share_chart(view: View) -> charts.Spec:
    return charts.trade_off(view.trade_off, view.curve, view.band, view.measured)


def hours_chart(view: View) -> charts.Spec:
    return charts.by_hours(view.seconds / 3600, view.modes)


def explanation(view: View, notes: DeltaGenerator, has_band: bool) -> None:
    drift = view.trade_off.drift
    if drift.differs:
        with notes:
            notice(wording.drift(drift.reason), "warning")
    band = f"The band shows the likely range, {wording.CONDITION}. "
    if view.by_lot:
        band = "Each edge of the band holds with 95% confidence. "
    st.caption(
        f"{wording.F_EXPLAINED} The estimates come from "
        f"{len(view.trade_off.estimate.decisions):,} labelled items, each judged by a model that "
        f"never saw it. {band if has_band and not drift.differs else ''}"
        "The finished batch has the reviewed items tagged correctly, and "
        "the labels of unlabelled items counted as missing. The time saved is what tagging the "
        "automatic items would take you."
    )


def _time(view: View) -> Figure:
    pace = "at your pace" if view.times.measured else "estimate"
    return Figure("Time to review", [wording.duration(each) for each in view.seconds], pace)


def _counts(counts: np.typing.ArrayLike) -> list[str]:
    return [f"{n:,}" for n in np.asarray(counts)]
