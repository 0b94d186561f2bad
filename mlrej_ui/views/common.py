"""Pieces that every page uses.

Streamlit reads most text as Markdown. Users' text may go only through these functions, `st.text`,
`st.dataframe`, `st.selectbox` and `st.multiselect`.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal, NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from mlrej.errors import MlrejError, explain
from mlrej.project import Batch, Project
from mlrej.project.jobs import Job, State
from mlrej.project.workflows.account import Step, next_step
from mlrej.utils.words import count
from mlrej_ui import components, session

Tone = Literal["info", "success", "warning", "error"]
_DOUBLE_CLICK_SECONDS = 0.7
KEPT: dict[str, Any] = {"persist_state": "session"}
"""Makes a widget keep its value while other pages are shown."""
STEPS: dict[Step, tuple[str, str]] = {
    "collection": ("collection", "add items"),
    "first_batch": ("train", "label a few items to learn from"),
    "train": ("train", "train a model"),
    "trade_off": ("trade_off", "choose how much to review"),
    "tag": ("tag", "tag the items for review"),
    "audit": ("audit", "audit a sample"),
    "audit_results": ("audit", "see the audit results"),
    "export": ("export", "export"),
}
"""Each step's page, and what is done there."""


def heading(title: str, lead: str = "", project: Project | None = None) -> None:
    """The page's title, with the open project in a menu of all the projects."""
    row = st.container(horizontal=True, vertical_alignment="center", key="heading")
    st.session_state["heading row"] = row
    with row:
        st.html(f'<div class="heading"><h1>{escape(title)}</h1></div>', width="content")
        if project:
            _choose_project(project)
    if lead:
        st.html(f'<p class="lead">{escape(lead)}</p>')


def heading_row() -> DeltaGenerator:
    """Where a page adds its batch and its main button, after `heading`."""
    row: DeltaGenerator = st.session_state["heading row"]
    return row


def start_page(title: str, lead: str = "") -> Project:
    """Head a page that needs an open project, or send the user to open one."""
    project = session.current_project()
    heading(title, lead, project)
    if project is None:
        reason = "No project is open.\nOpen one of yours, start a new one or try a sample."
        first(reason, "Choose a project", "collection")
    return project


def _choose_project(project: Project) -> None:
    viewer = session.viewer()
    names = {each.id: each.name for each in viewer.home.listing().projects}
    chosen = _menu("Open project", {"": "All projects…"} | names, project.id, f"in {project.id}")
    if chosen == project.id:
        return
    session.open_project(viewer.home.open(chosen) if chosen else None)
    if not chosen:
        session.go("collection" if viewer.role == "manager" else "projects")
    st.rerun()


def _menu(label: str, names: dict[str, str], now: str, key: str) -> str:
    """A menu in the heading, as wide as its present choice needs."""
    # Streamlit tells choices apart by their text.
    seen: Counter[str] = Counter()
    texts = {}
    for value, name in reversed(names.items()):  # Of namesakes, the oldest has no number.
        seen[name] += 1
        texts[value] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    width = min(max(7 * len(texts[now]) + 60, 170), 320)
    return st.selectbox(
        label,
        names,
        list(names).index(now),
        texts.__getitem__,
        f"{key} {texts[now]}",
        label_visibility="collapsed",
        filter_mode=None,
        width=width,
    )


def notice(text: str, tone: Tone = "info") -> None:
    role = "alert" if tone == "error" else "status"
    st.html(f'<div class="notice {tone}" role="{role}">{escape(text)}</div>')


def go_button(label: str, page: str, primary: bool = True, batch: Batch | None = None) -> None:
    if st.button(label, type="primary" if primary else "secondary"):
        session.pick_batch(batch)
        session.go(page)


def next_button(step: Step) -> None:
    page, words = STEPS[step]
    go_button(f"Next: {words}", page)


