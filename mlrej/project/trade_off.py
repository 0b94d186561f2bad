"""What each review rate would give and cost, for one batch or for new items in general."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlrej.estimate import Estimate
from mlrej.evaluation.bounds import Band, Promise
from mlrej.evaluation.curves import Curve, review_counts
from mlrej.evaluation.drift import Drift
from mlrej.evaluation.metrics import Counts, label_counts
from mlrej.evaluation.shares import Measure
from mlrej.project.labelling import Labelling
from mlrej.reject.cut import rejected, review_count, review_order
from mlrej.reject.modes import ModeCurves, compare_modes
from mlrej.reject.time_model import TimeModel
from mlrej.scores import Floats, Ints

NOMINAL_SIZE = 1000
"""With no batch to label, the load is given for this many items."""


@dataclass
class TradeOff:
    estimate: Estimate
    rates: Floats
    labelling: Labelling | None = None

    @property
    def size(self) -> int:
        return len(self.labelling.rows) if self.labelling else NOMINAL_SIZE

    @cached_property
    def reviewed(self) -> Ints:
        return review_counts(self.size, self.rates)

    @cached_property
    def curve(self) -> Curve:
        if self.labelling:
            return self.labelling.forecast(self.rates)
        return self.estimate.curve(self.rates)

    @cached_property
    def measured(self) -> Curve | None:
        measurement = self.labelling and self.labelling.measurement
        return measurement.curve(self.rates) if measurement else None

    @property
    def doubt(self) -> Drift:
        return self.labelling.doubt if self.labelling else Drift(False)

    @cached_property
    def band(self) -> Band | None:
        if self.labelling and self.labelling.scored.remainder:
            return None
        return self.estimate.band(self.labelling.decisions if self.labelling else None, self.rates)

    def promise(self, target: float, measure: Measure) -> Promise:
        return self.estimate.promises(self.size, measure).for_target(target)

    def seconds(self, times: TimeModel) -> Floats:
        """The time to tag the rejected items, which tend to have more labels than the rest."""
        order = review_order(self.estimate.decisions.reliability)
        labels = np.append(0, np.diff(self.estimate.Y.indptr)[order].cumsum())
        per_item = labels[self.curve.reviewed] / len(order)
        return np.asarray(times.tagging(self.reviewed, per_item * self.size))

    def modes(self, times: TimeModel) -> ModeCurves:
        known = self.estimate
        return compare_modes(
            known.decisions, known.Y, times, known.objective, known.beta, batch_size=self.size
        )

    def by_label(self, r_max: float) -> tuple[Counts, Counts]:
        """Each label's counts among the held-out items: on all of them, and on those accepted."""
        Y, predicted = self.estimate.Y, self.estimate.decisions.predicted
        kept = ~rejected(self.estimate.decisions.reliability, r_max)
        return label_counts(Y, predicted), label_counts(Y[kept], predicted[kept])

    def around_cut(self, r_max: float, each_side: int = 5) -> tuple[list[int], list[int]]:
        """The rows that only just go to review, and those that are only just accepted."""
        cut = review_count(self.size, r_max)
        rows = self._rows_in_order
        return rows[max(cut - each_side, 0) : cut].tolist(), rows[cut : cut + each_side].tolist()

    @cached_property
    def _rows_in_order(self) -> Ints:
        assert self.labelling is not None
        return self.labelling.rows[review_order(self.labelling.decisions.reliability)]
