"""The Compare page's downloads: figures and tables for a paper, and a script."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from mlrej.experiments.methods import REGISTRIES
from mlrej.project import Project
from mlrej.project.comparing import Contender

_FIGURES = {"svg": "SVG", "pdf": "PDF", "png": "PNG"}
_TABLES = {"tex": "LaTeX", "md": "Markdown", "csv": "CSV"}
Make = Callable[[], Any]


def buttons(
    name: str,
    figure: Make | None = None,
    table: Make | None = None,
    others: Mapping[str, tuple[str, Make]] | None = None,
) -> None:
    """A row of downloads, each made when it is asked for. `others` have a file name, by label."""
    files = {
        f"{what} as {title}": (f"{name}.{kind}", partial(_render, make, kind))
        for what, make, kinds in (("Figure", figure, _FIGURES), ("Table", table, _TABLES))
        for kind, title in kinds.items()
        if make
    }
    with st.container(horizontal=True, key=f"downloads-{name}"):
        for label, (file, make) in (files | dict(others or {})).items():
            st.download_button(label, make, file, on_click="ignore", key=f"{name} {label}")


def _render(make: Make, kind: str) -> Any:
    return make().render(kind)


def script(project: Project, contenders: dict[str, Contender], height: str, rate: float) -> str:
    """Python that prints the table and draws the chart."""
    listed = "".join(f"    {name!r}: {contender!r},\n" for name, contender in contenders.items())
    offered = "".join(
        f"os.environ[{each.variable!r}] = {os.environ[each.variable]!r}\n"
        for each in REGISTRIES.values()
        if each.variable in os.environ
    )
    imports = "import os\n" if offered else ""
    return f"""\
{imports}from pathlib import Path

import pandas as pd

from mlrej.project import Project
from mlrej.project.comparing import Contender, as_results, judge
from mlrej_ui.views.compare_charts import curves

{offered}project = Project(Path({str(project.folder)!r}))
contenders = {{
{listed}}}
results = {{name: judge(project, contender) for name, contender in contenders.items()}}
table = pd.DataFrame({{name: each.at({rate}) for name, each in results.items()}}).T
print(table.to_csv(index_label="method"))
curves(results, {height!r}, {rate}).save("compare.html")
as_results(project, contenders).figure().save("compare.pdf")
"""
