"""The collections of an experiment, from files, items or matrices."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mlrej import formats, presets
from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.features.given import feature_matrix
from mlrej.formats import ReadOptions, Report
from mlrej.scores import LabelMatrix, encode_labels, label_matrix
from mlrej.settings import Settings
from mlrej.vocabulary import Label

_MOST_DENSE_CELLS = 50_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled items, or rows of features. Any test part comes last, from row `n_train` on."""

    X: Any
    """A list of items, or a matrix."""
    Y: LabelMatrix
    labels: Sequence[str]
    n_train: int
    vocabulary: Sequence[Label] = ()
    reports: Sequence[tuple[Path, Report]] = ()

    def __len__(self) -> int:
        return int(self.Y.shape[0])

    @classmethod
    def of(cls, given: Any, options: ReadOptions | None = None) -> Dataset:
        """From a path, items or `(X, Y)`; or from a training part and a test part in one tuple."""
        if isinstance(given, Dataset):
            return given
        parts = given if isinstance(given, tuple) else (given,)
        if len(parts) in (1, 2) and all(isinstance(each, str | os.PathLike) for each in parts):
            return cls._of_files([Path(each) for each in parts], options)
        if len(parts) in (1, 2) and all(_is_list_of(Item, each) for each in parts):
            return cls._of_items([[item for item in each if item.can_train] for each in parts])
        if len(parts) in (2, 4):
            return cls._of_arrays(parts[::2], parts[1::2])
        raise InputError(
            "A collection is a file, a list of items or a tuple (X, Y). With a test part, it is "
            "a tuple (train, test) or (X, Y, X_test, Y_test)."
        )

    @property
    def has_items(self) -> bool:
        return isinstance(self.X, list)

    @cached_property
    def matrix(self) -> Any:
        """The features as they were given, or None for texts and pictures."""
        if not self.has_items:
            return self.X
        rows = [item.features for item in self.X if item.features]
        if not rows:
            return None
        is_dense = all(row.indices is None for row in rows)
        X = feature_matrix(self.X, len(rows[0].values) if is_dense else None)
        return X.toarray() if is_dense else X

    @classmethod
    def _of_files(cls, paths: list[Path], options: ReadOptions | None) -> Dataset:
        parts, reports = [], list[tuple[Path, Report]]()
        for path in paths:
            if reports:
                options = formats.options_for_new(reports[0][1].options, [path])
            reports.append((path, report := Report()))
            parts.append([item for item in formats.read([path], options, report) if item.can_train])
            if not parts[-1]:
                raise InputError(f"{path.name} has no items labelled by people.")
        return replace(cls._of_items(parts), vocabulary=reports[0][1].vocabulary, reports=reports)

    @classmethod
    def _of_items(cls, parts: list[list[Item]]) -> Dataset:
        items = [item for part in parts for item in part]
        label_sets = [item.labels or () for item in items]
        labels = sorted(set().union(*label_sets))
        return cls(items, encode_labels(label_sets, labels), labels, len(parts[0]))

    @classmethod
    def _of_arrays(cls, Xs: Sequence[Any], Ys: Sequence[Any]) -> Dataset:
        from sklearn.utils import check_array  # Slow to load, and the Compare page needs none.

        sizes = [_length(each) for each in Xs]
        if sizes != [_length(each) for each in Ys]:
            raise InputError(
                "X and Y must have a row for each item. "
                "With a test part, the order is (X, Y, X_test, Y_test)."
            )
        Y, labels = _labels(Ys)
        if all(_is_list_of(str, each) for each in Xs):
            texts = [text for part in Xs for text in part]
            items = [
                Item(str(n + 1), text=text, labels=tuple(labels[j] for j in row))
                for n, (text, row) in enumerate(zip(texts, Y.tolil().rows, strict=True))
            ]
            return cls(items, Y, labels, sizes[0])
        try:
            X = _stacked([check_array(each, "csr", ensure_all_finite="allow-nan") for each in Xs])
        except (TypeError, ValueError) as error:
            raise InputError(
                f"X must be a matrix of numbers or a list of texts: {error}"
            ) from error
        return cls(X, Y, labels, sizes[0])


