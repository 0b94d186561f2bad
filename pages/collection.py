"""Step 1: open a project, and bring items into it."""

import streamlit as st

from mlrej_ui import session
from mlrej_ui.views import collection, importing, projects, welcome
from mlrej_ui.views.common import heading

project = session.current_project()
if project is None:
    welcome.hero()
    with st.container():
        projects.chooser()
    st.stop()

heading("Collection", project=project)
# Filled in afterwards, since an import may finish while this page is being drawn.
top = st.container()
importing.add_items(project)
if project.items.kind:
    with top:
        collection.summary(project)
    collection.contents(project)
    collection.test_part(project)
projects.manage(project)
