"""A team's progress, agreement and flags."""

import time
from functools import partial
from html import escape

import streamlit as st

from mlrej.project import Project
from mlrej.project.workflows import team
from mlrej.utils.words import count
from mlrej_ui import components
from mlrej_ui.views.common import notice, once
from mlrej_ui.views.gallery import go_to_flags
from mlrej_ui.wording import duration

_FLAGS_SHOWN = 30
_TEXT_SHOWN = 20_000
_F = st.column_config.ProgressColumn(format="%.2f", min_value=0, max_value=1)


def name_of(person: str) -> str:
    return person or "(not signed in)"


def show_item(project: Project, row: int) -> None:
    [item] = project.items.get([row])
    if item.photo:
        address = components.url(f"api/projects/{project.id}/images/{row}?size=900")
        content = f'<img src="{escape(address)}" alt="The picture" loading="lazy">'
    else:
        text = item.text or "\n".join(f"{name}: {cell}" for name, cell in item.columns.items())
        content = f"<p>{escape(text[:_TEXT_SHOWN])}</p>"
    head = f"<small>{escape(item.id)}</small><p><b>{escape(item.title)}</b></p>"
    st.html(f'<div class="item" tabindex="0">{head}{content}</div>')


def summary(project: Project) -> None:
    _watch_waiting(project, _waiting(project))


def _waiting(project: Project) -> dict[str, int]:
    return {"disagreement": team.unsettled(project), "flag": len(project.flags.open())}


@st.fragment(run_every=5)
def _watch_waiting(project: Project, drawn: dict[str, int]) -> None:
    waiting = _waiting(project)
    # A tab that says "none" is drawn again. One with a list is not, lest it move under the mouse.
    if any(n and not drawn[noun] for noun, n in waiting.items()):
        st.rerun()
    if parts := [count(n, noun) for noun, n in waiting.items() if n]:
        notice(f"Waiting for you: {' and '.join(parts)}.", "warning")
    else:
        notice("No disagreement or flag is waiting for you.")


@st.fragment(run_every=10)
def progress(project: Project) -> None:
    for load, noun in ((project.queue.count(), "item"), (project.questions.count(), "question")):
        if total := sum(load):
            st.progress(load.done / total, f"{load.done:,} of {count(total, noun)} done")
    if not (work := team.work(project)):
        notice("Nobody has tagged anything yet.")
        return
    now = time.time()
    table = {
        "Person": [name_of(each.person) for each in work],
        "Items tagged": [each.items for each in work],
        "Questions answered": [each.answers for each in work],
        "Seconds an item (median)": [each.seconds and round(each.seconds, 1) for each in work],
        "Last saved": [
            "just now" if now - each.last < 60 else f"{duration(now - each.last)} ago"
            for each in work
        ],
    }
    if not any(each.answers for each in work):
        del table["Questions answered"]
    st.dataframe(table, hide_index=True, placeholder="")


def agreement(project: Project) -> None:
    before = round(100 * project.queue.overlap)
    share = st.slider(
        "Share of the waiting items that go to two people",
        *(0, 100, before, 5),
        format="%d%%",
        key=f"overlap {before}",
        width=480,
    )
    if share != before:
        project.queue.overlap = share / 100
        st.rerun()
    st.caption(
        "Neither sees the other's tag or answer, and the item waits until both are in. "
        "Items for review are the hardest, so people agree less on them than on the rest."
    )
    pairs, labels = team.agreement(project)
    if not pairs:
        notice("No item has been through two people yet.")
        return
    st.subheader("Between people", anchor=False)
    by_pair = {
        "Person": [name_of(pair.people[0]) for pair in pairs],
        "Other person": [name_of(pair.people[1]) for pair in pairs],
        "Items in common": [pair.items for pair in pairs],
        "Tagged alike": [pair.identical for pair in pairs],
        "Questions in common": [pair.questions for pair in pairs],
        "Answered alike": [pair.answered_alike for pair in pairs],
        "Agreement (F)": [pair.agreement.f for pair in pairs],
    }
    if not any(pair.questions for pair in pairs):
        del by_pair["Questions in common"], by_pair["Answered alike"]
    st.dataframe(by_pair, hide_index=True, column_config={"Agreement (F)": _F})
    st.subheader("On each label", anchor=False)
    st.caption("The most disputed come first. A scope note or a merge may help with those.")
    ranked = sorted(labels, key=lambda label: (-labels[label].one, labels[label].f))
    by_label = {
        "Label": ranked,
        "Given by both": [labels[label].both for label in ranked],
        "Given by only one": [labels[label].one for label in ranked],
        "Agreement (F)": [labels[label].f for label in ranked],
    }
    st.dataframe(by_label, hide_index=True, column_config={"Agreement (F)": _F})


def flags(project: Project) -> None:
    flagged = project.flags.open()
    if not flagged:
        notice("No item is flagged. Taggers can flag one with a note on the Tag page.")
    elif st.button("Correct the flagged items"):
        go_to_flags()
    for flag in flagged[:_FLAGS_SHOWN]:
        shown, note = st.container(border=True).columns(2, gap="large")
        with shown:
            show_item(project, flag.item)
        with note:
            st.text(f"{name_of(flag.person)}: {flag.note or '(no note)'}")
            clear = once("flag", partial(project.flags.clear, flag.operation))
            st.button("Dealt with", key=f"clear {flag.operation}", on_click=clear)
    if len(flagged) > _FLAGS_SHOWN:
        st.caption(f"{count(len(flagged) - _FLAGS_SHOWN, 'older flag')} will follow these.")
