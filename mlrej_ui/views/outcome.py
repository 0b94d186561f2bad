"""A batch's ending: what was done, the time saved, and the quality."""

from collections.abc import Mapping
from html import escape

import streamlit as st

from mlrej.collection import Status
from mlrej.project import Project
from mlrej.project.workflows.account import Account, seconds_left
from mlrej.project.workflows.outcome import Quality, quality, seconds_saved
from mlrej.utils.words import count
from mlrej_ui import wording


def show(project: Project, work: Account) -> None:
    batch, statuses = work.batch, work.statuses
    found = quality(project, batch) if statuses["automatic"] else None
    right = "too few to judge their labels" if statuses["automatic"] else "all by hand"
    if found:
        right = wording.labels_right(found.precision, found.measured)
    if work.questions.waiting:
        right = "more follow as you answer the questions"
    by_people = statuses["tagged"] + statuses["imported"]
    effort = []
    if work.questions.done:
        effort.append(f"{count(work.questions.done, 'yes-or-no question')} answered")
    if statuses["review"]:
        left = sum(seconds_left(project, batch))
        effort.append(
            f"{count(statuses['review'], 'item')} to go"
            + (f", {wording.about(left)}" if left else "")
        )
    checked = "; ".join(effort) or "none waiting"
    done = "done with your answers" if work.questions.done else "done for you"
    figures = _figure(f"{statuses['automatic']:,}", done, right, "automatic")
    figures += _figure(f"{by_people:,}", "checked by hand", checked, "tagged")
    if not work.questions.waiting:
        number, unit = wording.rough_time(seconds_saved(project, batch))
        figures += _figure(number, f"{unit} saved", wording.at_pace(project.times))
    st.html(
        f'<div class="outcome"><h2>{_title(work)}</h2><div class="benefit">{figures}</div>'
        f'<div>{bar(statuses)}</div><p class="quiet">{_basis(found) if found else ""}</p></div>'
    )


def bar(statuses: Mapping[Status, int], unlabelled: str = "left unlabelled") -> str:
    """The HTML of a bar that divides some items by status, with its legend."""
    names: dict[Status, str] = wording.PARTS | {"unlabelled": unlabelled}
    parts = [(status, statuses[status], name) for status, name in names.items() if statuses[status]]
    stretches = "".join(
        f'<span class="tone-{status}" style="flex-grow: {n}"></span>' for status, n, _ in parts
    )
    legend = " ".join(
        f'<span><i class="swatch tone-{status}"></i>{n:,} {name}</span>'
        for status, n, name in parts
    )
    return f'<div class="division thin">{stretches}</div><p class="legend">{legend}</p>'


def _title(work: Account) -> str:
    if work.statuses["review"]:
        return "The review is under way"
    if unlabelled := work.statuses["unlabelled"]:
        return f"The review is finished, with {count(unlabelled, 'item')} left unlabelled"
    size = work.batch.size
    done = "its one item is done" if size == 1 else f"all {size:,} items are done"
    return f'<span class="done-mark" aria-hidden="true">✓</span>The review is finished: {done}'


def _figure(number: str, words: str, note: str, tone: str = "") -> str:
    swatch = f'<i class="swatch tone-{tone}"></i>' if tone else ""
    return f"<p>{swatch}<b>{number}</b> {words} <small>{escape(note)}</small></p>"


def _basis(found: Quality) -> str:
    basis = {
        "estimate": f"The quality is an estimate, {wording.CONDITION}. An audit measures it.",
        "rough estimate": "The quality is a rough estimate, and may be off. An audit measures it.",
        "test part": "The quality is measured against the test part's own labels.",
        "audit": f"The quality is measured by an audit of {count(found.sampled, 'item')}.",
    }
    limits = " (between {:.3f} and {:.3f})".format(*found.f_range) if found.f_range else ""
    return (
        f"{basis[found.basis]} {wording.labels_missed(found.recall)} "
        f"F is {found.f:.3f}{limits} on the automatic items, and {found.finished_f:.3f} on the "
        "finished batch, taking people's tags as right."
    )
