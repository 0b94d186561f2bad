"""Listing and choosing labels. However large the vocabulary, the browser gets a page of it."""

from functools import lru_cache
from html import escape

import streamlit as st

from mlrej import vocabulary
from mlrej.project import Project
from mlrej.project.workflows.training_items import label_counts
from mlrej.utils.words import count
from mlrej.vocabulary import fold

_PAGE = 100
_LONGEST_MENU = 1000
_FEW = 15


def table(project: Project) -> None:
    """The labels with their counts. A plain table, since Streamlit's takes a second to load."""
    used, total = _used(project, project.version), size(project)
    first, start = list(used), 0
    if total > _FEW:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            words = st.text_input("Search the labels", width=320).strip()
            orders = ["Most used first", "By name"]
            by_name = st.selectbox("Order", orders, filter_mode=None, width=170) == "By name"
            if words:
                first = _matching(project, words)
                first.sort(key=str.casefold if by_name else lambda name: -used.get(name, 0))
                total = len(first)
            elif by_name:
                first = []
            if (pages := -(-total // _PAGE)) > 1:
                start = _PAGE * (st.number_input(f"Page, of {pages:,}", 1, pages, width=140) - 1)
    listed = project.labels.page(first, start, min(_PAGE, total - start))
    most = next(iter(used.values()), 1)
    rows = "".join(_row(name, uri, used.get(name, 0), most) for name, uri in listed)
    st.html(
        f'<table class="labels"><thead><tr><th>{count(total, "label")}</th>'
        f"<th>Items labelled by people</th></tr></thead><tbody>{rows}</tbody></table>"
    )


def _row(name: str, uri: str, items: int, most: int) -> str:
    uri = f'<div class="quiet">{escape(uri)}</div>' if uri else ""
    return (
        f'<tr><td dir="auto">{escape(name)}{uri}</td>'
        f'<td style="--share: {items / most:.1%}">{items:,}</td></tr>'
    )


@lru_cache(maxsize=2)
def _used(project: Project, version: object) -> dict[str, int]:
    """The most used first."""
    counts = label_counts(project).items()
    return dict(sorted(counts, key=lambda each: (-each[1], each[0].casefold())))


def choose(project: Project, title: str, without: str = "") -> str | None:
    labels, hint = project.labels, "Type to find a label"
    if size(project) <= _LONGEST_MENU:
        names = sorted(labels.live_names(), key=str.casefold)
    else:
        words = st.text_input(f"{title}: words of its name", placeholder="Type, then press Enter")
        names = _matching(project, words)[:_LONGEST_MENU] if words.strip() else []
        hint = "Choose one of those found" if names else "Search first"
    return st.selectbox(title, [name for name in names if name != without], None, placeholder=hint)


def size(project: Project) -> int:
    return _size(project, project.labels.version)


@lru_cache(maxsize=8)
def _size(project: Project, version: str) -> int:
    return project.labels.count()


def near_duplicates(project: Project) -> list[list[str]]:
    return _near_duplicates(project, project.labels.version)


@lru_cache(maxsize=2)
def _near_duplicates(project: Project, version: str) -> list[list[str]]:
    return vocabulary.near_duplicates(sorted(project.labels.live_names(), key=str.casefold))


def _matching(project: Project, words: str) -> list[str]:
    """The names that hold every word, shortest first."""
    found = _folded_names(project, project.labels.version)
    for word in fold(words).split():
        found = [pair for pair in found if word in pair[1]]
    return sorted((name for name, _ in found), key=len)


@lru_cache(maxsize=1)
def _folded_names(project: Project, version: str) -> list[tuple[str, str]]:
    return [(name, fold(name)) for name in project.labels.live_names()]
