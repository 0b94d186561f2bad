"""What a project holds, and the step that follows from it."""

import streamlit as st

from mlrej.project import Project
from mlrej.project.workflows.account import all_statuses, next_step
from mlrej.settings import Settings
from mlrej.utils.words import count
from mlrej_ui import session
from mlrej_ui.views import importing, label_list, outcome, training
from mlrej_ui.views.common import go_button, next_button, notice, reporting_errors


def summary(project: Project) -> None:
    counts, batches = project.items.counts(), project.batches.all()
    statuses = all_statuses(project)
    figures = {
        "Items": counts.items,
        "Labelled by people": statuses["tagged"] + statuses["imported"],
        "Labels": label_list.size(project),
    }
    with st.container(horizontal=True, gap="large"):
        for label, value in figures.items():
            st.metric(label, f"{value:,}", width="content")
    st.html(outcome.bar(statuses, "not labelled yet"))
    step = next_step(project)
    if step != "train":
        next_button(step)
        return
    if not batches:
        notice(
            "Every item has labels. Add the ones that need labelling, "
            "or hold out a test part below to try mlrej on these."
        )
    if st.button("Next: train a model", type="primary"):
        training.start(project, Settings())
        session.go("train")


def contents(project: Project) -> None:
    go_button("Browse and correct the items", "browse", primary=False)
    labels, imports = st.tabs(["Labels", "Imports"])
    with labels:
        label_list.table(project)
    with imports:
        for report in project.imports.all()[:20]:
            st.text(f"{report.name}: {report.summary}")
            importing.details(report)


def test_part(project: Project) -> None:
    tests = [batch for batch in project.batches.all() if batch.test]
    if not tests and not project.items.counts().labelled:
        return
    with st.expander("Test part", expanded=not project.batches.all()), reporting_errors():
        st.write(
            "A test part has labels that the model is not shown. It is treated as unlabelled, "
            "and lets you measure the quality instead of estimating it."
        )
        for batch in tests:
            st.text(f"{batch.name}: {count(batch.size, 'item')}")
            if st.button("Return it to the labelled items", key=f"release {batch.id}"):
                project.batches.release(batch.id)
                st.rerun()
        if not tests:
            share = st.number_input("Percentage to hold out", 5, 90, 30, 5, width=240)
            if st.button("Hold out a test part"):
                project.batches.hold_out(share / 100)
                st.rerun()
