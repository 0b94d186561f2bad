"""What each amount of review would give and cost for one batch. Commands and pages share it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlrej.estimate import Estimate
from mlrej.evaluation.bounds import Band, Promise
from mlrej.evaluation.curves import Curve
from mlrej.evaluation.drift import Drift
from mlrej.metrics import Metric, ratio
from mlrej.reject.cut import RATES, rejected, review_counts, review_order
from mlrej.reject.evidence import Objection
from mlrej.reject.modes import ModeCurves, compare_modes
from mlrej.reject.outlook import tag_seconds
from mlrej.reject.plans import Mode, Plan
from mlrej.reject.time_model import TimeModel
from mlrej.scores import Decisions, Floats, Ints, LabelMatrix, Mask
from mlrej.suggestions import renamed

_ENOUGH_TO_SIMULATE, _ENOUGH_TO_RESAMPLE = 300, 100


class Division(NamedTuple):
    """How the items that nobody has tagged would divide, at each rate."""

    automatic: Ints
    review: Ints
    unlabelled: Ints


class Answered(NamedTuple):
    """What people have said of single labels in a batch."""

    yes: LabelMatrix
    no: LabelMatrix
    automatic: Mask
    """The items that now have their labels without any review."""

    def applied_to(self, batch: Decisions) -> Decisions:
        scores, earlier = batch.scores, 0 if batch.objections is None else batch.objections
        assert scores.probabilities is not None
        yes, no = scores.hits(self.yes), scores.hits(self.no)
        # An item that was let in by a yes has no other label.
        chosen = np.where(self.automatic[:, None], batch.assigned, batch.chosen) & ~no | yes
        p = np.where(yes | no, yes, scores.probabilities)
        objections = np.where(batch.acceptable, Objection.NO_LABEL, earlier) * ~self.automatic
        return Decisions(replace(scores, probabilities=p), chosen, batch.reliability, objections)


class Claim(NamedTuple):
    """What can be said of a target for a batch."""

    target: float
    metric: Metric
    promise: Promise
    drift: Drift

    @property
    def holds(self) -> bool:
        return self.promise.reached and not self.drift.differs

    @property
    def rate(self) -> float:
        """The share to review. Nothing is accepted in the name of a claim that does not hold."""
        return self.promise.rate if self.holds else 1.0


@dataclass
class TradeOff:
    """Rates are shares of the whole batch, and what has been reviewed counts towards them.

    Parameters
    ----------
    estimate : Estimate
        The model's held-out items.
    decisions : Decisions
        The model's decisions on the batch.
    min_quality : float or None
        As in `Estimate.screen`.
    labels : list of str
        Today's names for the model's labels, as in `Estimate.renamed`.
    reviewed, tagged : positions in the batch
        The items tagged after rejection, and those tagged for any reason.
    learned : int
        How many further items of the batch were reviewed and then trained on.
    remainder : bool
        Whether the model learned from the hardest items of this very batch.
    answers : Answered, optional
    """

    estimate: Estimate
    decisions: Decisions
    min_quality: float | None
    labels: Sequence[str] = ()
    reviewed: Ints = field(default_factory=lambda: np.zeros(0, int))
    tagged: Ints = field(default_factory=lambda: np.zeros(0, int))
    learned: int = 0
    remainder: bool = False
    answers: Answered | None = None

    @property
    def size(self) -> int:
        return len(self.decisions) + self.learned

    @property
    def done(self) -> int:
        return len(self.reviewed) + self.learned

    @cached_property
    def batch(self) -> Decisions:
        batch = renamed(self.estimate.screen(self.decisions, self.min_quality), self.labels)
        return self.answers.applied_to(batch) if self.answers else batch

    @cached_property
    def order(self) -> Ints:
        """The positions that have not been reviewed, in the order in which they would be."""
        return self._ranking[~np.isin(self._ranking, self.reviewed, kind="table")]

    def after_tagging(self, reviewed: Ints, tagged: Ints, learned: int) -> "TradeOff":
        """A copy with other tags, which keeps the costly figures that tags do not change."""
        later = replace(self, reviewed=reviewed, tagged=tagged, learned=learned)
        kept = "batch", "held_out", "drift", "_ranking", "_candidates", "_change_with_no_review"
        vars(later).update({name: vars(self)[name] for name in kept if name in vars(self)})
        return later

    def taken(self, rates: Floats) -> Ints:
        """How many of `order` go to review at each rate."""
        return (review_counts(self.size, rates) - self.done).clip(0, len(self.order))

    def division(self, rates: Floats = RATES) -> Division:
        taken, acceptable = self.taken(rates), self.batch.acceptable[self.order]
        review = _totals(self._open)[taken]
        automatic, unlabelled = (_totals(self._open & each) for each in (acceptable, ~acceptable))
        return Division(
            automatic[-1] - automatic[taken], review, unlabelled[-1] - unlabelled[taken]
        )

    def untagged(self) -> tuple[Ints, Ints]:
        """The positions that `division` counts, in `order`: all, and those that may be accepted."""
        waiting = self.order[self._open]
        return waiting, waiting[self.batch.acceptable[waiting]]

    def seconds(self, times: TimeModel, rates: Floats = RATES) -> Floats:
        """The tagging that is left to do at each rate."""
        return np.asarray(_totals(self._seconds_each(times))[self.taken(rates)])

    def seconds_saved(self, times: TimeModel, rates: Floats = RATES) -> Floats:
        """What tagging the automatic items would take. An unlabelled item saves nothing."""
        totals = _totals(self._seconds_each(times) * self.batch.acceptable[self.order])
        return np.asarray(totals[-1] - totals[self.taken(rates)])

    def over_all_labels(self) -> "TradeOff":
        """The same decisions with micro averages, whose precision is the share of labels right."""
        if self.estimate.objective == "micro":
            return self
        return replace(self, estimate=replace(self.estimate, objective="micro"))

    def forecast(self, rates: Floats = RATES) -> Curve:
        """The estimated quality. Items that stay unlabelled count as missed in the finished F."""
        known, candidates = self._candidates
        accepted = known.forecast(candidates, self._rates_among_candidates(rates))
        if self.estimate.objective == "micro":
            finished = self._finished_micro(accepted.f, rates)
        else:
            finished = self._finished_macro(rates)
        plain = self.held_out.curve(self._share_reviewed(rates))
        at_random = (plain.random_f + self._change_with_no_review).clip(0, 1)
        return replace(accepted, rates=rates, finished_f=finished, random_f=at_random)

    def measure(self, Y: LabelMatrix, rates: Floats = RATES) -> Curve:
        """As `forecast`, but measured against the batch's true labels."""
        places = np.argsort(np.concatenate([self.reviewed, self.order])).astype(float)
        decisions = replace(self.batch, chosen=self.batch.assigned, reliability=places)
        truth = replace(self.estimate, decisions=decisions, Y=Y)
        accepted = truth[self.batch.acceptable].curve(self._rates_among_candidates(rates))
        finished = truth.curve(self._share_reviewed(rates)).finished_f
        return replace(accepted, rates=rates, finished_f=finished)

    def band(self, rates: Floats = RATES, metric: Metric = "f") -> Band:
        known, candidates = self._candidates
        band = known.band(candidates, self._rates_among_candidates(rates), metric)
        return band._replace(rates=rates)

    def accepted_like(self, r_max: float) -> Estimate:
        """The held-out items that stand for those accepted at this rate."""
        known, [rate] = self._candidates[0], self._rates_among_candidates(np.array([r_max]))
        return known[~rejected(known.decisions.reliability, rate)]

    @cached_property
    def drift(self) -> Drift:
        if self.remainder:
            return Drift(True, "This model learned from the hardest items of this very batch.")
        return self.estimate.drift(self.decisions, self.labels)

    def claim(self, target: float, metric: Metric = "f") -> Claim:
        """The least review that gives the automatic items this quality and leaves no item over."""
        known, candidates = self._candidates
        own = Promise(False, 1.0, 0.0, 1.0)
        if len(candidates):
            promises = known.promises(len(candidates), metric)
            # For each stranger that was noticed, one is taken to have passed with wrong labels.
            quality = promises.quality * (1 - self.drift.strangers)
            own = replace(promises, quality=quality).for_target(target)
        rate, best_rate = self._rate_for(own.rate), self._rate_for(own.best_rate)
        promise = Promise(own.reached and rate < 1, rate, own.best, best_rate)
        return Claim(target, metric, promise, self.drift)

    def plan(
        self,
        mode: Mode,
        r_max: float | None = None,
        hours: float | None = None,
        times: TimeModel | None = None,
    ) -> Plan:
        """The review that is left to do, for either `r_max` or `hours`."""
        rows = np.sort(self.order)
        if r_max is not None:
            [r_max] = _as_rates(self.taken(np.array([r_max])), len(rows))
        left = self.batch if mode == "tagging" else self._without_tagged_doubts()
        left = left[rows] if len(self.reviewed) else left
        part = self.estimate.plan(left, mode, r_max, hours, times, min_quality=None)

        def spread(mask: Mask) -> Mask:
            full = np.zeros((len(self.decisions), *mask.shape[1:]), bool)
            full[rows] = mask
            return full

        whole, ask, unlabelled = map(spread, (part.whole, part.ask, part.unlabelled))
        return replace(part, whole=whole, ask=ask, unlabelled=unlabelled)

    def modes(self, times: TimeModel) -> ModeCurves:
        """Each way of reviewing, simulated on held-out items like those that are left."""
        left = self.order[self._open]
        known = self.held_out.like(self.batch.reliability[left])
        if len(known.decisions) < min(len(left), _ENOUGH_TO_SIMULATE):
            # So few held-out items would make the choice of mode a matter of chance.
            own = self.batch[left[:: len(left) // (4 * _ENOUGH_TO_SIMULATE) + 1]]
            known = replace(known, decisions=own, Y=own.scores.drawn())
        elif len(left):
            # Held-out items are seldom unfamiliar, so each takes on the marks of its counterpart.
            twins = self.batch[
                left[np.linspace(0, len(left) - 1, len(known.decisions)).astype(int)]
            ]
            scores = replace(known.decisions.scores, blank=None, unfamiliar=twins.scores.unknown)
            marked = replace(known.decisions, scores=scores, objections=twins.objections)
            known = replace(known, decisions=marked)
        curves = compare_modes(
            known.decisions, known.Y, times, known.objective, known.beta, batch_size=len(left)
        )
        # Every mode starts from the finished F of stopping now.
        errors_now = 1 - self.forecast(np.zeros(1)).finished_f[0]
        finished = {
            mode: 1 - errors_now * ratio(1 - f, 1 - f[0]) for mode, f in curves.finished_f.items()
        }
        return replace(curves, finished_f=finished)

    def _seconds_each(self, times: TimeModel) -> Floats:
        return tag_seconds(self.batch, times, self.estimate.unlisted)[self.order] * self._open

    def _without_tagged_doubts(self) -> Decisions:
        """The batch with nothing left to ask about its tagged items."""
        scores = self.batch.scores
        assert scores.probabilities is not None
        certain = scores.probabilities.copy()
        certain[self.tagged] = self.batch.assigned[self.tagged]
        return replace(self.batch, scores=replace(scores, probabilities=certain))

    @cached_property
    def _ranking(self) -> Ints:
        return review_order(self.batch.reliability)

    @cached_property
    def _open(self) -> Mask:
        return ~np.isin(self.order, self.tagged, kind="table")

    @cached_property
    def held_out(self) -> Estimate:
        """The held-out items, screened as the batch is."""
        screened = self.estimate.screen(self.estimate.decisions, self.min_quality)
        known = replace(self.estimate, decisions=screened).renamed(self.labels)
        can_resample = self.remainder and len(known.decisions) >= _ENOUGH_TO_RESAMPLE
        return known.like(self.batch.reliability) if can_resample else known

    @cached_property
    def _candidates(self) -> tuple[Estimate, Decisions]:
        """Those of the held-out items and of the batch that may be accepted."""
        known = self.held_out[self.held_out.decisions.acceptable]
        # Macro-F on a tenth of the items would miss most labels.
        if self.drift.differs and not self.remainder and known.objective == "micro":
            known = known.lately()
        return known, self.batch[self.batch.acceptable]

    @cached_property
    def _change_with_no_review(self) -> float:
        none = np.zeros(1)
        return float(self.held_out.forecast(self.batch, none).f[0] - self.held_out.curve(none).f[0])

    def _candidates_reviewed(self, rates: Floats) -> Ints:
        acceptable = self.batch.acceptable
        further = _totals(acceptable[self.order])[self.taken(rates)]
        return np.asarray(further + acceptable[self.reviewed].sum())

    def _rates_among_candidates(self, rates: Floats) -> Floats:
        return _as_rates(self._candidates_reviewed(rates), self.batch.acceptable.sum())

    def _rate_for(self, among_candidates: float) -> float:
        """The lowest rate that reviews this share of the candidates, and all other items."""
        [needed] = review_counts(self.batch.acceptable.sum(), np.array([among_candidates]))
        enough = (self._candidates_reviewed(RATES) >= needed) & (self.division().unlabelled == 0)
        enough &= review_counts(self.size, RATES) >= self.done
        return float(RATES[enough].min(initial=1))

    def _share_reviewed(self, rates: Floats) -> Floats:
        return _as_rates(len(self.reviewed) + self.taken(rates), len(self.batch))

    def _finished_micro(self, accepted_f: Floats, rates: Floats) -> Floats:
        """From the labels that each item is expected to have."""
        usual, weight = self.held_out.Y.nnz / len(self.held_out.decisions), self.estimate.beta**2
        scores, taken = self.batch.scores, self.taken(rates)
        labels = np.where(scores.unknown, usual, scores.expected_labels)
        automatic, missed = (
            self._open & (self.batch.acceptable[self.order] == x) for x in (True, False)
        )

        def beyond_the_cut(values: Floats | Ints, kept: Mask) -> Floats:
            totals = _totals(values[self.order] * kept)
            return np.asarray(totals[-1] - totals[taken])

        on_automatic, on_unlabelled = (
            beyond_the_cut(labels, automatic),
            beyond_the_cut(labels, missed),
        )
        by_people = labels.sum() + usual * self.learned - on_automatic - on_unlabelled
        mass = beyond_the_cut(self.batch.chosen.sum(axis=1), automatic) + weight * on_automatic
        right = (1 + weight) * by_people
        return ratio(right + accepted_f * mass, right + mass + weight * on_unlabelled, 1).clip(0, 1)

    def _finished_macro(self, rates: Floats) -> Floats:
        """On the held-out items, with the same shares reviewed and left unlabelled."""
        known, batch = self.held_out, self.batch
        share = (len(self.reviewed) + (~batch.acceptable[self.order]).sum()) / max(len(batch), 1)
        chosen = known.decisions.chosen & ~rejected(known.decisions.reliability, share)[:, None]
        known = replace(known, decisions=replace(known.decisions, chosen=chosen))
        errors = 1 - known.curve(self._share_reviewed(rates)).finished_f
        return 1 - errors * len(batch) / max(self.size, 1)


def _totals(values: Floats | Ints | Mask) -> Ints:
    """Entry i is the sum of the first i values."""
    return np.append(0, values.cumsum())


def _as_rates(counts: Ints, n: int | np.integer) -> Floats:
    """Shares of n, rounded up a little so that floor(rate * n) is the count again."""
    return ratio(counts * (1 + 1e-12), n, empty=1.0).clip(max=1)
