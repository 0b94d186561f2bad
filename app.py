"""The whole product: `streamlit run app.py`."""

import streamlit as st

from mlrej_ui import server

app = st.App(**server.parts())
