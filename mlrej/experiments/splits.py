"""How each run divides a collection."""

import zlib
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlrej.errors import InputError
from mlrej.experiments.datasets import Dataset
from mlrej.method import check_option
from mlrej.pipeline import MIN_ITEMS
from mlrej.scores import Ints
from mlrej.utils.own_code import running

_TEST_SHARE = 0.3


class Split(NamedTuple):
    train: Ints
    test: Ints
    seed: int
    """For the methods of this run."""


@dataclass(frozen=True)
class Design:
    """The parameters of `run_experiment` that have the same names."""

    runs: int = 1
    folds: int | None = None
    test_share: float | None = None
    train_share: float = 1.0
    splitter: Any = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_option("runs", self.runs, 1, whole=True)
        check_option("seed", self.seed, 0, whole=True)
        if self.folds is not None:
            check_option("folds", self.folds, 2, whole=True)
        if not 0 < self.train_share <= 1 or not (
            self.test_share is None or 0 < self.test_share < 1
        ):
            raise InputError("The shares for training and testing must be between 0 and 1.")
        if sum(each is not None for each in (self.folds, self.test_share, self.splitter)) > 1:
            raise InputError("Give only one of folds, a test share and a splitter.")

    def splits(self, name: str, data: Dataset) -> list[Split]:
        """A run is the same however many follow it, so an experiment can be extended."""
        found: list[Split] = []
        for repeat in range(self.runs):
            # A stream apart from any that the methods draw from the same seed.
            lots = np.random.default_rng([self.seed, repeat, zlib.crc32(b"splits")])
            for train, test in self._pairs(data, lots):
                train, test = (np.arange(len(data))[np.asarray(each)] for each in (train, test))
                train = lots.permutation(train)[: round(self.train_share * len(train))]
                if len(train) < MIN_ITEMS or not len(test) or np.isin(test, train).any():
                    raise InputError(
                        f"A run needs {MIN_ITEMS} items to train on and some others to test on, "
                        f"but {name} would give {len(train):,} and "
                        f"{np.isin(test, train, invert=True).sum():,}, and share "
                        f"{np.isin(test, train).sum():,}."
                    )
                found.append(Split(np.sort(train), np.unique(test), self.seed + len(found)))
        return found

    def _pairs(self, data: Dataset, lots: np.random.Generator) -> Any:
        if self.splitter is not None:
            with running("The splitter"):
                return list(_own_pairs(self.splitter, data, lots))
        order = lots.permutation(len(data))
        if self.folds:
            folds = np.arange(len(data)) % self.folds
            return [(order[folds != fold], order[folds == fold]) for fold in range(self.folds)]
        if self.test_share is None and data.n_train < len(data):
            return [np.split(np.arange(len(data)), [data.n_train])]
        return [np.split(order, [len(data) - round((self.test_share or _TEST_SHARE) * len(data))])]


def _own_pairs(splitter: Any, data: Dataset, lots: np.random.Generator) -> Any:
    if not hasattr(splitter, "split"):
        return splitter(data.n_train, len(data))
    if getattr(splitter, "random_state", 0) is None:
        splitter = copy(splitter)
        splitter.random_state = int(lots.integers(2**32))
    # scikit-learn stratifies by classes, and refuses them as a matrix.
    has_classes = (data.Y.sum(axis=1) == 1).all() and type(splitter).__module__.startswith(
        "sklearn"
    )
    return splitter.split(
        np.zeros((len(data), 1)), data.Y.indices if has_classes else data.Y.toarray()
    )
