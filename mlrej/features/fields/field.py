"""One field of the records as tf-idf rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Self

import numpy as np
from scipy import sparse

from mlrej.collection import Item
from mlrej.features.fields.roles import Role, key, value
from mlrej.features.text.tfidf import TermCounts, TfIdf
from mlrej.features.text.words import TextFeatures, split_by_length
from mlrej.vocabulary import fold

_CLASS_PARTS = 3
_CLASS_DEPTH = 4


@dataclass
class Field:
    """A name is one term, a class number is one for each broader class, and a note is words.

    Parameters
    ----------
    weight : float
        The length of its rows, where that of the title and text is 1.
    """

    name: str
    role: Role
    weight: float = 1.0

    def fit(self, items: Sequence[Item]) -> Self:
        counted = self._count(items)
        terms, df = np.unique(counted.terms, return_counts=True)
        kept = df > (self.role == "words")
        self.weighting_ = TfIdf().fit(terms[kept], df[kept], len(items))
        self.filled_ = float(np.mean(np.diff(counted.starts) > 0))
        return self

    def transform(self, items: Sequence[Item]) -> sparse.csr_array:
        return self.weighting_.transform(self._count(items))

    def _count(self, items: Sequence[Item]) -> TermCounts:
        values = [value(item, self.name) for item in items]
        if self.role == "words":
            pieces = split_by_length(Item("", text=each) for each in values)
            return TermCounts.joined(map(TextFeatures().count, pieces))
        terms = [_hashes(each, self.role) for each in values]
        flat = np.array([term for own in terms for term in own], np.int64)
        return TermCounts(flat, np.ones(len(flat), np.float32), np.cumsum([0, *map(len, terms)]))


def broader_classes(number: str) -> Iterator[str]:
    """From the broadest class to the number itself: d, da, da 6##, da 69#, da 690 for DA690."""
    before = ""
    for part in re.findall(r"[^\W\d_]+|\.?\d+", fold(number))[:_CLASS_PARTS]:
        for length in range(1, min(len(part), _CLASS_DEPTH) + 1):
            # DA69 and DA690 are far apart, but 823.9 is above 823.91.
            open_digits = "#" * (len(part) - length) if part.isdigit() else ""
            if part[:length] != ".":
                yield before + part[:length] + open_digits
        before += f"{part} "


@lru_cache(maxsize=2**14)
def _hashes(cell: str, role: Role) -> list[int]:
    values = re.split(r"[;|\n]| and " if role == "name" else r"[;|\n]", cell)
    if role == "class":
        terms = {term for each in values for term in broader_classes(each)}
    else:
        terms = {key(each) for each in values} - {""}
    digests = [blake2b(term.encode(), digest_size=8).digest() for term in sorted(terms)]
    return [int.from_bytes(digest, signed=True) for digest in digests]
