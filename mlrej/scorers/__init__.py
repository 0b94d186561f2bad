"""Matrices to scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from mlrej.utils.registry import Entry, Registry

if TYPE_CHECKING:
    from mlrej.scores import Ints, LabelMatrix, Scores, Views
    from mlrej.utils.progress import Progress


class Scorer(Protocol):
    """Learns to score labels. Its constructor is given those of these parameters that it names.

    Parameters
    ----------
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
        """Fit on all items, and return each one's scores from a fit without its fold.

        Parameters
        ----------
        views : list of matrices
            Dense or CSR, each with a row for each item.
        Y : sparse boolean matrix of shape (n_items, n_labels)
        folds : array of shape (n_items,)
        progress : callable, optional

        Returns
        -------
        Scores
        """

    def scores(self, views: Views) -> Scores:
        """Return the shortlists of new items, whose views are like those it was fitted on."""


def _entry(target: str, summary: str) -> Entry:
    return Entry(f"mlrej.scorers.{target}", summary)


SCORERS: Registry[Scorer] = Registry(
    "scorer",
    "mlrej.scorers",
    "mlrej.scorers.own:adapted",
    {
        "ensemble": _entry(
            "ensemble.ensemble:Ensemble", "Contrast SVMs with neighbours and label names"
        ),
        "shortlisted": _entry(
            "ensemble.shortlisted:ShortlistedEnsemble", "The same for large vocabularies"
        ),
        "contrast-svm": _entry(
            "linear.svm:ContrastSVM", "Linear SVMs that lean on each label's own words"
        ),
        "linear-svm": _entry("linear.svm:LinearSVM", "Plain linear SVMs"),
        "paper-svm": _entry(
            "linear.svm:PaperSVM", "Pillai's linear SVMs, on the 15,000 best features"
        ),
        "kernel-ridge": _entry(
            "kernel.kernel_ridge:KernelRidge", "Kernel ridge regression, for dense features"
        ),
        "rbf-svm": _entry(
            "kernel.rbf_svm:RbfSvm", "Pillai's RBF SVMs, with a cross-validated width"
        ),
    },
)