def named(collections: Any, options: ReadOptions | None = None) -> dict[str, Dataset]:
    """A dictionary gives its own names; the others go by their files' names, or by number."""
    if isinstance(collections, Mapping):
        found = {str(name): Dataset.of(each, options) for name, each in collections.items()}
    else:
        is_many = isinstance(collections, list) and not _is_list_of(Item, collections)
        found = {}
        for number, each in enumerate(collections if is_many else [collections], 1):
            data = Dataset.of(each, options)
            name = _name(data.reports[0][0]) if data.reports else f"Collection {number}"
            found[f"{name} ({number})" if name in found else name] = data
    if not found:
        raise InputError("An experiment needs at least one collection.")
    return found


def load_xy(
    path: Any, test: Any = None, *, options: ReadOptions | None = None, return_labels: bool = False
) -> tuple[Any, ...]:
    """Read the labelled items of a file as matrices.

    Parameters
    ----------
    path, test : str or Path
        A file or folder in any supported format, and perhaps its test part.
    options : ReadOptions, optional
    return_labels : bool
        Also return the labels' names, last.

    Returns
    -------
    X, Y, and with `test` also X_test, Y_test
        Features are as the file gives them. Texts become tf-idf rows, fitted on `path` alone, and
        pictures an encoder's vectors. `Y` holds 0 and 1, and is sparse only if it is very large.
    """
    data = Dataset.of(path if test is None else (path, test), options)
    parts = [slice(data.n_train), slice(data.n_train, None)][: len(data.reports)]
    if data.matrix is not None:
        Xs = [data.matrix[rows] for rows in parts]
    else:
        kind = next((item.kind for item in data.X if item.kind != "text"), "text")
        featuriser = presets.featuriser(Settings(), kind, None)  # type: ignore[arg-type]
        Xs = [featuriser.fit_transform(data.X[parts[0]], data.Y[parts[0]])[0]]
        Xs += [featuriser.transform(data.X[rows])[0] for rows in parts[1:]]
    Y = data.Y.astype(int)
    Y = Y.toarray() if len(data) * len(data.labels) <= _MOST_DENSE_CELLS else Y
    matrices = [each for X, rows in zip(Xs, parts, strict=True) for each in (X, Y[rows])]
    return (*matrices, list(data.labels)) if return_labels else tuple(matrices)


def _name(path: Path) -> str:
    """ "scene" for scene-train.arff.gz, and for scene/train.jsonl."""
    stem = Path(path.name.removesuffix(".gz")).stem
    return re.sub(r"(?i)(^|[-_. ])train(ing)?$", "", stem) or path.resolve().parent.name


def _is_list_of(kind: type, given: Any) -> bool:
    is_flat = isinstance(given, list) or getattr(given, "ndim", 0) == 1
    return is_flat and len(given) > 0 and all(isinstance(each, kind) for each in given)


def _length(rows: Any) -> int:
    return int(rows.shape[0]) if hasattr(rows, "shape") else len(rows)


def _stacked(parts: Sequence[Any]) -> Any:
    if any(map(sparse.issparse, parts)):
        return sparse.vstack([sparse.csr_array(each) for each in parts], "csr")
    return np.vstack(parts)


def _labels(Ys: Sequence[Any]) -> tuple[LabelMatrix, list[str]]:
    """From 0/1 matrices, or from one class for each item."""
    try:
        if all(np.ndim(each) == 1 for each in Ys):
            classes, numbers = np.unique(np.concatenate(Ys), return_inverse=True)
            Y, names = sparse.eye_array(len(classes), format="csr")[numbers], classes.tolist()
        else:
            Y = sparse.csr_array(_stacked(Ys), dtype=float)
            names = getattr(Ys[0], "columns", range(Y.shape[1]))
        is_usable = Y.shape[1] > 1 and np.isin(Y.data, (0, 1)).all()
    except (TypeError, ValueError):
        is_usable = False
    if not is_usable:
        raise InputError(
            "Y must be a matrix of 0 and 1, with a column for each of two labels or more, "
            "or give one class for each item."
        )
    return label_matrix(Y), [str(name) for name in names]
