"""The Audit page's parts."""

import math
from dataclasses import replace

import streamlit as st

from mlrej.evaluation.audit import Audit
from mlrej.project import Batch, Project
from mlrej.project.workflows.auditing import Auditing
from mlrej.utils.words import count
from mlrej_ui import session
from mlrej_ui.report import MEASURES, earlier_audits, html_report, verdict
from mlrej_ui.views.common import go_button, notice
from mlrej_ui.wording import F_EXPLAINED, duration, in_100

_MARGINS = (0.05, 0.03, 0.02, 0.01)


def measurements(project: Project, batch: Batch, audit: Auditing, result: Audit) -> None:
    assert batch.cut is not None
    precision = result.precision
    st.html(
        f'<div class="benefit"><p><b>{in_100(precision.estimate)}</b> in 100 automatic labels are '
        f"right <small>measured; between {math.floor(100 * precision.lower)} and "
        f"{math.ceil(100 * precision.upper)}</small></p></div>"
    )
    for column, (name, label) in zip(st.columns(4, border=True), MEASURES.items(), strict=True):
        interval = getattr(result, name)
        column.caption(label)
        column.html(
            f'<div class="benefit"><p><b>{interval.estimate:.3f}</b> <small>between '
            f"{interval.lower:.3f} and {interval.upper:.3f}</small></p></div>"
        )
    st.caption(
        f"From {result.sampled:,} of {count(result.population, 'automatic item')}, over all their "
        f"labels. The ranges hold with {audit.confidence:.1%} confidence, also if you look early "
        f"or audit more. {F_EXPLAINED}"
    )
    outcome = judge_target(batch, result)
    if outcome == "missed":
        rate = audit.proposed_rate(result)
        more = f"Review more: {rate:.1%} of the batch instead of {batch.cut.r_max:.1%}"
        if st.button(more, type="primary"):
            project.send_to_review(
                batch, replace(batch.cut, r_max=rate, mode="tagging", hours=None)
            )
            session.go("tag")
    elif outcome != "undecided" and not any(audit.gaps()):
        go_button("Next: export", "export")


def judge_target(batch: Batch, result: Audit) -> str:
    """Say whether the audit bears out the batch's target, if it has one. Returns the verdict."""
    assert batch.cut is not None
    outcome, sentence = verdict(batch.cut, result)
    if outcome:
        notice(sentence, "success" if outcome == "met" else "warning")
    return outcome


def earlier(project: Project, batch: Batch) -> None:
    for sentence in earlier_audits(project, batch):
        notice(sentence)


def sample(project: Project, batch: Batch, audit: Auditing, result: Audit | None) -> None:
    untagged, disputed = audit.gaps()
    if not audit.population:
        notice("No item of this batch has automatic labels, so there is nothing to audit.")
    elif waiting := project.queue.count(batch.id, "audit").waiting:
        notice(f"Still to tag: {count(waiting, 'item')} of the sample. No suggestions are shown.")
        if held_back := audit.size - untagged - (result.sampled if result else 0):
            notice(
                f"{count(held_back, 'tagged item')} will count once the skipped ones that come "
                "earlier are tagged. Leaving out hard items would flatter the result.",
                "warning",
            )
        go_button("Tag the sample", "tag")
    elif untagged:
        if st.button(f"Go on with the sample: {count(untagged, 'item')} to tag", type="primary"):
            audit.draw(audit.size)
            session.go("tag")
    elif disputed:
        notice(
            f"People disagree on {count(disputed, 'item')} of the sample. The audit counts only "
            "the items before the first of them, until they are settled on the Team page.",
            "warning",
        )
    elif audit.size < audit.population:
        sizes = {margin: audit.size_for(margin) for margin in _MARGINS}
        sizes = {margin: size for margin, size in sizes.items() if size > audit.size}
        sizes = sizes or {0.0: min(2 * audit.size, audit.population)}
        seconds = audit.seconds_an_item
        margin = st.selectbox(
            "How closely must the quality be known?",
            sizes,
            min(2, len(sizes) - 1) if result is None else 0,
            lambda margin: (
                (f"To about {100 * margin:.0f} in 100" if margin else "More closely")
                + f": {count(sizes[margin] - audit.size, 'item')} to tag, "
                + duration((sizes[margin] - audit.size) * seconds)
            ),
            filter_mode=None,
            width=420,
        )
        label = "Audit more items" if result else "Draw the sample"
        if st.button(label, type="secondary" if result else "primary"):
            audit.draw(sizes[margin])
            if project.queue.count(batch.id, "audit").waiting:
                session.go("tag")
            st.rerun()


def report(project: Project, batch: Batch) -> None:
    st.download_button(
        "Download the quality report",
        lambda: html_report(project, batch),
        "quality-report.html",
        "application/octet-stream",
    )
