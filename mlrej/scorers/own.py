"""A scikit-learn classifier as a scorer."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from mlrej.errors import InputError
from mlrej.scorers.kernel.dense import groups_of, in_item_order, score_rows
from mlrej.scores import NEVER, Floats, Ints, LabelMatrix, Mask, Scores, Views
from mlrej.utils.own_code import checked, running
from mlrej.utils.progress import Progress, silent

_MOST_DENSE_CELLS = 500_000_000
_SMOOTHING = 1e-4
"""Keeps the log-odds of a probability of 0 or 1 finite, and leaves the order as it is."""
_ADVICE = "It is given a matrix of numbers, with a row for each item."


def adapted(method: Any, name: str, context: dict[str, Any]) -> Any:
    if hasattr(method, "fit_out_of_fold"):
        return method
    if not hasattr(method, "fit") or not any(
        hasattr(method, each) for each in ("decision_function", "predict_proba", "predict")
    ):
        raise InputError(
            f"The scorer {name} must be a scikit-learn classifier: it needs `fit`, and "
            "`decision_function`, `predict_proba` or `predict`."
        )
    if hasattr(method, "get_params"):
        unseeded = [
            key
            for key, value in method.get_params().items()
            if key.endswith("random_state") and value is None
        ]
        method.set_params(**dict.fromkeys(unseeded, context.get("seed", 0)))
    return EstimatorScorer(method, name, context.get("keep", 128))


@dataclass
class EstimatorScorer:
    """Fits a copy of the estimator without each fold, and one on all items."""

    estimator: Any
    name: str
    keep: int = 128

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        X, truth, groups = self._matrix(views), Y.toarray(), groups_of(folds)
        parts = []
        for done, group in enumerate(groups):
            progress("Training", done / (len(groups) + 1))
            others = np.flatnonzero(folds != folds[group[0]])
            self._fit(X[others], truth[others])
            parts.append(score_rows(group, partial(self._table, X), self.keep))
        progress("Training", len(groups) / (len(groups) + 1))
        self._fit(X, truth)
        return in_item_order(parts, groups)

    def scores(self, views: Views) -> Scores:
        X = self._matrix(views)
        return score_rows(np.arange(X.shape[0]), partial(self._table, X), self.keep)

    @property
    def _who(self) -> str:
        return f"The scorer {self.name}"

    def _matrix(self, views: Views) -> Any:
        if not any(map(sparse.issparse, views)):
            return np.hstack(views)
        X = sparse.hstack([sparse.csr_array(view) for view in views], "csr")
        # Trees and LIBLINEAR refuse 64-bit indices.
        X.indices, X.indptr = sparse.safely_cast_index_arrays(X, np.int32)
        return X

    def _input(self, X: Any) -> Any:
        has_tags = hasattr(self.estimator, "__sklearn_tags__")
        wants_dense = has_tags and not get_tags(self.estimator).input_tags.sparse
        if wants_dense and sparse.issparse(X) and X.shape[0] * X.shape[1] <= _MOST_DENSE_CELLS:
            return X.toarray()
        return X

    def _fit(self, X: Any, truth: Mask) -> None:
        """Many classifiers refuse a label that all items have, or none, so those are set aside."""
        self.constant_ = np.where(truth.all(axis=0), -NEVER, NEVER)
        self.learned_ = np.flatnonzero(truth.any(axis=0) & ~truth.all(axis=0))
        X, targets = self._input(X), truth[:, self.learned_].astype(int)
        with running(self._who, _ADVICE):
            try:
                whole = [self._fitted_copy(X, targets)] if len(self.learned_) > 1 else []
            except (ValueError, NotImplementedError):  # It takes one label at a time.
                whole = []
            self.fitted_ = whole or [self._fitted_copy(X, column) for column in targets.T]

    def _fitted_copy(self, X: Any, y: Any) -> Any:
        estimator = (clone if hasattr(self.estimator, "get_params") else deepcopy)(self.estimator)
        estimator.fit(X, y)
        return estimator

    def _table(self, X: Any, rows: Ints) -> Floats:
        table = np.tile(self.constant_.astype(np.float32), (len(rows), 1))
        if self.fitted_:
            given, width = self._input(X[rows]), len(self.learned_) // len(self.fitted_)
            table[:, self.learned_] = np.hstack(
                [self._output(each, given, width) for each in self.fitted_]
            )
        return table

    def _output(self, fitted: Any, X: Any, width: int) -> Any:
        """(n_items, width): margins, or else log-odds, or else predictions less one half."""
        kinds = ("decision_function", "predict_proba", "predict")
        kind = next(each for each in kinds if hasattr(fitted, each))
        with running(self._who, _ADVICE):
            result = getattr(fitted, kind)(X)
            if kind == "predict_proba" and isinstance(result, list) and len(result) == width:
                result = np.column_stack([np.asarray(each)[:, -1] for each in result])
            elif width == 1 and np.shape(result)[1:] in ((), (2,)):
                result = np.reshape(result, (np.shape(result)[0], -1))[:, -1:]
        wanted = f"a number for each item and label from `{kind}`"
        values = checked(result, (X.shape[0], width), self._who, wanted)
        if kind == "predict_proba":
            p = values.clip(0, 1)
            return np.log((p + _SMOOTHING) / (1 - p + _SMOOTHING))
        return values - 0.5 if kind == "predict" else values
