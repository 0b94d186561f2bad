"""Whether scores that were made elsewhere say anything about the true labels."""

import numpy as np
import pandas as pd

from mlrej.metrics import examples, ratio
from mlrej.scores import LabelMatrix, Scores

_CLEAR = 3.0
"""Standard errors from chance."""


def auc_and_z(scores: Scores, Y: LabelMatrix) -> tuple[float, float]:
    """How often an item with a label outscores one without, and Mann and Whitney's z for that.

    Pairs are formed within each label and pooled. Scores off the shortlists tie for the lowest.
    """
    n, labels = len(scores), scores.labels.ravel()
    true, hits = examples(Y)[: scores.n_labels], scores.hits(Y).ravel()

    def by_label(values: object = None) -> np.ndarray:
        return np.bincount(labels, values, scores.n_labels)  # type: ignore[arg-type]

    unlisted = n - by_label()
    ranks = pd.Series(scores.values.ravel()).groupby(labels).rank().to_numpy() + unlisted[labels]
    centred, lowest = ranks - (n + 1) / 2, (unlisted - n) / 2
    lead = by_label(centred * hits) + lowest * (true - by_label(hits))
    pairs = true * (n - true)
    variance = pairs * (by_label(centred**2) + unlisted * lowest**2) / max(n * (n - 1), 1)
    auc, z = ratio(lead.sum(), pairs.sum()) + 0.5, ratio(lead.sum(), np.sqrt(variance.sum()))
    return float(auc), float(z)


def warning(scores: Scores, Y: LabelMatrix) -> str:
    """What seems wrong with the scores, or "" if they are clearly better than chance."""
    if (scores.labels == scores.labels[0]).all() and (scores.values == scores.values[0]).all():
        return "Every item has the same scores, so they cannot tell items apart. Check the file."
    auc, z = auc_and_z(scores, Y)
    if z >= _CLEAR:
        return ""
    if z <= -_CLEAR:
        return (
            f"The scores seem to be inverted: items score lower for the labels that they have "
            f"(AUC {auc:.2f}). Higher must mean likelier, so negate distances or ranks."
        )
    return (
        f"On the {len(scores):,} labelled items, the scores are not clearly better than chance "
        f"(AUC {auc:.2f}). Check that each row has the right ID and each column the right label."
    )
