"""The web application: Streamlit's pages, our routes, and the guard around both."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from mlrej_ui import paths
from mlrej_ui.guard import Guard
from mlrej_ui.routes import files

SHELL = paths.PACKAGE / "shell.py"


def routes() -> list[BaseRoute]:
    return [Mount("/assets", StaticFiles(directory=paths.ASSETS)), *files.ROUTES]


def middleware() -> list[Middleware]:
    return [Middleware(Guard)]


def serve(port: int | None = None, home: Path | None = None, browser: bool = True) -> None:
    """Run the app until it is stopped."""
    if home:
        os.environ["MLREJ_HOME"] = str(home)
    config = dict(_flattened(tomllib.loads(paths.CONFIG.read_text())))
    config["server.headless"] = not browser
    if port is not None:
        config["server.port"] = port
    st.App(SHELL, routes=routes(), middleware=middleware()).run(config=config)


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
