"""The script that Streamlit runs for every page: navigation, style and error handling."""

import streamlit as st

from mlrej_ui.paths import ASSETS, PAGES
from mlrej_ui.views.common import reporting_errors

TITLES = {
    "collection": "1 Collection",
    "train": "2 Train",
    "trade_off": "3 Trade-off",
    "tag": "4 Tag",
    "export": "5 Export",
    "labels": "Labels",
    "audit": "Audit",
    "compare": "Compare",
}

st.set_page_config(page_title="mlrej", page_icon=str(ASSETS / "icon.svg"), layout="wide")
st.html(ASSETS / "page.css")
pages = [
    st.Page(PAGES / f"{name}.py", title=title, url_path=name.replace("_", "-"))
    for name, title in TITLES.items()
]
with reporting_errors():
    st.navigation(pages, position="top").run()
