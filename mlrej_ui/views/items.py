"""Items in tables."""

from collections.abc import Sequence

import streamlit as st

from mlrej.collection import Item
from mlrej.project import Project
from mlrej_ui import components


def snippet(text: str, length: int) -> str:
    words = " ".join(text[: 4 * length].split())
    return words if len(words) <= length else f"{words[:length]}…"


def describe_labels(labels: Sequence[str] | None) -> str:
    return "(not labelled yet)" if labels is None else " | ".join(labels) or "(no label applies)"


def item_table(
    project: Project, rows: Sequence[int], items: Sequence[Item], more: dict[str, Sequence[object]]
) -> None:
    """Each item's ID and its picture or first words, followed by the columns in `more`."""
    table: dict[str, Sequence[object]] = {"ID": [item.id for item in items]}
    pictures = project.items.kind == "image"
    if pictures:
        address = components.url(f"api/projects/{project.id}/images")
        table["Picture"] = [f"{address}/{row}?size=240" for row in rows]
    elif project.items.kind == "text":
        table["Item"] = [snippet(": ".join(filter(None, (i.title, i.text))), 240) for i in items]
    st.dataframe(
        table | more,
        hide_index=True,
        row_height=64 if pictures else None,
        column_config={
            "Picture": st.column_config.ImageColumn(),
            "Item": st.column_config.TextColumn(width=440),
            "Reliability": st.column_config.NumberColumn(format="%.3f"),
        },
    )
