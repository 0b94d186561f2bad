"""Review plans: which items a person tags whole, and which single labels they are asked about."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, SupportsInt, get_args

import numpy as np

from mlrej.errors import InputError
from mlrej.reject.cut import review_count, review_order
from mlrej.reject.outlook import Outlook, tag_seconds
from mlrej.reject.time_model import TimeModel
from mlrej.scores import Decisions, Floats, Ints, Mask
from mlrej.settings import Objective

Mode = Literal["tagging", "browsing", "hybrid"]
MODES: tuple[Mode, ...] = get_args(Mode)
_PART = 50_000
_ROUNDS = 2
"""What an answer is worth depends on the F that the plan reaches, so plans are made twice."""


@dataclass(frozen=True)
class Plan:
    whole: Mask
    """(n,) items to tag whole."""
    ask: Mask
    """(n, k) yes-or-no questions, aligned with the shortlists; none is on an item in `whole`."""
    unlabelled: Mask
    """(n,) items that may not be accepted, and that the review has no room for."""
    seconds: float
    """The forecast working time."""
    r_max: float
    """The share of items tagged; in browsing, the largest share asked about one label."""


def plan(
    decisions: Decisions,
    mode: Mode = "tagging",
    *,
    r_max: float | None = None,
    hours: float | None = None,
    times: TimeModel | None = None,
    objective: Objective = "micro",
    beta: float = 1.0,
    unlisted: float = 0.0,
) -> Plan:
    """Plan the review of one batch, for either `r_max` or `hours`. See also `Estimate.plan`.

    Parameters
    ----------
    decisions : Decisions
        Screened ones (`Estimate.screen`) that may not be accepted go to review first.
    mode : {"tagging", "browsing", "hybrid"}
    r_max, hours : float
        In hybrid mode, `r_max` stands for the time that tagging that share would take.
    times : TimeModel, optional
    objective, beta
        The F measure.
    unlisted : float
        From `unlisted_rate`.

    Returns
    -------
    Plan
        The items to tag, the questions to ask, and the items that stay unlabelled.
    """
    if mode not in MODES:
        raise InputError(f"The review mode must be one of: {', '.join(MODES)}.")
    if (r_max is None) == (hours is None):
        raise InputError("Give either r_max or the hours available.")
    if hours is not None and not 0 <= hours < math.inf:
        raise InputError("The hours available must be a number, 0 or more.")
    times, n = times or TimeModel(), len(decisions)
    seconds = math.inf if hours is None else hours * 3600
    share = 1.0 if r_max is None else r_max
    if mode != "browsing":
        each = tag_seconds(decisions, times, unlisted)
        tagging = _tagging(decisions, each, seconds, review_count(n, share))
        if mode == "tagging" or tagging.whole.all():
            return tagging
        seconds = tagging.seconds if hours is None else seconds

    # Split a large batch into random parts, each with its share of the time, to bound memory.
    parts, total = n // _PART + 1, 0.0
    whole, ask = np.zeros(n, bool), np.zeros_like(decisions.chosen)
    part_of = np.random.default_rng(0).permutation(n) % parts
    for rows in (np.flatnonzero(part_of == number) for number in range(parts)):
        outlook = Outlook(decisions[rows], times, objective, beta, unlisted)
        if mode == "hybrid":
            part = _hybrid(outlook, seconds / parts)
        else:
            part = _browsing(outlook, seconds / parts, review_count(len(rows), share))
        whole[rows], ask[rows], total = part.whole, part.ask, total + part.seconds
    count = whole.sum() if mode == "hybrid" else _busiest(decisions.scores.labels[ask])
    return _completed(decisions, whole, ask, total, count)


def plans_within(outlook: Outlook, mode: Mode, budgets: Sequence[float]) -> Iterator[Plan]:
    """The best plan for each number of seconds."""
    n = len(outlook.decisions)
    for seconds in budgets:
        if mode == "tagging":
            yield _tagging(outlook.decisions, outlook.tag_seconds, seconds, n)
        else:
            yield (
                _browsing(outlook, seconds, n) if mode == "browsing" else _hybrid(outlook, seconds)
            )


def _tagging(decisions: Decisions, each: Floats, seconds: float, most: int) -> Plan:
    order = review_order(decisions.reliability)[:most]
    tagged = order[: _affordable(each[order], seconds)]
    whole, ask = np.zeros(len(each), bool), np.zeros(decisions.chosen.shape, bool)
    whole[tagged] = True
    return _completed(decisions, whole, ask, each[tagged].sum(), len(tagged))


def _browsing(outlook: Outlook, seconds: float, most: int) -> Plan:
    """Withhold, for each label, the decisions that lower the F of the kept ones most."""
    asked = np.zeros(0, int)
    for _ in range(_ROUNDS):
        harm = outlook.harm(withheld=asked)
        order = _falling(np.maximum(harm, 0))[: (harm > 0).sum()]
        order = order[_rising(outlook.labels[order])]
        place = _places(outlook.labels[order])
        limit = _affordable(np.bincount(place, outlook.ask_seconds[order]), seconds)
        asked = order[place < min(limit, most)]
    return _plan(outlook, np.zeros(0, int), asked, _busiest(outlook.labels[asked]))


def _hybrid(outlook: Outlook, seconds: float) -> Plan:
    """Spend the time where it gains the most expected F a second.

    Each item offers steps of falling value: its best questions, one by one, and then the step up
    to tagging it whole, which replaces them. Taking all items' steps in order of value solves this
    multiple-choice knapsack to within one step.
    """
    n, items, cost = len(outlook.decisions), outlook.items, outlook.ask_seconds
    whole = asked = np.zeros(0, int)
    if seconds >= outlook.tag_seconds.sum() * (1 - 1e-9):
        return _plan(outlook, np.arange(n), asked, n)
    for _ in range(_ROUNDS):
        gain, whole_gain = outlook.gains(whole, asked)
        value = gain / cost
        order = _falling(value)
        order = order[_rising(items[order])]
        owner = items[order]
        gain_left = whole_gain[owner] - _running_totals(gain[order], owner)
        cost_left = outlook.tag_seconds[owner] - _running_totals(cost[order], owner)
        # Tagging wins at any price of time at which it beats every cheaper set of questions.
        whole_value = whole_gain / outlook.tag_seconds
        cheaper = cost_left > 1e-9
        np.minimum.at(whole_value, owner[cheaper], gain_left[cheaper] / cost_left[cheaper])
        whole_value[outlook.only_whole] = np.inf
        if outlook.decisions.scores.blank is not None:
            whole_value[outlook.decisions.scores.blank] = np.inf
        questions = order[cheaper & (value[order] > whole_value[owner])]
        step_up = outlook.tag_seconds - np.bincount(items[questions], cost[questions], n)
        steps = _falling(np.append(value[questions], np.maximum(whole_value, 0)))
        costs = np.append(cost[questions], step_up)
        # Each item that may not be accepted gets its best step first, so that none is left over.
        owners = np.append(items[questions], np.arange(n))[steps]
        later = np.ones(len(steps), bool)
        later[np.unique(owners, return_index=True)[1]] = False
        later |= outlook.decisions.acceptable[owners]
        steps = np.append(steps[~later], steps[later])
        steps = steps[costs[steps] <= seconds]
        steps = steps[: _affordable(costs[steps], seconds)]
        whole = steps[steps >= len(questions)] - len(questions)
        asked = questions[steps[steps < len(questions)]]
        asked = asked[~np.isin(items[asked], whole, kind="table")]
    return _plan(outlook, whole, asked, len(whole))


def _plan(outlook: Outlook, tagged: Ints, asked: Ints, count: int) -> Plan:
    whole, ask = np.zeros(len(outlook.decisions), bool), np.zeros_like(outlook.decisions.chosen)
    whole[tagged] = True
    ask[outlook.items[asked], outlook.places[asked]] = True
    seconds = outlook.tag_seconds[tagged].sum() + outlook.ask_seconds[asked].sum()
    return _completed(outlook.decisions, whole, ask, seconds, count)


def _completed(
    decisions: Decisions, whole: Mask, ask: Mask, seconds: float, count: SupportsInt
) -> Plan:
    unlabelled = ~(decisions.acceptable | whole | ask.any(axis=1))
    # Rounded up, so that a cut at this share gives the same count again.
    r_max = math.ceil(int(count) / max(len(whole), 1) * 1e9) / 1e9
    return Plan(whole, ask, unlabelled, float(seconds), r_max)


def _busiest(labels: Ints) -> int:
    return int(np.bincount(labels, minlength=1).max())


def _affordable(costs: Floats | Ints, seconds: float) -> int:
    return int(np.searchsorted(costs.cumsum(), seconds * (1 + 1e-9), side="right"))


def _rising(keys: Ints) -> Ints:
    """A stable argsort of 32-bit keys. Sorting them packed with their positions is far faster."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def _falling(values: Floats) -> Ints:
    # The bits of floats that are not negative are in the same order as the floats.
    return _rising(-values.astype(np.float32).view(np.int32))


def _places(groups: Ints) -> Ints:
    """0, 1, 2... within each run of a sorted array."""
    sizes = np.bincount(groups)
    return np.asarray(np.arange(len(groups)) - (sizes.cumsum() - sizes)[groups])


def _running_totals(values: Floats, groups: Ints) -> Floats:
    """Cumulative sums that start again with each run of the sorted `groups`."""
    totals = np.bincount(groups, values)
    return np.asarray(values.cumsum() - (totals.cumsum() - totals)[groups])
