"""What a browser tab is working on. The open project is in the address, so a reload keeps it."""

import streamlit as st

from mlrej.errors import ProjectError
from mlrej.project import Batch, Project
from mlrej_ui.paths import PAGES
from mlrej_ui.server.access import Viewer, identify


def viewer() -> Viewer:
    return identify(st.context.cookies)


def current_project() -> Project | None:
    project_id = st.query_params.get("project") or st.session_state.get("project")
    if not project_id:
        return None
    try:
        project = viewer().home.open(project_id)
        project.check_undamaged()
    except ProjectError:
        open_project(None)
        return None
    open_project(project)
    return project


def open_project(project: Project | None) -> None:
    project_id = project and project.id
    if st.session_state.get("project", project_id) != project_id:
        st.session_state.clear()
        pick_batch(None)
    st.session_state["project"] = project_id
    if project is None:
        st.query_params.pop("project", None)
    elif st.query_params.get("project") != project.id:
        st.query_params["project"] = project.id


def picked_batch() -> str:
    """The ID of the batch that the user chose, if any. It is in the address too."""
    picked: str = st.session_state.setdefault("picked batch", st.query_params.get("batch", ""))
    if picked and st.query_params.get("batch") != picked:
        st.query_params["batch"] = picked
    return picked


def pick_batch(batch: Batch | None) -> None:
    st.session_state["picked batch"] = str(batch.id) if batch else ""
    st.query_params.pop("batch", None)


def go(page: str) -> None:
    st.switch_page(PAGES / f"{page}.py")
