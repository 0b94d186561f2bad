"""How long review takes: the two formulas in Section 2 of Pillai, Fumera and Roli (2011)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from mlrej.errors import InputError
from mlrej.scores import Floats

ENOUGH_TAGS = 20
ENOUGH_SCREENS = 5
_IDLE = 8
"""A step that takes this many times the usual pace held a break."""
_SHORTEST, _LONGEST = 0.5, 3600
"""Seconds. Nobody has looked at an item that was confirmed sooner."""


@dataclass(frozen=True)
class TimeModel:
    """Seconds for each step of review. The defaults are assumptions, not measurements.

    Tagging M items with K labels each takes M (K t_f + t_s). Browsing takes t_p for each yes and
    t_n for each no.

    Parameters
    ----------
    t_s, t_f : float
        To take in an item before tagging it, and to assign one label.
    t_p, t_n : float
        To answer yes, and no.
    measured : tuple of str
        The names of the times that come from the project's own pace.
    """

    t_s: float = 6.0
    t_f: float = 7.0
    t_p: float = 1.5
    t_n: float = 0.5
    measured: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not all(0 < each < math.inf for each in (self.t_s, self.t_f, self.t_p, self.t_n)):
            raise InputError("Each review time must be a number of seconds above 0.")

    def tagging(self, items: Any, labels: Any) -> Any:
        """Seconds to tag `items` that have `labels` between them; numbers or arrays."""
        return items * self.t_s + labels * self.t_f

    def browsing(self, yes: Any, no: Any) -> Any:
        """Seconds to give these answers; numbers or arrays."""
        return yes * self.t_p + no * self.t_n

    def fitted(
        self,
        tags: Sequence[tuple[float, int]] = (),
        screens: Sequence[tuple[float, int, int]] = (),
    ) -> Self:
        """Replace each pair of times by the measured pace, once there is enough of it.

        `tags` holds (seconds, labels given) and `screens` holds (seconds, yes, no).
        """
        model = self
        timed = np.array(tags, float).reshape(-1, 2)
        if pace := _pace(np.insert(timed, 1, 1, axis=1), [self.t_s, self.t_f], ENOUGH_TAGS):
            model = replace(model, t_s=pace[0], t_f=pace[1], measured=("t_s", "t_f"))
        timed = np.array(screens, float).reshape(-1, 3)
        if pace := _pace(timed, [self.t_p, self.t_n], ENOUGH_SCREENS):
            measured = tuple(dict.fromkeys((*model.measured, "t_p", "t_n")))
            model = replace(model, t_p=pace[0], t_n=pace[1], measured=measured)
        return model


def _pace(timed: Floats, assumed: list[float], enough: int) -> list[float]:
    """Fit seconds (column 0) to two counts. The assumed ratio settles what the data leaves open."""
    seconds = timed[:, 0]
    timed = timed[(seconds >= _SHORTEST) & (seconds < _LONGEST) & timed[:, 1:].any(axis=1)]
    if len(timed) < enough:
        return []
    parts = timed[:, 1:] * assumed
    slowness = timed[:, 0] / parts.sum(axis=1)
    working = slowness <= _IDLE * np.median(slowness)
    if working.sum() < enough:
        return []
    # Longer steps vary more, so the fit is on shares of each step's assumed time.
    shares = (parts / parts.sum(axis=1, keepdims=True))[working]
    usual, pull = slowness[working].mean(), 0.1
    factors = np.linalg.solve(
        shares.T @ shares + pull * np.eye(2), shares.T @ slowness[working] + pull * usual
    )
    factors = np.maximum(factors, usual / 50)
    factors *= timed[working, 0].sum() / (parts[working] @ factors).sum()
    return [float(each) for each in factors * assumed]
