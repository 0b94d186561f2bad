"""Making, opening, renaming and deleting projects."""

from collections.abc import Callable
from functools import partial
from html import escape
from itertools import chain
from typing import Literal

import streamlit as st

from mlrej.project import Home, Project
from mlrej.project.workflows.account import all_statuses, next_step
from mlrej.utils.words import count
from mlrej_ui import session
from mlrej_ui.paths import SAMPLES
from mlrej_ui.server.site import site
from mlrej_ui.views import outcome, welcome
from mlrej_ui.views.common import STEPS, forget_upload, notice, once, reporting_errors, upload
from mlrej_ui.wording import date

_SAMPLES = {
    "Sample catalogue": ("catalogue.csv", welcome.catalogue_card),
    "Sample pictures": ("pictures.zip", welcome.pictures_card),
}
_RECENT = 6
_OWN_CARD = (
    '<div class="card"><h3>Your own collection</h3><p>Spreadsheets, MARC records, PDFs or photos. '
    "Those that already have labels teach mlrej how you label.</p></div>"
)


def chooser() -> None:
    home = session.viewer().home
    # A second click can stop the run that made a project before that run has opened it.
    made: list[Project] = st.session_state.setdefault("made", [])
    if made:
        _open(made.pop())

    def making(make: Callable[[], Project]) -> Callable[[], None]:
        return once("project", lambda: made.append(make()))

    listing, demo = home.listing(), site().mode == "demo"
    troubles = st.container()
    with st.container(), reporting_errors():
        if listing.projects:
            _existing(listing.projects)
    with troubles:
        _unreadable(home)
    st.html(
        f'<h2 class="part">{"Try a sample" if demo else "Start a project, or try a sample"}</h2>'
    )
    with st.container(key="beginnings"):
        if not demo:
            _own_card(making(partial(_create, home)), primary=not listing.projects)
        for n, (name, (_, card)) in enumerate(_SAMPLES.items()):
            with st.container(border=True, key=f"card-sample-{n}", height="stretch"):
                st.html(card())
                st.button(
                    f"Open the {name.lower()}",
                    type="primary" if demo and not n else "secondary",
                    on_click=making(partial(_sample, home, name)),
                )
        if demo:
            with st.container(border=True, key="card-own", height="stretch"):
                st.html(_OWN_CARD)
                st.caption("This demo takes no uploads. For your own, install mlrej: it is free.")
    _deleted(home, listing.deleted)
    if not demo:
        _from_archive(home)


def _unreadable(home: Home) -> None:
    listing = home.listing()  # Asked again, since drawing the projects can bring damage to light.
    for folder, reason in listing.unreadable:
        notice(f"{folder}: {reason}", "warning")
        if folder in listing.damaged:
            recover = once("recover", partial(_recover, home, folder))
            st.button("Recover", f"recover {folder}", type="primary", on_click=recover)


def _recover(home: Home, folder: str) -> None:
    notice(" ".join(home.recover(folder)), "success")


def _own_card(create: Callable[[], None], primary: bool) -> None:
    with st.container(border=True, key="card-own", height="stretch"):
        st.html(_OWN_CARD)
        with st.form("new project", border=False):
            st.text_input(
                "Project name", placeholder="Local history, spring intake", key="new name"
            )
            kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
            st.form_submit_button("Create project", type=kind, on_click=create)


def _existing(projects: list[Project]) -> None:
    worked = {each.id: each.overview.last_worked_on or each.created for each in projects}
    projects = sorted(projects, key=lambda each: -worked[each.id])
    everything = st.session_state.get("all projects")
    st.html('<h2 class="part">Your projects</h2>')
    with st.container(key="projects"):
        for n, project in enumerate(projects if everything else projects[:_RECENT]):
            with st.container(border=True, key=f"card-{project.id}", height="stretch"):
                _project_card(project, worked[project.id], primary=not n)
    if len(projects) > _RECENT:
        st.toggle(f"Show all {len(projects):,} projects", key="all projects")


def _project_card(project: Project, worked: float, primary: bool) -> None:
    (page, words), progress = STEPS["export"], ""
    with reporting_errors():
        page, words = STEPS[next_step(project)]
        progress = outcome.bar(all_statuses(project), "not labelled yet")
    facts = [count(project.items.counts().items, "item"), f"started {date(project.created)}"]
    if date(worked) != date(project.created):
        facts.append(f"last worked on {date(worked)}")
    st.html(
        f'<div class="card"><h3>{escape(project.name)}</h3>'
        f'<p class="quiet">{" · ".join(facts)}</p>{progress}</div>'
    )
    with st.container(horizontal=True, gap="xsmall"):
        kind: Literal["primary", "secondary"] = "primary" if primary else "secondary"
        if st.button(f"Continue: {words}", f"continue {project.id}", type=kind):
            session.open_project(project)
            session.go(page)
        if st.button("Open", key=f"open {project.id}"):
            _open(project)


def _create(home: Home) -> Project:
    return home.create(st.session_state["new name"].strip() or "Untitled project")


def _sample(home: Home, name: str) -> Project:
    taken = {each.name for each in home.listing().projects}
    names = chain([name], (f"{name} {n}" for n in range(2, len(taken) + 2)))
    project = home.create(next(each for each in names if each not in taken))
    project.import_files([SAMPLES / _SAMPLES[name][0]])
    return project


def manage(project: Project) -> None:
    with st.expander("Rename or delete this project"):
        with st.form("rename", border=False):
            name = st.text_input("Name", project.name)
            if st.form_submit_button("Rename"):
                with reporting_errors():
                    project.name = name
                    st.rerun()
        if st.button("Delete project", help="You can bring it back from the list of projects."):
            session.viewer().home.delete(project)
            _open(None)


def _deleted(home: Home, projects: list[Project]) -> None:
    if not projects:
        return
    with st.expander(f"Deleted projects ({len(projects)})"):
        for project in projects:
            with st.container(horizontal=True, vertical_alignment="center"):
                restore = once("deleted project", partial(home.undelete, project))
                st.button("Bring back", key=f"restore {project.id}", on_click=restore)
                with st.popover("Erase", key=f"ask to erase {project.id}"):
                    st.write("Its items, tags and models will be gone for good.")
                    erase = once("deleted project", partial(home.erase, project))
                    st.button("Erase for good", key=f"erase {project.id}", on_click=erase)
                st.text(project.name)


def _from_archive(home: Home) -> None:
    with st.expander("Open a project archive from another computer"):
        token = upload("archive", "Choose the archive", "The file made on the Export page.")
        if token:
            with reporting_errors(), st.spinner("Opening the archive…"):
                try:
                    project = home.restore(home.uploads.file(token))
                finally:
                    forget_upload("archive")
                _open(project)


def _open(project: Project | None) -> None:
    session.open_project(project)
    st.rerun()
