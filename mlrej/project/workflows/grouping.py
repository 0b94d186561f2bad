"""The groups that a collection falls into, for a person who has no list of labels yet."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlrej.collection import Item
from mlrej.errors import EncoderError, InputError
from mlrej.features.encoders.encoder import PictureEncoder, TextEncoder
from mlrej.features.pictures import ColourTexture
from mlrej.features.text.words import TextFeatures
from mlrej.project.store.search_index import words_of
from mlrej.project.store.store import Store
from mlrej.scorers.corrections import unit_rows
from mlrej.scores import Floats
from mlrej.utils.progress import Progress, silent

_SAMPLE = {"text": 1500, "image": 600}
_LEAST_ITEMS = 10
_MOST_GROUPS = 20
_TYPICAL, _WORDS = 4, 6
_WORDS_READ = 300


class Group(NamedTuple):
    share: float
    """Of the collection, judged from a sample."""
    rows: list[int]
    """Its most typical items."""
    words: list[str]
    """Those that set its texts apart."""


def groups(store: Store, progress: Progress = silent) -> list[Group]:
    """By k-means on the encoder's vectors of the unlabelled items. The largest comes first."""
    from sklearn.cluster import KMeans

    kind = store.items.kind
    if kind not in _SAMPLE:
        raise InputError("Only texts and photos can be shown in groups.")
    rows = [
        row for each in store.batches.all() if not each.test for row in store.batches.rows(each.id)
    ]
    rows = np.random.default_rng(0).permutation(rows)[: _SAMPLE[kind]].tolist()
    items = store.items.get(rows)
    X = _vectors(items, progress) if len(items) >= _LEAST_ITEMS else np.zeros((0, 1))
    readable = np.flatnonzero(X.any(axis=1))
    n_distinct = len(np.unique(X[readable], axis=0))
    if n_distinct < _LEAST_ITEMS:
        raise InputError(
            f"Finding groups takes at least {_LEAST_ITEMS} different unlabelled items."
        )
    X = unit_rows(X[readable] - X[readable].mean(axis=0))
    progress("Finding the groups", 0.95)
    k = min(round((n_distinct / 4) ** 0.5), _MOST_GROUPS)
    fitted = KMeans(k, n_init=4, random_state=0).fit(X)
    words = [_words(items[at]) for at in readable]
    found = []
    for number, centre in enumerate(fitted.cluster_centers_):
        own = np.flatnonzero(fitted.labels_ == number)
        typical = readable[own[np.argsort(-X[own] @ centre)[:_TYPICAL]]]
        telling = _telling([words[at] for at in own], words)
        found.append(Group(len(own) / len(X), [rows[at] for at in typical], telling))
    return sorted(found, reverse=True)


def _vectors(items: Sequence[Item], progress: Progress) -> Floats:
    is_text = items[0].kind == "text"
    try:
        return (TextEncoder() if is_text else PictureEncoder()).fit_transform(
            items, None, progress
        )[0]
    except EncoderError:
        if not is_text:
            return np.hstack(ColourTexture().transform(items, progress))
    from sklearn.utils.extmath import randomized_svd

    words = TextFeatures().fit_transform(items, None, progress)[0]
    return np.asarray(words @ randomized_svd(words, min(50, *words.shape), random_state=0)[2].T)


def _words(item: Item) -> set[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    found = words_of(f"{item.title} {item.text}")[:_WORDS_READ] if item.kind == "text" else []
    return {word for word in found if len(word) > 2 and word.isalpha()} - set(ENGLISH_STOP_WORDS)


def _telling(own: list[set[str]], everyone: list[set[str]]) -> list[str]:
    """The words that are both common in the group and rare outside it."""
    inside, overall = (Counter(word for words in x for word in words) for x in (own, everyone))
    lift = len(everyone) / len(own)
    value = {word: n * np.log(lift * n / overall[word]) for word, n in inside.items() if n > 1}
    best = sorted(value, key=lambda word: (-value[word], word))[:_WORDS]
    return [word for word in best if value[word] > 0]
