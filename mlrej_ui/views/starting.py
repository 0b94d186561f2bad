"""The Train page before there is enough to learn from: naming groups, and the first batch."""

from html import escape

import streamlit as st

from mlrej.project import Project
from mlrej.project.workflows.training_items import start_first_batch, training_advice
from mlrej.settings import Settings
from mlrej.utils.words import count
from mlrej.vocabulary import Label
from mlrej_ui import components, session
from mlrej_ui.review.cards import tiles
from mlrej_ui.views import training
from mlrej_ui.views.common import KEPT, go_button, notice, reporting_errors

_DOWNLOADS = {"text": "a language model (90 MB)", "image": "two picture models (900 MB)"}
_SNIPPET = 110


def from_nothing(project: Project) -> None:
    counts = project.items.counts()
    if project.labels.count():
        _first_batch(project)
    else:
        _no_labels(project)
    if counts.labelled + counts.tagged:
        with st.expander("Train anyway"):
            if st.button("Train"):
                training.start(project, Settings())
                st.rerun()


def _first_batch(project: Project) -> None:
    notice(f"There is too little to learn from yet. {training_advice(project).reason}")
    download = _DOWNLOADS.get(project.items.kind or "")
    if download and project.labels.listed() and project.guesses.read().from_names is None:
        st.write(
            "mlrej suggests labels from their names, and learns from each item that you tag. "
            f"The first time, it downloads {download}. Your items stay on this computer."
        )
    if project.queue.count().waiting:
        go_button("Go on tagging", "tag")
    elif st.button("Tag some more" if project.tags.last else "Tag a first batch", type="primary"):
        if start_first_batch(project):
            session.go("tag")
        notice("Every item has been tagged. Add more on the Collection page.")


def _no_labels(project: Project) -> None:
    state = project.job("train").state()
    if state.status == "done" and state.task == "find_groups":
        _name_groups(project, state.result)
        return
    notice("Start by listing the labels that you want to use.")
    go_button("List the labels", "labels")
    if project.items.kind in _DOWNLOADS:
        st.write("No list yet? mlrej can sort the collection into groups, for you to name.")
        if st.button("Show me the groups"):
            with reporting_errors():
                project.job("train").start("find_groups")
                st.rerun()


def _name_groups(project: Project, groups: list[tuple[float, list[int], list[str]]]) -> None:
    notice(
        f"The collection falls into about {count(len(groups), 'group')}. Name those that you "
        "want as labels, and leave the others empty. You can add and change labels later."
    )
    names = []
    for number, (share, rows, words) in enumerate(groups, 1):
        with st.container(border=True):
            examples, box = st.columns([3, 1], vertical_alignment="center")
            with examples:
                _show_group(project, share, rows, words)
            key = f"group {project.id} {number}"
            names.append(box.text_input(f"Name for group {number}", key=key, **KEPT).strip())
    if st.button("Add these labels", type="primary"):
        if any(names):
            with reporting_errors():
                labels = [Label(name) for name in dict.fromkeys(names) if name]
                project.labels.add(labels, "the groups", session.viewer().person)
                st.rerun()
        else:
            notice("Give at least one group a name.", "error")
    go_button("List the labels myself", "labels", primary=False)


def _show_group(project: Project, share: float, rows: list[int], words: list[str]) -> None:
    typical = tiles(project, sorted(project.removals.present(rows), key=rows.index))
    about = f": <b>{escape(', '.join(words))}</b>" if words else ""
    if project.items.kind == "image":
        address = escape(components.url(f"api/projects/{project.id}/images"))
        shown = "".join(
            f'<img src="{address}/{each["row"]}?size=240" alt="{escape(each["id"])}" '
            'style="height: 7rem; margin: 0 .4rem .4rem 0; border-radius: .4rem">'
            for each in typical
        )
    else:
        lines = (escape(_opening(each["title"] or each["text"])) for each in typical)
        shown = f"<ul>{''.join(f'<li>{line}</li>' for line in lines)}</ul>"
    st.html(f"<div>{share:.0%} of the items{about}</div>{shown}")


def _opening(text: str) -> str:
    return text if len(text) <= _SNIPPET else f"{text[:_SNIPPET]}…"
