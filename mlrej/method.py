"""What threshold rules and reliability measures share."""

from __future__ import annotations

import inspect
import math
from copy import deepcopy
from typing import Any

import numpy as np

from mlrej.calibration.platt import Platt
from mlrej.errors import InputError
from mlrej.scores import NEVER, Floats, LabelMatrix, Scores, label_matrix
from mlrej.utils.own_code import running

_MOST_CELLS = 200_000_000


class Method:
    """Something that is fitted on scores and true labels alone."""

    needs_probabilities = False
    """If so, and the scores come without them, the method fits Platt scaling for itself."""

    def _prepare(self, scores: Any, Y: Any) -> tuple[Scores, LabelMatrix]:
        given, truth = Scores.of(scores), label_matrix(Y)
        if truth.shape != (len(given), given.n_labels):
            raise InputError(
                f"There are scores for {len(given)} items and {given.n_labels} labels, "
                f"but the true labels are a table of {truth.shape}."
            )
        self.n_labels_ = given.n_labels
        uncalibrated = self.needs_probabilities and given.probabilities is None
        self.platt_ = Platt().fit(given, truth) if uncalibrated else None
        return self._read(given), truth

    def _read(self, scores: Any) -> Scores:
        given = Scores.of(scores)
        if given.n_labels != self.n_labels_:
            raise InputError(f"Expected scores for {self.n_labels_} labels, not {given.n_labels}.")
        return given if self.platt_ is None else self.platt_.calibrate(given)


class OnTables(Method):
    """A user's function or object that works on full tables of items by labels.

    Its first argument holds the scores if it is named `scores`, and otherwise the probabilities.
    """

    action: str
    """What an object must be able to do."""

    def __init__(self, method: Any, who: str) -> None:
        self.method, self.who = method, who
        function = getattr(method, self.action, method)
        if not callable(function):
            raise InputError(f"{who} must be a function, or a class with `{self.action}`.")
        self.needs_probabilities = _positional(function)[:1] != ["scores"]

    def _learn(self, scores: Scores, *matrices: LabelMatrix) -> None:
        self.fitted_ = self.method
        if hasattr(self.method, "fit"):
            self.fitted_ = deepcopy(self.method)
            self._call(self.fitted_.fit, scores, matrices)

    def _apply(self, scores: Scores, *matrices: LabelMatrix) -> Any:
        if not len(scores):  # The user's code need not cope with an empty batch.
            return np.zeros((0,) if matrices else (0, scores.n_labels))
        return self._call(getattr(self.fitted_, self.action, self.fitted_), scores, matrices)

    def _call(self, function: Any, scores: Scores, matrices: tuple[LabelMatrix, ...]) -> Any:
        if len(scores) * scores.n_labels > _MOST_CELLS:
            raise InputError(
                f"{self.who} would need a table of {len(scores):,} items by {scores.n_labels:,} "
                "labels. Write it as a subclass of `Rule` or `Measure`, which read shortlists."
            )
        if self.needs_probabilities:
            listed, unlisted = probabilities(scores), 0.0
        else:
            listed, unlisted = scores.values, float(scores.values.min(initial=NEVER))
        table = np.full((len(scores), scores.n_labels), unlisted)
        np.put_along_axis(table, scores.labels, listed, axis=1)
        names = _positional(function)[1:]
        with running(self.who):
            return function(table, *(each.toarray() for each in matrices[: len(names)]))


def _positional(function: Any) -> list[str]:
    """The parameters that take tables: those without a default, or else named like a table."""
    return [
        name
        for name, each in inspect.signature(function).parameters.items()
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)
        and (each.default is each.empty or name in ("y", "Y", "predicted", "chosen"))
    ]


def probabilities(scores: Scores) -> Floats:
    if scores.probabilities is None:
        raise InputError("This method was fitted on probabilities, and these scores have none.")
    return np.asarray(scores.probabilities, float)


def check_option(name: str, value: Any, least: float = -math.inf, whole: bool = False) -> None:
    """Refuse an option that is not a finite number of at least `least`."""
    kinds = (int, np.integer) if whole else (int, float, np.number)
    if not (isinstance(value, kinds) and math.isfinite(value) and value >= least):
        bound = f" of at least {least:g}" if math.isfinite(least) else ""
        kind = "whole number" if whole else "number"
        raise InputError(f"The option {name} must be a {kind}{bound}, not '{value}'.")
