"""Reliability measures: how far an item's automatic labels can be trusted."""

from typing import TYPE_CHECKING

from mlrej.utils.registry import Entry, Registry

if TYPE_CHECKING:
    from mlrej.reject.measures.measure import Measure


def _entry(target: str, summary: str) -> Entry:
    return Entry(f"mlrej.reject.measures.{target}", summary)


MEASURES: "Registry[Measure]" = Registry(
    "reliability measure",
    "mlrej.reliability",
    "mlrej.reject.measures.own:adapted",
    {
        "expected": _entry("expected:Expected", "Expected effect on F, aimed at every rate"),
        "histogram": _entry("histogram:Histogram", "Pillai's Eq. 10 or 11, from score histograms"),
        "knn-items": _entry("neighbours:NearestItems", "Eq. 10 or 11, from the K nearest items"),
        "knn-scores": _entry("neighbours:NearestScores", "Eq. 10 or 11, from the K nearest scores"),
        "chow": _entry("baselines:Chow", "Chow's rule: the expected cost of the errors"),
        "margin": _entry("baselines:Margin", "The smallest distance from a score to its threshold"),
        "random": _entry("baselines:Random", "By lot"),
        "oracle": _entry("oracle:Oracle", "Pillai's Eq. 7, which looks at the true labels"),
    },
)
