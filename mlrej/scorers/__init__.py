"""Matrices to scores, and scores to probabilities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from mlrej.registry import Entry, Registry

if TYPE_CHECKING:
    from mlrej.features import Views
    from mlrej.progress import Progress
    from mlrej.scores import Ints, LabelMatrix, Scores


class Scorer(Protocol):
    """A scorer's constructor is given those of these that it names.

    seed : int
    keep : int
        The length of the shortlists.
    vocabulary : list of Label
        One for each column of Y; empty for bare matrices.
    names : Views or None
        The labels' names as rows of the same views as the items, if the items are texts.
    """

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = ...
    ) -> Scores:
        """Fit on all items, and return each one's scores from a fit without its fold."""

    def scores(self, views: Views) -> Scores: ...


class Calibrator(Protocol):
    def fit_out_of_fold(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> Scores:
        """Fit on all items, and return each one's probabilities from a fit without its fold."""

    def calibrate(self, scores: Scores) -> Scores: ...


SCORERS: Registry[Scorer] = Registry(
    "scorer",
    {
        "ensemble": Entry(
            "mlrej.scorers.ensemble:Ensemble", "Contrast SVMs with neighbours and label names"
        ),
        "shortlisted": Entry(
            "mlrej.scorers.shortlisted:ShortlistedEnsemble", "The same for large vocabularies"
        ),
        "contrast-svm": Entry(
            "mlrej.scorers.linear:ContrastSVM", "Linear SVMs that lean on each label's own words"
        ),
        "linear-svm": Entry("mlrej.scorers.linear:LinearSVM", "Plain linear SVMs"),
        "paper-svm": Entry(
            "mlrej.scorers.linear:PaperSVM", "Pillai's linear SVMs, on the 15,000 best features"
        ),
        "kernel-ridge": Entry(
            "mlrej.scorers.kernel_ridge:KernelRidge", "Kernel ridge regression, for dense features"
        ),
        "rbf-svm": Entry(
            "mlrej.scorers.rbf_svm:RbfSvm", "Pillai's RBF SVMs, with a cross-validated width"
        ),
    },
)
