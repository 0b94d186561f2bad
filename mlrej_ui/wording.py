"""Sentences that pages, reports and commands share."""

from __future__ import annotations

import math
from datetime import datetime
from typing import TYPE_CHECKING

from mlrej.utils.words import count

if TYPE_CHECKING:
    from collections.abc import Mapping

    from mlrej.collection import Status
    from mlrej.reject.plans import Mode
    from mlrej.reject.time_model import TimeModel
    from mlrej.trade_off import Claim

CONDITION = "if these items are like the labelled ones"
F_EXPLAINED = (
    "F runs from 0 to 1, and is high when few labels are wrong (precision) and few are missing "
    "(recall)."
)
PARTS: dict[Status, str] = {
    "imported": "came with labels",
    "tagged": "tagged",
    "review": "for review",
    "unlabelled": "left unlabelled",
    "automatic": "automatic",
}
"""The parts of a bar that divides some items, from left to right."""
WAYS: dict[Mode, str] = {
    "tagging": "Whole items",
    "browsing": "Questions",
    "hybrid": "Items and questions",
}
"""The review modes, as the Tag page names its kinds of work."""


def duration(seconds: float) -> str:
    if seconds < 3570:
        return f"{seconds / 60:.0f} min"
    hours = seconds / 3600
    return f"{hours:.1f} h" if hours < 100 else f"{hours:,.0f} h"


def rough_time(seconds: float) -> tuple[str, str]:
    """A number and its unit, as one would say them: ("2½", "hours")."""
    minutes = math.ceil(seconds / 60) if seconds < 60 else round(seconds / 60)
    if minutes < 60:
        return str(minutes), "minute" if minutes == 1 else "minutes"
    parts = 4 if minutes < 180 else 2 if minutes < 600 else 1
    hours, quarters = divmod(round(minutes / 60 * parts) * 4 // parts, 4)
    fraction = ("", "¼", "½", "¾")[quarters]
    return f"{hours:,}{fraction}", "hour" if (hours, quarters) == (1, 0) else "hours"


def about(seconds: float) -> str:
    return "about " + " ".join(rough_time(seconds))


def at_pace(times: TimeModel) -> str:
    return f"estimated, at {'your' if times.measured else 'an assumed'} pace"


def in_100(share: float) -> int:
    """Neither 0 nor 100 is reached by rounding."""
    return round(100 * share) if share in (0, 1) else min(max(round(100 * share), 1), 99)


def labels_right(precision: float, measured: bool) -> str:
    if measured:
        return f"{count(in_100(precision), 'label')} in 100 right, measured"
    return f"about {count(min(in_100(precision), 99), 'label')} in 100 right"


def labels_missed(recall: float) -> str:
    missed = count(max(100 - in_100(recall), 1), "label")
    return f"On automatic items, mlrej misses about {missed} in 100."


def date(at: float) -> str:
    day = datetime.fromtimestamp(at)
    return f"{day.day} {day:%b %Y}"


def division(statuses: Mapping[Status, int], asked: int = 0) -> str:
    """How a batch divides. `asked` of the items for review need only yes-or-no answers."""
    whole = statuses.get("review", 0) - asked
    optional = {
        "with yes-or-no questions": asked,
        "tagged": statuses.get("tagged", 0) + statuses.get("imported", 0),
        "left unlabelled": statuses.get("unlabelled", 0),
    }
    parts = [f"{statuses.get('automatic', 0):,} automatic", f"{whole:,} for review"]
    return ", ".join(parts + [f"{n:,} {what}" for what, n in optional.items() if n])


def claim(claim: Claim, by_lot: bool = False) -> str:
    """Confidence is claimed only where the labelled items and the batch were divided by lot."""
    promise = claim.promise
    target = f"{'F' if claim.metric == 'f' else claim.metric.capitalize()} {claim.target:g}"
    if not promise.reached:
        return f"{target} is out of reach, so every item goes to review. {reach(claim)}"
    if claim.drift.differs:
        return (
            f"{target} cannot be promised for these items, so every item goes to review. "
            f"{claim.drift.reason} Choose a share to review instead, then audit a sample."
        )
    review = f"Reviewing {promise.rate:.1%}"
    if by_lot:
        return f"{review} gives {target} or more on the automatic items, with 95% confidence."
    return (
        f"{review} should give {target} or more on the automatic items, {CONDITION}. "
        "To find out, audit a sample after the review."
    )


def reach(claim: Claim) -> str:
    best = math.floor(claim.promise.best * 1000) / 1000
    if not best:
        return "No quality can be promised for these items."
    return (
        f"The most that can be promised is {best:.3f}, by reviewing {claim.promise.best_rate:.1%}."
    )


def lacking(fields: list[str]) -> str:
    return (
        f"The newest batch mostly lacks: {', '.join(fields)}. Items that lack what the "
        "model relies on are not accepted automatically. Train again to do without it."
    )


def drift(reason: str) -> str:
    return f"{reason} The estimates may be off: audit a sample to measure the real quality."
