"""A tagger's first page: choose the project to work on."""

from typing import Literal

import streamlit as st

from mlrej.utils.words import count
from mlrej_ui import session
from mlrej_ui.views.common import heading, notice

heading("Projects", "Choose the one to tag.")
projects = session.viewer().home.listing().projects
if not projects:
    notice("There is no project yet. Your manager will make one.")
only_choice = len(projects) == 1 and session.current_project() is None
work = {each.id: (each.queue.count().waiting, each.questions.count().waiting) for each in projects}
for project in sorted(projects, key=lambda each: not any(work[each.id])):
    items, questions = work[project.id]
    waiting = count(questions, "question") if questions > items else count(items, "item")
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.text(f"{project.name} ({waiting} waiting)", width="stretch")
        kind: Literal["primary", "secondary"] = "primary" if items or questions else "secondary"
        if st.button("Open", key=f"open {project.id}", type=kind) or only_choice:
            session.open_project(project)
            session.go("tag")
