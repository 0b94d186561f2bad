"""Step 4: tag what the model was unsure of."""

import streamlit as st

from mlrej_ui import session
from mlrej_ui.views import review, training
from mlrej_ui.views.common import start_page

title, aside = st.columns([3, 2], vertical_alignment="center")
with title:
    project = start_page("Tag")
review.show(project)
if session.viewer().role == "manager":
    with aside, st.container(key="retrain"):
        training.retrain_button(project)
