"""Values to sort the collection by: a label's probability, and likeness to an item or a phrase.

Each function gives an array with a place for each of the first `size` rows.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from mlrej.errors import InputError
from mlrej.project.store.search_index import Vectors, words_of
from mlrej.project.store.store import Store
from mlrej.scores import Floats, Ints, Mask, Scores
from mlrej.utils.progress import Progress, silent

_PHOTOS_AT_ONCE = 50
_WORDS_READ, _WORDS_COMPARED = 200, 40
_COMMON_WORD = 0.2
"""A word in more than this share of the items says little, and is slow to look up."""


def probability(store: Store, label: str, size: int) -> Floats:
    """-1 where no model has scored the item. A labelled item's is from a fit without it."""
    if not (numbers := store.labels.numbers_of(label)):
        raise InputError(f"There is no label called '{label}'.")
    values = np.full(size, -1.0)
    for rows, label_numbers, scores in _scored(store):
        values[rows] = _probability(scores, np.isin(label_numbers, numbers))
    return values


def probabilities_of(store: Store, label: str, rows: list[int]) -> dict[int, float]:
    """As `probability`, for those of a few rows that a model has scored."""
    numbers = store.labels.numbers_of(label)
    found: dict[int, float] = {}
    for scored_rows, label_numbers, scores in _scored(store):
        at = np.flatnonzero(np.isin(scored_rows, rows))
        values = _probability(scores[at], np.isin(label_numbers, numbers))
        found |= dict(zip(scored_rows[at].tolist(), values.tolist(), strict=True))
    return found


def _probability(scores: Scores, wanted: Mask) -> Floats:
    assert scores.probabilities is not None
    return np.asarray(np.max(scores.probabilities, axis=1, where=wanted[scores.labels], initial=0))


def to_item(store: Store, row: int, size: int) -> Floats:
    """Likeness of content, plus likeness of the labels that a model expects. The item comes first.

    Texts are compared by their rarer words, photos by colour and texture, numbers as they are.
    """
    [item] = store.items.get([row])
    values = np.zeros(size)
    if item.kind == "text":
        text = " ".join([item.title, item.text, *item.columns.values()])
        content = _shared_words(store, text, size)
    else:
        last = store.search_index.last_vector("looks") if item.kind == "image" else size - 1
        vectors = _vectors(store, last) if row <= last else np.zeros((row, 1))
        content = np.append(0, _cosines(vectors, vectors[[row - 1]]))[:size]
    values[: len(content)] = content
    scored = [(rows, _probabilities(*rest)) for rows, *rest in _scored(store)]
    for rows, matrix in scored:
        if row in rows:
            for others, theirs in scored:
                values[others] += _cosines(theirs, matrix[np.flatnonzero(rows == row)]) / 2
            break
    values[row] = np.inf
    return values


def to_phrase(store: Store, phrase: str, size: int) -> Floats:
    """How well an English phrase describes each photo. -1 for those that are not described yet."""
    from mlrej.features.named import phrase_vectors

    values, last = np.full(size, -1.0), store.search_index.last_vector("meanings")
    if last:
        fits = _meanings(store, last)[: size - 1] @ phrase_vectors([phrase])[0]
        values[1 : len(fits) + 1] = fits
    return values


def describe_next_photos(store: Store, kind: Vectors, progress: Progress = silent) -> None:
    from mlrej.features.encoders.encoder import PictureEncoder
    from mlrej.features.pictures import ColourTexture

    first = store.search_index.last_vector(kind) + 1
    if rows := list(range(first, min(first + _PHOTOS_AT_ONCE, store.items.last_row + 1))):
        # Removed items keep their rows, and may be of another kind.
        items = store.items.get(rows)
        featuriser = ColourTexture() if kind == "looks" else PictureEncoder()
        described = np.hstack(
            featuriser.fit_transform([x for x in items if x.photo], None, progress)
        )
        vectors = np.zeros((len(rows), described.shape[1]))
        vectors[[item.photo is not None for item in items]] = described
        store.search_index.keep_vectors(kind, rows, vectors)


@lru_cache(maxsize=1)
def _meanings(store: Store, last_row: int) -> Floats:
    return store.search_index.vectors("meanings")


def _scored(store: Store) -> Iterator[tuple[Ints, list[int], Scores]]:
    """Rows, the label numbers of the scores' columns, and scores."""
    models, in_use = store.models, store.models.in_use
    if in_use is None:
        return
    trained = models.held_out(in_use)
    yield trained.rows, trained.label_numbers, trained.held_out.scores
    for batch in store.batches.all():
        model = models.info(batch.cut.model) if batch.cut else in_use
        if found := models.decisions(model, batch.id):
            unseen = found.only(found.rows[~np.isin(found.rows, trained.rows, kind="table")])
            yield unseen.rows, unseen.label_numbers, unseen.scores


def _probabilities(label_numbers: Any, scores: Any) -> sparse.csr_array:
    """Items by the project's label numbers, so that the scores of two models can be compared."""
    n, k = scores.labels.shape
    columns = np.array(label_numbers)[scores.labels].ravel()
    parts = scores.probabilities.ravel(), columns, np.arange(n + 1) * k
    return sparse.csr_array(parts, (n, max(label_numbers, default=0) + 1))


def _cosines(X: Any, one: Any) -> Floats:
    own = one.toarray()[0] if sparse.issparse(one) else one[0]
    length, own = np.linalg.norm(own), np.pad(own, (0, X.shape[1]))[: X.shape[1]]
    lengths = np.sqrt((X * X).sum(axis=1)) * length
    return np.asarray((X @ own) / np.maximum(lengths, 1e-12))


def _shared_words(store: Store, text: str, size: int) -> Floats:
    """The share of the text's rarer words that each item has, weighted by their rarity."""
    index = store.search_index
    items_with = index.frequencies(list(dict.fromkeys(words_of(text)))[:_WORDS_READ])
    shared = [word for word, n in items_with.items() if 1 < n <= max(_COMMON_WORD * size, 10)]
    values, total = np.zeros(size), 1e-12
    for word in sorted(shared, key=items_with.__getitem__)[:_WORDS_COMPARED]:
        rows, weight = index.rows_with(word, whole=True), np.log(size / items_with[word])
        values[rows[rows < size]] += weight
        total += weight
    return values / total


@lru_cache(maxsize=1)
def _vectors(store: Store, last_row: int) -> Any:
    """Those of the photos or feature rows up to `last_row`. Dense ones are standardised."""
    from mlrej.features.given import feature_matrix

    if store.items.kind == "image":
        X = store.search_index.vectors("looks")
    else:
        items = [item for _, item in store.items.stream(with_removed=True)][:last_row]
        # Removed items keep their rows, and may be of another kind.
        items = [item if item.features else items[-1] for item in items]
        if any(item.features and item.features.indices is not None for item in items):
            return feature_matrix(items)
        X = feature_matrix(items).toarray()
    X = np.nan_to_num(X)
    return (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-6)
