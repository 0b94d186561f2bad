"""Mounting the browser components in assets/, which are plain JavaScript modules."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from mlrej_ui.paths import ASSETS


def url(path: str) -> str:
    """The address of one of our routes, under the sub-path if there is one."""
    return "/" + f"{st.get_option('server.baseUrlPath').strip('/')}/{path}".lstrip("/")


def mount(
    name: str,
    key: str,
    data: dict[str, Any],
    styles: Sequence[str] = (),
    **callbacks: Callable[[], None],
) -> Any:
    """Show assets/NAME.js with assets/NAME.css, after any other components' `styles`."""
    address = json.dumps(url(f"assets/{name}.js"))
    component = st.components.v2.component(
        f"mlrej_{name}",
        js=f"const module = await import(new URL({address}, location.href));\n"
        "export default module.default;",
        css="".join(
            (ASSETS / f"{each}.css").read_text("utf-8") for each in ("base", *styles, name)
        ),
    )
    options: dict[str, Any] = callbacks
    return component(key=key, data=data, **options)
