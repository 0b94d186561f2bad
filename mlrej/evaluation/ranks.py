"""Comparing methods across collections, by ranks."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from mlrej.errors import InputError
from mlrej.scores import Floats

_DECIMALS = 12
"""Figures that differ only by rounding error are ties."""


def mean_ranks(figures: pd.DataFrame, higher_is_better: bool = True) -> pd.Series:
    """Each method's mean rank, where 1 is the best and ties share their ranks.

    Parameters
    ----------
    figures : DataFrame
        A row for each collection and a column for each method.
    higher_is_better : bool

    Returns
    -------
    Series
    """
    values = _checked(figures).round(_DECIMALS)
    ranks = stats.rankdata(-values if higher_is_better else values, axis=1)
    return pd.Series(ranks.mean(axis=0), figures.columns)


def wilcoxon_holm(
    figures: pd.DataFrame, baseline: Any = None, higher_is_better: bool = True
) -> pd.DataFrame:
    """Two-sided Wilcoxon signed-rank tests, with Holm's correction for their number.

    Parameters
    ----------
    figures, higher_is_better
        As for `mean_ranks`.
    baseline : column name, optional
        Test each other method against this one. By default, test every pair.

    Returns
    -------
    DataFrame
        For each `method` and the one it is tested `against`: `wins`, `ties` and `losses`, `p`, and
        the corrected `p_holm`.
    """
    values = dict(zip(figures.columns, _checked(figures).T, strict=True))
    if len(values) < 2 or (baseline is not None and baseline not in values):
        raise InputError("A test needs two methods or more, and the baseline must be one of them.")
    pairs = [(name, baseline) for name in values if name != baseline]
    rows = []
    for method, against in combinations(values, 2) if baseline is None else pairs:
        lead = (values[method] - values[against]).round(_DECIMALS) * (1 if higher_is_better else -1)
        p = stats.wilcoxon(lead).pvalue if lead.any() else 1.0
        rows.append([method, against, sum(lead > 0), sum(lead == 0), sum(lead < 0), p])
    tests = pd.DataFrame(rows, columns=["method", "against", "wins", "ties", "losses", "p"])
    return tests.assign(p_holm=holm(tests["p"].to_numpy()))


def holm(p: Floats) -> Floats:
    """Holm's step-down adjustment of m p-values: the i-th smallest counts m - i + 1 times."""
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return adjusted.clip(max=1)


def _checked(figures: pd.DataFrame) -> Floats:
    values = np.asarray(figures, float)
    if not values.size or not np.isfinite(values).all():
        raise InputError("Ranking needs a figure for every method on every collection.")
    return values
