"""The scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin
from sklearn.utils import check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets, is_multilabel
from sklearn.utils.validation import check_is_fitted, validate_data

from mlrej import presets
from mlrej.errors import InputError
from mlrej.features.given import GivenFeatures
from mlrej.pipeline import MIN_ITEMS, Pipeline
from mlrej.reject import MEASURES
from mlrej.reject.cut import rejected
from mlrej.scorers import SCORERS
from mlrej.scores import Decisions, Floats, Mask, Views, label_matrix
from mlrej.settings import DEFAULT_R_MAX, Objective, OwnMethod, Preset, Settings
from mlrej.thresholds import RULES

_MATRIX: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": np.float32,
    "ensure_all_finite": "allow-nan",
}


class RejectClassifier(MultiOutputMixin, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A multi-label classifier that says which items a person should label instead.

    Parameters
    ----------
    r_max : float
        The largest share of a batch that `reject` may send to a person.
    preset : {"fast", "best", "paper"}
    objective : {"micro", "macro"}
        The average of F-beta that thresholds and reliability aim at.
    beta : float
    scorer, thresholds, reliability : str or object
        Names from `SCORERS`, `RULES` and `MEASURES`; empty leaves the choice to the preset. Or a
        scikit-learn classifier, and functions or classes of your own: see docs/experiments.md.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : array
        The column numbers of a label matrix, or the distinct values of a one-dimensional `y`.
    held_out_ : HeldOut
        The training rows' out-of-fold scores, for drawing curves.

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> X, Y = make_multilabel_classification(300, random_state=0)
    >>> classifier = RejectClassifier(r_max=0.2).fit(X[:200], Y[:200])
    >>> classifier.predict(X[200:]).shape
    (100, 5)
    >>> int(classifier.reject(X[200:]).sum())
    20
    """

    def __init__(
        self,
        *,
        r_max: float = DEFAULT_R_MAX,
        preset: Preset = "fast",
        objective: Objective = "micro",
        beta: float = 1.0,
        scorer: Any = "",
        thresholds: Any = "",
        reliability: Any = "",
        random_state: Any = 0,
    ) -> None:
        self.r_max = r_max
        self.preset = preset
        self.objective = objective
        self.beta = beta
        self.scorer = scorer
        self.thresholds = thresholds
        self.reliability = reliability
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on labelled rows.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_items, n_features)
        y : array or sparse matrix
            A 0/1 matrix of items by labels, or one class for each item.

        Returns
        -------
        RejectClassifier
        """
        if not 0 <= self.r_max <= 1:
            raise InputError("r_max must be between 0 and 1.")
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        settings = Settings(
            self.preset,
            self.objective,
            self.beta,
            SCORERS.find(self.scorer),
            RULES.find(self.thresholds),
            MEASURES.find(self.reliability),
            seed=int(seed),
        )
        presets.check(settings)
        X, y = validate_data(self, X, y, multi_output=True, ensure_min_samples=MIN_ITEMS, **_MATRIX)
        Y = self._encode(y)
        is_own = isinstance(settings.scorer, OwnMethod)
        features = _SameColumns() if is_own else GivenFeatures(rescale=self.preset != "paper")
        self.features_ = features.fit_matrix(X)
        self.pipeline_ = Pipeline(settings).fit(self.features_.views(X), Y)
        self.held_out_ = self.pipeline_.held_out_
        return self

    def decide(self, X: Any) -> Decisions:
        """Score and label new rows in one pass.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_items, n_features)

        Returns
        -------
        Decisions
            Shortlists, chosen labels and reliability.
        """
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_MATRIX)
        scores = self.pipeline_.scores(lambda rows: self.features_.views(X[rows]), X.shape[0])
        return self.pipeline_.decider_.decide(scores)

    def predict(self, X: Any) -> Any:
        """Label every row, rejected or not.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_items, n_features)

        Returns
        -------
        array or sparse matrix
            In the form of the `y` that `fit` was given.
        """
        check_is_fitted(self)
        if not self.multilabel_:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        predicted = self.decide(X).predicted.astype(self.label_type_)
        return predicted if self.sparse_output_ else predicted.toarray()

    def predict_proba(self, X: Any) -> Floats:
        """Give each label's probability.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_items, n_features)

        Returns
        -------
        array of shape (n_items, n_labels)
            0 for the labels that are off an item's shortlist.
        """
        scores = self.decide(X).scores
        assert scores.probabilities is not None
        table = np.zeros((len(scores), scores.n_labels))
        np.put_along_axis(table, scores.labels, scores.probabilities.clip(1e-7, 1 - 1e-7), axis=1)
        return table if self.multilabel_ else table / table.sum(axis=1, keepdims=True)

    def predict_reliability(self, X: Any) -> Floats:
        """Say how far each row's labels can be trusted.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_items, n_features)

        Returns
        -------
        array of shape (n_items,)
            The share of held-out items that were less reliable than each row.
        """
        return self.decide(X).reliability

    def reject(self, X: Any) -> Mask:
        """Choose the rows that a person should label.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_items, n_features)

        Returns
        -------
        boolean array of shape (n_items,)
            True for the floor(r_max * n_items) least reliable rows.
        """
        return rejected(self.predict_reliability(X), self.r_max)

    def _encode(self, y: Any) -> sparse.csr_array:
        check_classification_targets(y)
        self.multilabel_ = bool(is_multilabel(y))
        self.sparse_output_ = sparse.issparse(y)
        if self.multilabel_:
            self.classes_, self.label_type_ = np.arange(y.shape[1]), y.dtype
            return label_matrix(y > 0)
        self.classes_, numbers = np.unique(column_or_1d(y, warn=True), return_inverse=True)
        ones = np.ones(len(numbers), bool)
        return sparse.csr_array((ones, numbers, np.arange(len(numbers) + 1)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.classifier_tags.multi_label = True
        return tags


class _SameColumns:
    """A user's scorer gets her columns, in her order and scale. Only missing values are filled."""

    def fit_matrix(self, X: Any) -> Self:
        self.means_ = 0 if sparse.issparse(X) else np.ma.masked_invalid(X).mean(axis=0).filled(0)
        return self

    def views(self, X: Any) -> Views:
        if not sparse.issparse(X):
            return [np.where(np.isnan(X), self.means_, X).astype(np.float32)]
        view = sparse.csr_array(X, copy=True)
        np.nan_to_num(view.data, copy=False)
        return [view]
