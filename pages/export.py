"""Step 5: take the finished collection away."""

import streamlit as st

from mlrej.project.workflows.account import accounts
from mlrej_ui.views import exporting
from mlrej_ui.views.common import first, reporting_errors, start_page

project = start_page("Export")
if project.items.kind is None:
    first(
        "This project has no items yet.\nHere you will take the labelled collection away.",
        "Add items",
        "collection",
    )

found = accounts(project)
with st.container(), reporting_errors():
    exporting.ending(project, found)
with st.container():
    exporting.standing(project, found)
with st.container(border=True):
    exporting.controls(project)
