"""What `label` and `evaluate` share: training on a file, and choosing the review."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from mlrej import formats, presets
from mlrej.collection import Item
from mlrej.errors import EmptyError, InputError
from mlrej.estimate import Estimate
from mlrej.external_scores import ExternalScores, check_distinct
from mlrej.formats import ReadOptions, Report
from mlrej.formats.score_matrix import read_score_matrix, some_of
from mlrej.model import Model
from mlrej.pipeline import MIN_ITEMS
from mlrej.reject.plans import Mode, Plan
from mlrej.settings import DEFAULT_R_MAX, Settings
from mlrej.spool import spooled
from mlrej.trade_off import Claim, TradeOff
from mlrej_ui import terminal, wording
from mlrej_ui.commands.options import pick


@dataclass(frozen=True)
class Review:
    r_max: float | None
    target_f: float | None
    hours: float | None
    mode: Mode

    def __post_init__(self) -> None:
        if self.hours is not None and (self.r_max, self.target_f) != (None, None):
            raise InputError("Give --hours by itself, without --r-max or --target-f.")
        if self.target_f is not None and self.mode != "tagging":
            raise InputError("--target-f can be promised in tagging mode only.")


class Run:
    """Wrong options are refused when this is made, before anything slow."""

    def __init__(self, given: dict[str, Any]) -> None:
        self.settings: Settings = pick(Settings, given)
        if self.settings.fields == ("none",):
            self.settings = replace(self.settings, fields=())
        self.review: Review = pick(Review, given)
        self.needs_truth = presets.decider(self.settings).needs_truth
        self._options: ReadOptions = pick(ReadOptions, given)
        self._scores: Path | None = given["scores"]
        if self._scores and given.get("vocabulary"):
            raise InputError("With --scores nothing is trained, so --vocabulary has no use.")
        self._vocabulary = (
            formats.read_vocabulary(path) if (path := given.get("vocabulary")) else []
        )
        self._closed: bool = given.get("closed", False)
        self._labelled: Sequence[Item] = []
        self.reports: list[tuple[Path, Report]] = []
        self.remarks: list[str] = []
        self.claim: Claim | None = None

    def read(self, path: Path) -> Iterator[Item]:
        """The first file settles the columns for the next."""
        report = Report()
        self.reports.append((path, report))
        first_path, first_report = self.reports[0]
        if report is first_report:
            return formats.read([path], self._options, report)
        items = formats.read([path], formats.options_for_new(first_report.options, [path]), report)
        if self._scores and not path.samefile(first_path):
            return check_distinct(self._labelled, items)
        return items

    def read_labelled(self, path: Path) -> Sequence[Item]:
        items: Sequence[Item] = []
        may_be_none = self._vocabulary and not self.reports
        with suppress(EmptyError) if may_be_none else nullcontext():
            items = spooled(item for item in self.read(path) if item.can_train)
        if not items and not may_be_none:
            raise InputError(
                f"{path.name} has no items labelled by people. "
                "If it has a label column, name it with --label-column."
            )
        self._labelled = self._labelled or items
        return items

    def train(self, items: Sequence[Item], new: Sequence[Item]) -> Model:
        self.model: Model
        if self._scores:
            self.model = looked_up = ExternalScores(self.settings).fit_scores(
                read_score_matrix(self._scores), items, further_ids=True
            )
            self.remarks += looked_up.notes_
            if further := looked_up.further_ids_:
                self.remarks.append(
                    f"These scored items are not labelled in TRAIN: {some_of(further)}."
                )
            return self.model
        with terminal.progress_bar() as show:
            vocabulary = [*self.reports[0][1].vocabulary, *self._vocabulary]
            self.model = Model(self.settings).fit(
                items, progress=show, vocabulary=vocabulary, new=new, closed=self._closed
            )
        if not self.model.has_estimate:
            self.remarks.append(
                f"With fewer than {MIN_ITEMS} labelled items the quality cannot be estimated, so "
                "nothing is accepted. The suggestions come from the labels' names."
            )
        elif self.model.from_names_:
            self.remarks.append("With so few labelled items, the labels' names count too.")
        if used := [name for name, objection in self.model.fields_.items() if not objection]:
            self.remarks.append(f"The model also reads: {', '.join(used)}.")
        if lacking := self.model.lacking(new):
            self.remarks.append(f"The new items mostly lack: {', '.join(lacking)}.")
        return self.model

    @cached_property
    def estimate(self) -> Estimate:
        return Estimate.of(self.model.decider(), self.model.held_out_)

    def plan(self, trade_off: TradeOff) -> Plan:
        review = self.review
        if review.target_f is not None:
            return trade_off.plan("tagging", self._claimed(trade_off.claim(review.target_f)))
        if trade_off.drift.differs:
            self.remarks.append(wording.drift(trade_off.drift.reason))
        if review.hours is not None:
            return trade_off.plan(review.mode, hours=review.hours)
        return trade_off.plan(review.mode, DEFAULT_R_MAX if review.r_max is None else review.r_max)

    def finish(self) -> None:
        """Remarks wait until the work has succeeded, so that a failure gives one message."""
        for path, report in self.reports:
            terminal.report_reading(path, report)
        for remark in self.remarks:
            terminal.say(remark)

    def _claimed(self, claim: Claim) -> float:
        self.claim, r_max = claim, self.review.r_max
        if r_max is not None and claim.rate > r_max:
            why = claim.drift.reason or f"It needs r_max {claim.rate}."
            why = why if claim.promise.reached else wording.reach(claim)
            raise InputError(f"F {claim.target} is out of reach within r_max {r_max}. {why}")
        self.remarks.append(wording.claim(claim))
        if claim.drift.differs and not claim.promise.reached:
            self.remarks.append(claim.drift.reason)
        return claim.rate
