"""The script that Streamlit runs for every page: navigation by role, style and error handling."""

import threading
from importlib import import_module

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from mlrej_ui import components, session
from mlrej_ui.paths import ASSETS, PAGES
from mlrej_ui.server.site import site
from mlrej_ui.views.common import notice, reporting_errors
from mlrej_ui.views.review import keep_sending

TITLES = {
    "collection": "1 Collection",
    "train": "2 Train",
    "trade_off": "3 Trade-off",
    "tag": "4 Tag",
    "export": "5 Export",
    "browse": "Browse",
    "labels": "Labels",
    "check": "Check",
    "audit": "Audit",
    "compare": "Compare",
    "history": "History",
}
TAGGERS_TITLES = {"projects": "Projects", "tag": "Tag"}


def navigate() -> StreamlitPage:
    """Streamlit runs no page that is left out here, whatever address or message asks for it."""
    project = session.current_project()
    if session.viewer().role != "manager":
        titles = TAGGERS_TITLES
    elif site().mode == "team" or (project and project.tags.any_signed()):
        titles = TITLES | {"team": "Team"}
    else:
        titles = TITLES
    pages = [
        st.Page(PAGES / f"{name}.py", title=title, url_path=name.replace("_", "-"))
        for name, title in titles.items()
    ]
    page = st.navigation(pages, position="top")
    if titles is TAGGERS_TITLES and project is None and page.url_path == "tag":
        session.go("projects")
    return page


@st.cache_resource(show_spinner=False)
def load_charts_soon() -> None:
    """While the user reads the first page. Any sooner, and it would hold up that page's scripts."""
    timer = threading.Timer(1.5, import_module, ["mlrej_ui.charts"])
    timer.daemon = True
    timer.start()


st.set_page_config(page_title="mlrej", page_icon=str(ASSETS / "icon.svg"), layout="wide")
st.logo(str(ASSETS / "logo.svg"), size="large")
st.html(ASSETS / "page.css")
st.html(ASSETS / "division.css")
with reporting_errors():
    viewer, page = session.viewer(), navigate()
    if site().mode == "team":
        who = {"person": viewer.person, "role": viewer.role, "api": components.url("api")}
        components.mount("account", "account", who)
    elif site().mode == "demo" and not page.url_path:
        notice("This is a demo. Only you see your copy, and it goes after half an hour unused.")
    if viewer.role == "manager" and (project := session.current_project()):
        for loss in project.lost_labels():
            notice(loss, "warning")
    keep_sending()
    load_charts_soon()
    page.run()
