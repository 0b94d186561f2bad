"""Which fields to learn from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from mlrej.collection import Item
from mlrej.errors import InputError
from mlrej.features.fields.field import Field
from mlrej.features.fields.record import CHANCE
from mlrej.features.fields.roles import CAPTION, Role, fields_of, key, role, value
from mlrej.scores import Floats, Ints, LabelMatrix
from mlrej.vocabulary import main_term

_MOST_ITEMS = 12_000
_QUERIES = 1_000
_NEIGHBOURS = 10
_MOST_FIELDS = 16
_WEIGHTS = (0.2, 0.4)
_NEAR_COPY = 0.85
_LONG_VALUE = 12
"""With more words than this on average, an unknown column is read as a text."""
_GIVES_AWAY = "it may give the labels away"


class Choice(NamedTuple):
    used: list[Field]
    left_out: dict[str, str]
    """Why each of the other fields is not used."""


def choose_fields(
    items: Sequence[Item],
    X: Any,
    Y: LabelMatrix,
    new: Sequence[Item] = (),
    wanted: Sequence[str] | None = None,
) -> Choice:
    """Take the `wanted` fields, or else those that are safe, help, and are in the `new` items.

    `X` holds the items' rows without any field.
    """
    filled = Counter(name for item in items for name in fields_of(item))
    names = {key(name): name for name, _ in reversed(filled.most_common())}
    if lacking := [name for name in wanted or () if key(name) not in names]:
        found = f" They have: {', '.join(filled)}." if filled else ""
        raise InputError(f"The labelled items have no field '{lacking[0]}'.{found}")
    choice, trial = Choice([], {}), _Trial(items, X, Y)
    for name in (name for name in filled if names[key(name)] == name):
        field = Field(name, _role(name, trial.items))
        if wanted is not None:
            reason = "" if key(name) in map(key, wanted) else "it was not chosen"
        elif len(choice.used) == _MOST_FIELDS:
            reason = "enough fields are in use"
        else:
            reason = _objection(field, trial, new)
        if reason:
            choice.left_out[name] = reason
        else:
            weight = trial.best_weight(field) or _WEIGHTS[0]
            choice.used.append(replace(field, weight=weight).fit(items))
    return choice


def _role(name: str, items: Sequence[Item]) -> Role:
    if role(name) != "other":
        return role(name)
    lengths = [len(cell.split()) for item in items if (cell := value(item, name))]
    return "words" if sum(lengths) > _LONG_VALUE * len(lengths) else "other"


def _objection(field: Field, trial: "_Trial", new: Sequence[Item]) -> str:
    named = role(field.name)
    if named in ("subjects", "identifier"):
        return _GIVES_AWAY if named == "subjects" else "it only identifies the item"
    is_shared = False
    if new:
        is_shared, is_chance = trial.sharing(field, new)
        if not is_shared and (named == "other" or not is_chance):
            return "the new items lack it"
    elif named == "other":
        return "there are no new items yet to show that they have it"
    if not trial.best_weight(field):
        return "it did not help on held-out items"
    # These may rightly settle the labels, if items have them before they are labelled.
    if is_shared and field.name == CAPTION:
        return ""
    is_trusted = is_shared and named in ("class", "name")
    copied, spelled = _repeats_labels(field.name, trial.items)
    gives_away = copied or (not is_trusted and (spelled or trial.settles_labels(field)))
    return _GIVES_AWAY if gives_away else ""


def _repeats_labels(name: str, items: Sequence[Item]) -> tuple[bool, bool]:
    """Whether the field's values mostly are labels, and whether they mostly contain labels."""
    copies, mentions, spelled = list[bool](), list[bool](), list[bool]()
    filled = [item for item in items if item.labels and value(item, name).strip()]
    for item in filled[:_QUERIES]:
        cell, labels = value(item, name), item.labels or ()
        # A column may hold only an item's first label, or only its main terms.
        terms = {key(each) for label in labels for each in (label, main_term(label))} - {""}
        copies.append(not terms.isdisjoint(map(key, re.split(r"[;|\n]", cell))))
        mentions.append(any(term in key(cell) for term in terms))
        spelled += [key(label) in key(cell) for label in labels]
    return (
        sum(copies) > 0.6 * len(copies),
        sum(spelled) > 0.6 * len(spelled) or sum(mentions) > 0.8 * len(mentions),
    )


