"""Whether a new batch differs from the training items, judged from decisions alone."""

from typing import NamedTuple

import numpy as np

from mlrej.scores import Decisions


class Drift(NamedTuple):
    differs: bool
    reason: str = ""


def detect_drift(held_out: Decisions, batch: Decisions) -> Drift:
    """Compare representative held-out decisions with those on a whole batch."""
    n, m = len(held_out), len(batch)
    if not n or not m:
        return Drift(False)
    cuts = np.quantile(held_out.reliability, np.linspace(0.05, 0.95, 19))
    before, now = (
        np.searchsorted(np.sort(each.reliability), cuts) / len(each) for each in (held_out, batch)
    )
    if (now - before).max() > 0.03 + 1.5 * np.sqrt(1 / n + 1 / m):
        return Drift(True, "The model is less sure of the new items than of the training items.")
    return Drift(False)
