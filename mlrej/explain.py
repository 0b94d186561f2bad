"""Show why: the words behind a suggestion, and the most similar training items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from mlrej.collection import Item
from mlrej.features import Featuriser
from mlrej.scorers import Scorer
from mlrej.scorers.corrections import unit_rows
from mlrej.scorers.linear.solver import squared
from mlrej.scorers.shortlists import best_columns
from mlrej.scores import Floats, LabelMatrix

WORDS = 8
SIMILAR = 5
_WEAKEST_WORD = 0.1
_VALUES_AT_ONCE = 1_000_000


class Explanation(NamedTuple):
    words: dict[int, list[tuple[str, float]]]
    """For each label number: words in lower case, strongest first, with their part in the score."""
    similar: list[tuple[int, float]]
    """Positions in the training list, nearest first, with a cosine similarity above 0."""


@dataclass
class Explainer:
    """Holds the training items' first view, laid out for finding neighbours."""

    def fit(self, X: Any, Y: LabelMatrix) -> Self:
        # A word that far more items have than have the label explains nothing to a reader.
        self.commonest_word_ = (1.5 * Y.mean(axis=0)).clip(0.15, 0.6)
        if sparse.issparse(X):
            self.by_feature_ = _unit_rows_by_feature(X)
        else:
            self.centre_ = X.mean(axis=0)
            self.spread_ = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
            self.by_feature_ = self._rows(X).T
        return self

    def explain(
        self,
        items: Sequence[Item],
        X: Any,
        label_numbers: Sequence[Sequence[int]],
        featuriser: Featuriser,
        scorer: Scorer,
    ) -> list[Explanation]:
        similarities = self._rows(X) @ self.by_feature_
        if sparse.issparse(similarities):
            similarities = similarities.toarray()
        nearest = best_columns(similarities, SIMILAR)
        return [
            Explanation(words, [(int(at), min(1.0, float(row[at]))) for at in best if row[at] > 0])
            for words, row, best in zip(
                _words(items, label_numbers, featuriser, scorer, self.commonest_word_),
                similarities,
                nearest,
                strict=True,
            )
        ]

    def _rows(self, X: Any) -> Any:
        if sparse.issparse(X):
            return unit_rows(X)
        return unit_rows((X - self.centre_) / self.spread_) * X.any(axis=1, keepdims=True)


def _unit_rows_by_feature(X: Any) -> sparse.csr_array:
    """`unit_rows(X).T`, with only one copy of X."""
    X = sparse.csr_array(X, dtype=np.float32)
    scales = 1 / np.sqrt(np.maximum(squared(X).sum(axis=1), 1e-20))
    by_feature = X.T.tocsr()
    for start in range(0, X.nnz, _VALUES_AT_ONCE):
        some = slice(start, start + _VALUES_AT_ONCE)
        by_feature.data[some] *= scales[by_feature.indices[some]]
    return by_feature


def _words(
    items: Sequence[Item],
    label_numbers: Sequence[Sequence[int]],
    featuriser: Any,
    scorer: Any,
    commonest: Floats,
) -> list[dict[int, list[tuple[str, float]]]]:
    """Share each term's part in a linear score among the words that it is made of."""
    if not (hasattr(featuriser, "word_shares") and hasattr(scorer, "term_weights")):
        return [{number: [] for number in numbers} for numbers in label_numbers]
    wanted = sorted({int(number) for numbers in label_numbers for number in numbers})
    spellings, starts, shares, commonness = featuriser.word_shares(items)
    terms = np.unique(shares.indices)
    columns = scorer.explained_by(wanted) if hasattr(scorer, "explained_by") else wanted
    parts = (shares[:, terms] @ scorer.term_weights()[terms][:, columns]).toarray()
    parts[commonness[:, None] > commonest[wanted]] = 0
    parts[[at for at, word in enumerate(spellings) if len(word) == 1 and word.isascii()]] = 0
    return [
        {
            int(number): _strongest(spellings[start:end], parts[start:end, wanted.index(number)])
            for number in numbers
        }
        for numbers, start, end in zip(label_numbers, starts[:-1], starts[1:], strict=True)
    ]


def _strongest(words: Sequence[str], parts: Floats) -> list[tuple[str, float]]:
    floor = _WEAKEST_WORD * parts.max(initial=0)
    best = np.argsort(-parts, kind="stable")[:WORDS]
    return [(words[at], float(parts[at])) for at in best if parts[at] > floor]
