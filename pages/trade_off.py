"""Step 3: choose how much to review."""

import streamlit as st

from mlrej_ui import charts, slider
from mlrej_ui.views import cut_details, goals, trade_off
from mlrej_ui.views.common import first, follow, start_page

title, action = st.columns([2, 1], vertical_alignment="center")
with title:
    project = start_page(
        "Trade-off", "The more items you review, the better the rest are labelled."
    )
if project.models.in_use is None:
    if follow(project.job("train")).status == "running":
        st.stop()
    if not project.models.history():  # Asked again, as training may just have ended.
        first("There is no model yet.", "Go to Train", "train")

top = st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
view = trade_off.choose(project, top)
times, key = project.times, trade_off.slider_key(project, view)
goal = goals.choose(view, times, key, top)
asking = bool(project.questions.load().waiting)
by_hours = top.toggle("Compare ways of reviewing", asking, help="Puts working hours on the x axis.")

if by_hours:
    hours, modes = view.seconds(times) / 3600, trade_off.modes(view, times)
    r_max = slider.slider(key, trade_off.mode_figures(hours, modes), "Time, as a share tagged")
    chart = charts.by_hours(hours, modes)
else:
    r_max = slider.slider(key, trade_off.figures(view, times))
    chart = charts.trade_off(view)
st.altair_chart(chart, key=f"chart {by_hours}")
trade_off.send(project, view, r_max, goal, modes if by_hours else None, action)
trade_off.explanation(view)
cut_details.show(project, view, r_max)