def first(reason: str, label: str, page: str) -> NoReturn:
    """End a page that is not ready: why not, on the first line, and the step that comes first."""
    lines = "".join(f"<p>{escape(line)}</p>" for line in reason.splitlines())
    st.html(f'<div class="not-yet" role="status">{lines}</div>')
    with st.container(horizontal_alignment="center"):
        go_button(label, page)
    st.stop()


def not_before(project: Project, reason: str) -> NoReturn:
    """As `first`, leading to whatever the project's next step is."""
    page, words = STEPS[next_step(project)]
    first(reason, f"Next: {words}", page)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Show an error that the user can put right, and go on with the rest of the page."""
    try:
        yield
    except (MlrejError, OSError, MemoryError) as error:
        notice(explain(error), "error")


@dataclass
class _LastClick:
    ended: float = float("-inf")
    turn: threading.Lock = field(default_factory=threading.Lock)


def once(kind: str, action: Callable[[], object]) -> Callable[[], None]:
    """An `on_click` that does `action` once for a double click, and shows its error.

    Give the button a key that names its object by ID and version, and bind that object into
    `action`. It then acts on what was on the screen, even if the page has since changed. The second
    half of a double click may land on the next object's button, so all the buttons that can take
    each other's place share a `kind`, and ignore a click that follows another at once.

    A second click stops the first one's run at its next use of `st`, `st.session_state` included.
    So `action` reads its input first, and keeps any result in an object that it was given.
    """
    last: _LastClick = st.session_state.setdefault(f"last click on {kind}", _LastClick())

    def on_click() -> None:
        with reporting_errors(), last.turn:
            if time.monotonic() - last.ended > _DOUBLE_CLICK_SECONDS:
                action()
                last.ended = time.monotonic()

    return on_click


def upload(
    key: str, button: str, hint: str, many: bool = False, primary: bool = False
) -> str | None:
    """A drop zone. Returns the token of the last upload until `forget_upload`."""
    data = {
        "url": components.url("api/uploads"),
        "button": button,
        "hint": hint,
        "many": many,
        "primary": primary,
    }
    if token := components.mount("upload", key, data, on_uploaded_change=lambda: None).uploaded:
        forget_upload(key)
        st.session_state[f"{key} token"] = token
    kept: str | None = st.session_state.get(f"{key} token")
    return kept


def forget_upload(key: str, discard: bool = True) -> None:
    token = st.session_state.pop(f"{key} token", None)
    if token and discard:
        session.viewer().home.uploads.discard(token)


def follow(job: Job, *tasks: str, when_done: Callable[[], None] = lambda: None) -> State:
    """Show a running job's progress, or why it failed if it was one of any `tasks` given.

    The page reruns when the job ends.
    """
    state = job.state()

    @st.fragment(run_every=0.4)
    def watch() -> None:
        now = job.state()
        if now.status != "running":
            if now.status == "done":
                when_done()
            st.rerun()
        st.progress(min(max(now.done, 0.0), 1.0))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"{now.message}…")
            st.button("Cancel", key=f"cancel {job.file.stem}", on_click=job.cancel)

    if state.status == "running":
        watch()
    elif tasks and state.task not in tasks:
        return State()
    elif state.status == "failed":
        notice(state.message, "error")
        st.button("Dismiss", key=f"dismiss {job.file.stem}", on_click=job.forget)
    return state


def choose_batch(batches: list[Batch], pressing: list[Batch]) -> Batch | None:
    """The batch that the user picked on any page; else the newest of `pressing`, or of all."""
    if not batches:
        return None
    by_id = {str(batch.id): batch for batch in reversed(batches)}
    now = session.picked_batch()
    if now not in by_id:
        now = str((pressing or batches)[-1].id)
    names = {n: f"Batch: {batch.name} ({count(batch.size, 'item')})" for n, batch in by_id.items()}
    with heading_row():
        chosen = _menu("Batch", names, now, f"batch {now}")
    if chosen != now:
        session.pick_batch(by_id[chosen])
        st.rerun()
    return by_id[chosen]
