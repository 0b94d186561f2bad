"""Step 3: choose how much to review."""

import streamlit as st

from mlrej.project import Cut
from mlrej.reject.cut import RATE_STEPS
from mlrej_ui import slider
from mlrej_ui.views import cut_details, cut_items, goals, prospects, trade_off, trade_off_figures
from mlrej_ui.views.common import follow, not_before, start_page

project = start_page("Trade-off")
if project.models.in_use is None:
    if follow(project.job("train"), "train", "train_on_main_terms").status == "running":
        st.stop()
    if not project.models.history():  # Asked again, as training may just have ended.
        not_before(
            project,
            "There is no model yet.\n"
            "Once one is trained, you choose here how much it does and how much you check.",
        )

# The choices come last on the page, but everything above depends on them.
outcome, notes, picture = st.container(), st.container(), st.container(key="curve")
bar = st.container(horizontal=True, vertical_alignment="bottom")
batch, model = trade_off.choose(project, bar)
with bar:
    goal = goals.choose(batch)
    objective = trade_off.choose_objective(batch, model)
    floor = trade_off.choose_floor(batch, model)
    asking = f"asking {batch and batch.id}"
    st.session_state.setdefault(asking, trade_off.starts_with_questions(project, batch, model))
    by_hours = st.toggle("Compare ways of reviewing", key=asking)
with notes:
    without_floor = model.settings.min_quality(None, goal.target) if goal.target else floor
    view = trade_off.view_of(project, batch, model, objective, without_floor)
    key = trade_off.slider_key(project, batch, view)
    if goals.apply(goal, view, key, goals.kept(batch), promising=not by_hours):
        floor = without_floor
    view = trade_off.view_of(project, batch, model, objective, floor)
    with st.spinner("Working out the curve…"):
        make = trade_off_figures.by_hours if by_hours else trade_off_figures.by_share
        figures, summary = view.kept(make)
with outcome:
    label = (
        "Time to spend, as a share of tagging everything"
        if by_hours
        else "Share for review (r_max)"
    )
    r_max = slider.slider(key, figures, label, summary)
if batch:
    with notes:
        prospects.outdated(project, view)
        if prospects.barely_helps(view):
            prospects.headline(view)
            prospects.remedies(project, view, asking)

curve, side = picture.columns([3, 2], gap="medium") if batch or by_hours else (picture, picture)
with side:
    mode = trade_off.choose_mode(view, batch, r_max) if by_hours else "tagging"
hours = goal.hours if mode == "tagging" else float(view.seconds[round(r_max * RATE_STEPS)] / 3600)
cut = Cut(model.id, r_max, objective, mode, goal.target, goal.metric, floor, hours)
trade_off.send(project, view, batch, cut, notes)
chart = trade_off_figures.hours_chart if by_hours else trade_off_figures.share_chart
curve.vega_lite_chart(spec=dict(view.kept(chart)), key=f"chart {by_hours}")
if batch and not by_hours:
    with side:
        cut_items.show(project, view)
trade_off_figures.explanation(view, notes, has_band=not by_hours)
cut_details.show(project, view, r_max)
