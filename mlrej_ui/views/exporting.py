"""Making an export and offering it for download."""

import re
from html import escape
from urllib.parse import quote

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlrej.formats import WRITERS
from mlrej.project import Project, backup
from mlrej.project.workflows import cutting, team
from mlrej.project.workflows.account import Account
from mlrej.project.workflows.finding import Query, find
from mlrej.project.workflows.results import usual_format
from mlrej.utils.words import count
from mlrej_ui import components, session
from mlrej_ui.views import auditing, marc_coding, outcome
from mlrej_ui.views.common import choose_batch, follow, go_button, notice

_ARCHIVE, _ALL = "archive", "all"


def offer(rows: list[int]) -> None:
    """Have the Export page offer these items."""
    st.session_state["selection"] = rows
    st.session_state["part to export"] = "selection"


def ending(project: Project, found: list[Account]) -> None:
    """The outcome of a batch that has been sent to review."""
    cut = {each.batch: each for each in found if each.batch.cut}
    batch = choose_batch(list(cut), [])
    if batch is None:
        return
    with st.container(border=True):
        outcome.show(project, cut[batch])
        audited = project.batches.audit_size(batch.id)
        if audited and (result := project.audit(batch).result()):
            auditing.judge_target(batch, result)
        with st.container(horizontal=True):
            auditing.report(project, batch)
            if audited or cut[batch].statuses["automatic"]:
                go_button(
                    "See the audit" if audited else "Measure the quality", "audit", False, batch
                )


def standing(project: Project, found: list[Account]) -> None:
    """What an export made now would lack."""
    cut = [each for each in found if each.batch.cut]
    unfinished = [each for each in cut if each.statuses["unlabelled"]]
    unlabelled = sum(each.statuses["unlabelled"] for each in unfinished)
    uncut = sum(each.statuses["unlabelled"] for each in found) - unlabelled
    if waiting := [each for each in cut if each.items.waiting or each.questions.waiting]:
        _offer_to_stop(project, waiting)
    if disputed := team.unsettled(project):
        notice(
            f"People disagree on {count(disputed, 'item')}. Until that is settled on the Team "
            "page, the export marks what they disagree on as waiting for review.",
            "warning",
        )
    if uncut:
        text = (
            f"No trade-off has been chosen yet for {count(uncut, 'item')}, "
            "which the export marks as unlabelled."
        )
        with _warning(text):
            go_button("Choose the trade-off", "trade_off", primary=False)
    if unlabelled:
        text = (
            f"Left unlabelled, and marked so in the export: {count(unlabelled, 'item')} that mlrej "
            "is too unsure of and the review has no room for."
        )
        with _warning(text):
            if st.button("Review them too"):
                session.pick_batch(unfinished[-1].batch)
                st.session_state["leave none unlabelled"] = True
                session.go("trade_off")
    if any(each.batch.test for each in cut):
        notice(
            "The test part is exported as the model and you labelled it. To export the labels of "
            "its file instead, return it to the labelled items on the Collection page."
        )


def _offer_to_stop(project: Project, waiting: list[Account]) -> None:
    items = sum(each.statuses["review"] for each in waiting)
    left = sum(cutting.left_unlabelled_by_stopping(project, each.batch) for each in waiting)
    result = "they get the labels that mlrej suggests, with your answers so far"
    if left:
        result = f"mlrej labels what it is sure enough of, and leaves {left:,} unlabelled"
    text = (
        f"Still waiting for review: {count(items, 'item')}. The export marks what waits, and gives "
        f"it no labels. If you end the review now, {result}. Trade-off can start it again."
    )
    with _warning(text):
        go_button("Go on tagging", "tag", primary=False)
        if st.button("End the review now"):
            with st.spinner("Accepting the automatic labels…"):
                for each in waiting:
                    cutting.stop_review(project, each.batch)
            st.rerun()


def _warning(text: str) -> DeltaGenerator:
    """A row with the warning, and room for its buttons."""
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        notice(text, "warning")
    return row


def controls(project: Project) -> None:
    st.write("**Take the collection away.** Every label in the file says where it came from.")
    kinds = (None, project.items.kind)
    choices = {name: each.summary for name, each in WRITERS.items() if each.kind in kinds}
    choices[_ARCHIVE] = "The whole project, as a backup or to open on another computer"
    usual = list(choices).index(usual_format(project))
    formats, parts = st.columns(2)
    chosen = formats.selectbox("Format", choices, usual, choices.__getitem__, filter_mode=None)
    with parts:
        part = _ALL if chosen == _ARCHIVE else _choose_part(project)
    if chosen in ("marc", "marcxml"):
        marc_coding.choices(project)
    suffix = backup.SUFFIX if chosen == _ARCHIVE else WRITERS[chosen].suffix
    stem = "-".join(re.findall(r"\w+", project.name))[:60] or "collection"
    ending = suffix if suffix == f".{chosen}" else f"-{chosen}{suffix}"
    name, job = stem + ("" if part == _ALL else f"-{part}") + ending, project.job("export")
    state = follow(job)
    if state.status == "running":
        return
    # A file made earlier may lack the latest tags, so it is offered only until the page is left.
    ready = state.status == "done" and state.result == project.export_path(name).name
    if ready and state.message:
        notice(f"The backup is without what is damaged. {state.message}", "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        if ready:
            address = components.url(f"api/projects/{project.id}/exports/{quote(name)}")
            st.html(
                f'<a class="download" href="{address}" download>Download {escape(name)}</a>',
                width="content",
            )
        if st.button(
            "Export again" if ready else "Export", type="secondary" if ready else "primary"
        ):
            path = str(project.export_path(name))
            if chosen == _ARCHIVE:
                job.start("pack", path=path)
            elif (rows := _rows(project, part)) == []:
                notice("There is no such item to export.", "warning")
                return
            else:
                job.start("export", format=chosen, path=path, rows=rows)
            st.rerun()
    job.forget()


def _choose_part(project: Project) -> str:
    parts = {
        _ALL: "The whole collection",
        "changed": "Only those whose labels have changed since import",
    }
    if rows := st.session_state.get("selection"):
        parts["selection"] = f"The {count(len(rows), 'item')} that you selected on the Browse page"
    for batch in project.batches.all():
        parts[f"batch-{batch.id}"] = f"The batch {batch.name} ({count(batch.size, 'item')})"
    return str(
        st.selectbox(
            "Items", parts, format_func=parts.__getitem__, key="part to export", filter_mode=None
        )
    )


def _rows(project: Project, part: str) -> list[int] | None:
    if part == _ALL:
        return None
    if part == "selection":
        return project.removals.present(st.session_state["selection"])
    batch = None if part == "changed" else int(part.removeprefix("batch-"))
    return [int(row) for row in find(project, Query(batch=batch, changed=part == "changed"))]
