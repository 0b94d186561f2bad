"""Step 4: tag what the model was unsure of."""

import streamlit as st

from mlrej_ui import session
from mlrej_ui.views import learning, review
from mlrej_ui.views.common import heading_row, start_page

project = start_page("Tag")
review.name_batches(project)
review.show(project)
if session.viewer().role == "manager":
    with heading_row(), st.container(key="retrain"):
        learning.aside(project)