class _Trial:
    """Labels a sample of the items by their neighbours' votes, with a field and without it."""

    def __init__(self, items: Sequence[Item], X: Any, Y: LabelMatrix) -> None:
        rows = np.random.default_rng(0).permutation(len(items))[:_MOST_ITEMS]
        self.items = [items[row] for row in rows]
        self._X, self._Y, self._rows = X, Y, rows
        self._fields: dict[str, sparse.csr_array] = {}
        self._weights: dict[str, float] = {}

    def sharing(self, field: Field, new: Sequence[Item]) -> tuple[bool, bool]:
        """Whether new items have the field, with known values, at least half as often as these.

        Also whether they are so few that any shortfall could be chance.
        """
        F = self._matrix(field)
        repeated = F @ (np.bincount(F.indices, minlength=F.shape[1]) > 1)
        known = np.count_nonzero(np.diff(field.transform(new).indptr))
        filled = sum(bool(value(item, field.name)) for item in new)
        # New books often have new authors, so their values need to be known less often.
        usual = np.array([field.filled_, np.mean(repeated > 0)])
        counts, least = np.array([filled, known]), len(new) * usual / [2, 4]
        chances = special.bdtr(counts, len(new), usual)[counts < least]
        return not len(chances), bool((chances > CHANCE).all())

    def best_weight(self, field: Field) -> float:
        """The weight at which the field helps most, or 0 if its gain could well be chance."""
        if field.name not in self._weights:
            queries, by_field = self._similarities(field)
            alike = self._by_content(queries)
            without = self._fit(queries, alike)
            gains = []
            for weight in _WEIGHTS:
                # Even a constant evens out the votes, and that gain is not the field's.
                evened = self._fit(queries, alike + weight**2 * by_field.mean(axis=1)[:, None])
                baseline = max(without, evened, key=np.sum)
                gains.append(self._fit(queries, alike + weight**2 * by_field) - baseline)
            best = int(np.argmax([gain.sum() for gain in gains]))
            is_clear = gains[best].sum() > 2 * np.sqrt(np.square(gains[best]).sum())
            self._weights[field.name] = _WEIGHTS[best] * bool(is_clear)
        return self._weights[field.name]

    def settles_labels(self, field: Field) -> bool:
        """Whether items with the same value have the same labels, or each value stands for one."""
        queries, by_field = self._similarities(field)
        by_field[np.arange(len(queries)), queries] = 0
        own = self._Y[self._rows[queries]]
        nearest = self._Y[self._rows[by_field.argmax(axis=1)]]
        agreement = 2 * (own * nearest).nnz / max(own.nnz + nearest.nnz, 1)
        return bool(agreement > 0.9 or (field.role != "words" and self._is_code(field)))

    def _is_code(self, field: Field) -> bool:
        """Whether the items that share a value nearly always share a label that most items lack."""
        F, Y = self._matrix(field).sign(), self._Y[self._rows].astype(np.float32)
        is_telling = sparse.diags_array(Y.sum(axis=0) < Y.shape[0] / 2, dtype=np.float32)
        sharing = (F.T @ Y @ is_telling).max(axis=1).toarray()
        # A value's first item proves nothing.
        return bool((sharing - 1).clip(0).sum() > 0.95 * (F.sum(axis=0) - 1).sum())

    def _matrix(self, field: Field) -> sparse.csr_array:
        if field.name not in self._fields:
            self._fields[field.name] = field.fit(self.items).transform(self.items)
        return self._fields[field.name]

    def _similarities(self, field: Field) -> tuple[Ints, Floats]:
        """Some items that have the field, and how like theirs each item's is."""
        F = self._matrix(field)
        queries = np.flatnonzero(np.diff(F.indptr))[:_QUERIES]
        return queries, (F[queries] @ F.T).toarray()

    def _by_content(self, queries: Ints) -> Floats:
        X = self._X[self._rows]
        if sparse.issparse(X):
            alike = (X[queries] @ X.T).toarray()
        else:
            X = X - X.mean(axis=0)
            X /= np.linalg.norm(X, axis=1, keepdims=True) + 1e-9
            alike = X[queries] @ X.T
        alike[np.arange(len(queries)), queries] = 1
        return np.where(alike > _NEAR_COPY, np.float32(-1), alike)

    def _fit(self, queries: Ints, alike: Floats) -> Floats:
        """For each query, its number of labels less the squared error of its neighbours' votes."""
        k = min(_NEIGHBOURS, alike.shape[1])
        nearest = np.argpartition(-alike, k - 1, axis=1)[:, :k]
        shares = np.take_along_axis(alike, nearest, axis=1).clip(0) ** 2
        shares /= shares.sum(axis=1, keepdims=True) + 1e-9
        parts = shares.ravel(), self._rows[nearest].ravel(), np.arange(len(queries) + 1) * k
        votes = sparse.csr_array(parts, (len(queries), self._Y.shape[0])) @ self._Y
        return np.asarray((2 * votes * self._Y[self._rows[queries]] - votes * votes).sum(axis=1))
