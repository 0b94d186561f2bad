"""The tagging and browsing views. They run in the browser and talk to routes/review.py."""

from html import escape

import streamlit as st

from mlrej.project import Project
from mlrej.project.workflows.account import pace
from mlrej_ui import components, session
from mlrej_ui.views.common import STEPS, heading_row

_STEPS = {
    "collection": ("This project has no items yet.", "Add items"),
    "train": ("Next, a model learns from the labelled items.", "Go to Train"),
    "first_batch": ("The Train page says whether that is enough to learn from.", "Go to Train"),
    "trade_off": ("Choose how much a person should review.", "Go to Trade-off"),
    "audit": ("An audit measures how good the automatic labels are.", "Go to Audit"),
    "audit_results": ("The audit's sample is complete.", "See the audit results"),
    "export": (
        "See what was done, and take the collection away.",
        "Go to Export",
    ),
}


def name_batches(project: Project) -> None:
    """The queue runs through every batch that has work waiting."""
    names = [
        batch.name
        for batch in project.batches.all()
        if project.queue.count(batch.id).waiting or project.questions.count(batch.id).waiting
    ]
    text = escape(f"Batch: {', '.join(names)}" if names else "")
    with heading_row():
        st.html(f'<div class="quiet batch-names">{text}</div>', width="content")


def show(project: Project) -> None:
    items, questions = project.queue.count().waiting, project.questions.count().waiting
    data = {
        "address": components.url(f"api/projects/{project.id}"),
        "person": session.viewer().person,
        "want": "screens" if questions and not items else "items",
        "pace": dict(zip(("items", "screens"), pace(project), strict=True)),
        "steps": {page: {"reason": why, "label": label} for page, (why, label) in _STEPS.items()},
    }
    page = components.mount("review", f"review {project.id}", data, on_go_change=lambda: None).go
    if page in _STEPS:
        session.go(STEPS[page][0])


def keep_sending() -> None:
    """For every page: deliver what earlier visits left unsent, and say when it is stuck."""
    project = session.current_project()
    data = {"person": session.viewer().person, "project": project and project.id}
    components.mount("unsent", "unsent", data)
