"""Step 5: take the finished collection away."""

import streamlit as st

from mlrej_ui.views import exporting
from mlrej_ui.views.common import first, start_page

project = start_page("Export", "Every label in the file says where it came from.")
if project.items.kind is None:
    first("This project has no items yet.", "Add items", "collection")

exporting.standing(project)
with st.container(border=True):
    exporting.controls(project)
