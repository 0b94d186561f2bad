"""The first screen's opening, and its cards for the samples."""

import base64
import csv
from functools import cache
from html import escape
from itertools import islice
from zipfile import ZipFile

import streamlit as st

from mlrej_ui.paths import ASSETS, SAMPLES

_AUTOMATIC, _FOR_REVIEW = 16, 4


def hero() -> None:
    st.html(ASSETS / "start.css")
    st.html(
        '<div class="hero heading"><div><h1>Label a collection without reading all of it</h1>'
        "<p>mlrej learns from the documents or photos that you have labelled. It labels the ones "
        "that it is sure of, and hands you the doubtful few.</p></div>"
        '<div class="idea" role="img" aria-label="A collection divides into many items that are '
        'done for you, and a few for you to check">'
        f"{_pile('Your collection', 'unlabelled', '', _AUTOMATIC + _FOR_REVIEW, 5)}"
        '<div class="arrow">→</div><div class="sorted">'
        f"{_pile('Done for you', 'automatic', '✓', _AUTOMATIC, 8)}"
        f"{_pile('For you to check', 'review', '?', _FOR_REVIEW, 8)}</div></div></div>"
    )


def _pile(title: str, tone: str, mark: str, size: int, columns: int) -> str:
    items = "".join(f'<i style="--n: {n}">{mark}</i>' for n in range(size))
    pile = f'<div class="pile tone-{tone}" style="--columns: {columns}">{items}</div>'
    return f"<div><b>{title}</b>{pile}</div>"


@cache
def catalogue_card() -> str:
    with (SAMPLES / "catalogue.csv").open(encoding="utf-8", newline="") as file:
        labelled = (row for row in csv.DictReader(file) if row["subjects"])
        preview = "".join(
            f'<div><span class="title">{escape(row["title"])}</span>'
            f'<span class="label">{escape(row["subjects"].replace("|", "; "))}</span></div>'
            for row in islice(labelled, 3)
        )
    return _card(preview, "A library catalogue", "2,000 synthetic records; some need subjects.")


@cache
def pictures_card() -> str:
    with ZipFile(SAMPLES / "pictures.zip") as archive:
        pictures = [base64.b64encode(archive.read(name)) for name in archive.namelist()[:5]]
    preview = "".join(
        f'<img alt="" src="data:image/jpeg;base64,{each.decode()}">' for each in pictures
    )
    return _card(preview, "A picture archive", "450 synthetic landscapes; some need keywords.")


def _card(preview: str, title: str, text: str) -> str:
    preview = f'<div class="preview" aria-hidden="true">{preview}</div>'
    return f'<div class="card">{preview}<h3>{title}</h3><p>{text}</p></div>'
