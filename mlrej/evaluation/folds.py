"""Cross-validation folds that keep near-duplicates together and spread each label."""

from typing import Any

import numpy as np
from scipy import sparse

from mlrej.scores import Floats, Ints, LabelMatrix, label_matrix
from mlrej.utils.compiled import njit

# Squared distances, as a share of that between two random items. For tf-idf rows the share is
# about 1 - cosine. Distinct items lie much closer together in dense features than in words.
NEAR_SPARSE = 0.15
NEAR_DENSE = 0.02
_RUNS = 50
_LEAST_RUN = 20
_RARE = 20
_CLUSTERING = (0.03, 0.25)
"""Below this, keeping runs together gains nothing. Above it, the file is sorted by its labels."""
_HASHES = 12
_PAIRS_AT_ONCE = 20_000


def assign_folds(X: Any, Y: Any, n_folds: int = 5, seed: int = 0) -> Ints:
    """Give each row a fold number from 0, using fewer folds only if there are too few groups.

    A copy of an item in another fold would make the item look easier than a new one is. So would
    the other volumes of its series: where rare labels come in runs of rows, runs stay together.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_items, n_features)
        Decides which rows are near-duplicates.
    Y : array or sparse matrix of shape (n_items, n_labels)
    n_folds, seed : int

    Returns
    -------
    array of shape (n_items,)
    """
    n = X.shape[0]
    if n < 2:
        return np.zeros(n, np.int32)
    rng = np.random.default_rng(seed)
    groups = duplicate_groups(X, largest=max(n // (2 * n_folds), 2))
    if not groups.any():  # Something has to be held out, even if all items are the same.
        groups = np.arange(n)
    runs, Y = np.arange(n) * _RUNS // n, label_matrix(Y)
    if n >= _RUNS * _LEAST_RUN and _CLUSTERING[0] < _clustering(Y, runs) < _CLUSTERING[1]:
        last_run = np.zeros(groups.max() + 1, np.int32)
        np.maximum.at(last_run, groups, runs)
        return last_run[groups] % np.int32(n_folds)
    sizes = np.bincount(groups)
    large = np.where(sizes > max(n // 200, 2), sizes, 0)
    # Taking turns, in order of the rarest labels, gives each fold its share of each label.
    rarest, next_rarest = _rarest_labels(groups, Y)
    order = np.lexsort((rng.random(len(sizes)), sizes, next_rarest, rarest, -large))
    folds = np.empty(len(sizes), np.int32)
    folds[order] = np.arange(len(sizes)) % n_folds
    return folds[groups]


def duplicate_groups(X: Any, largest: int) -> Ints:
    """Number the groups of near-duplicate rows. Only exact copies form one above `largest`."""
    from scipy.sparse.csgraph import connected_components

    n, width = X.shape
    rng = np.random.default_rng(0)
    if sparse.issparse(X) and X.nnz > n * width / 2:
        X = X.toarray()
    if sparse.issparse(X):
        X = sparse.csr_array(X, dtype=np.float32)
        hashes, near = _min_hashes(X, rng), NEAR_SPARSE
    else:
        X = np.asarray(X, np.float32)
        hashes, near = _sign_hashes(X, rng), NEAR_DENSE
    first, second = _candidates(X, hashes, rng)
    distances = _distances(X, first, second)
    typical = _distances(X, *rng.integers(n, size=(2, 500))).mean()
    # Items written from one template chain into a huge group, which a stricter limit breaks up.
    for limit in (near, near / 3, near / 10, 1e-9):
        close = distances <= limit * typical
        links = sparse.coo_array((close[close], (first[close], second[close])), (n, n))
        groups: Ints = connected_components(links, directed=False)[1]
        if np.bincount(groups).max() <= largest:
            break
    return groups


def _clustering(Y: LabelMatrix, runs: Ints) -> float:
    """The share of a rare label's other examples that are in the same run, beyond chance.

    It is averaged over all uses of all labels, so it is small where few labels are rare.
    """
    examples = np.bincount(Y.indices, minlength=Y.shape[1])
    cells = runs.repeat(np.diff(Y.indptr)) * Y.shape[1] + Y.indices
    _, cell, in_run = np.unique(cells, return_inverse=True, return_counts=True)
    others, nearby = examples[Y.indices] - 1, in_run[cell] - 1
    rare = (others > 0) & (others < _RARE)
    return float((nearby[rare] / others[rare] - 1 / _RUNS).sum() / max(Y.nnz, 1))


def _min_hashes(X: sparse.csr_array, rng: np.random.Generator) -> Ints:
    """Each hash draws one of a row's features by weight, and similar rows draw the same one."""
    hashes = np.tile(-np.arange(1, X.shape[0] + 1, dtype=np.int32), (_HASHES, 1))
    for row in hashes if X.nnz else ():
        draws = rng.standard_exponential(X.shape[1], np.float32)
        _draw_features(X.indptr, X.indices, X.data, draws, row)
    return hashes


@njit(cache=True, nogil=True)
def _draw_features(starts: Ints, features: Ints, values: Floats, draws: Floats, out: Ints) -> None:
    for row in range(len(out)):
        lowest = np.float32(np.inf)
        for at in range(starts[row], starts[row + 1]):
            inverse_weight = np.float32(1) / max(values[at] * values[at], np.float32(1e-20))
            draw = np.float32(draws[features[at]] * inverse_weight)
            if draw < lowest:
                lowest = draw
                out[row] = features[at]


def _sign_hashes(X: Floats, rng: np.random.Generator) -> Ints:
    """Each hash says on which side of five random planes a row lies."""
    projected = X @ rng.standard_normal((X.shape[1], _HASHES * 5), np.float32)
    sides = (projected > projected.mean(axis=0)).reshape(len(X), _HASHES, 5)
    return np.asarray((sides @ 2 ** np.arange(5)).T)


def _candidates(X: Any, hashes: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Pairs of rows that share many hashes and are neighbours in one of several sort orders."""
    n = X.shape[0]
    along_a_line = np.argsort(X @ rng.standard_normal(X.shape[1], np.float32), kind="stable")
    by_row = np.ascontiguousarray(hashes.T)
    pairs = []
    for start in range(_HASHES):
        keys = by_row[along_a_line[:, None], (start + np.arange(3)) % _HASHES].astype(np.int64)
        order = along_a_line[np.argsort(keys @ [1 << 42, 1 << 21, 1], kind="stable")]
        ranked = by_row[order]
        alike = (ranked[1:] == ranked[:-1]).sum(axis=1) >= _HASHES // 3
        ends = order[1:][alike], order[:-1][alike]
        pairs.append(np.minimum(*ends) * n + np.maximum(*ends))
    return np.divmod(np.unique(np.concatenate(pairs)), n)


def _distances(X: Any, first: Ints, second: Ints) -> Floats:
    squared = np.empty(len(first))
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        squared[part] = ((X[first[part]] - X[second[part]]) ** 2).sum(axis=1)
    return squared


def _rarest_labels(groups: Ints, Y: LabelMatrix) -> tuple[Ints, Ints]:
    """Each group's two rarest labels, as ranks by frequency."""
    none = Y.shape[1]
    rank = np.argsort(np.argsort(np.bincount(Y.indices, minlength=none), kind="stable"))
    owners, ranks = np.repeat(groups, np.diff(Y.indptr)), rank[Y.indices]
    rarest, next_rarest = np.full((2, groups.max() + 1), none)
    np.minimum.at(rarest, owners, ranks)
    np.minimum.at(next_rarest, owners, np.where(ranks == rarest[owners], none, ranks))
    return rarest, next_rarest
