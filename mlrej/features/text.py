"""Texts as tf-idf views."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrej.collection import Item, chunks
from mlrej.features import Views
from mlrej.features.tfidf import Counts, TfIdf
from mlrej.features.tokens import MIX, Tokens, tokenise
from mlrej.progress import Progress, silent
from mlrej.scores import Floats, Ints, LabelMatrix
from mlrej.storable import Storable

_CHUNK = 1000
_STEP = "Reading the words"


class Terms(NamedTuple):
    """Every occurrence of one view's terms, in the order of the text."""

    hashes: Ints
    tokens: Ints
    """The token at which each begins."""
    last_tokens: Ints
    weights: Floats


@dataclass
class TextFeatures(Storable):
    """Two views of a text in any language: stems, and words with pairs of words."""

    def terms(self, tokens: Tokens) -> list[Terms]:
        each = np.arange(len(tokens.words))
        weights = np.where(tokens.fields & 1, np.float32(1), np.float32(3))
        phrases = np.empty((len(each), 2), np.int64)
        phrases[:, 0] = tokens.words
        phrases[:-1, 1] = (tokens.words[:-1] >> 7) * MIX + tokens.words[1:]
        inside = np.ones(phrases.shape, bool)
        inside[:-1, 1] = tokens.fields[:-1] == tokens.fields[1:]
        inside[-1:, 1] = False
        at = np.flatnonzero(inside)
        return [
            Terms(tokens.stems, each, each, weights),
            Terms(phrases[inside], at >> 1, (at + 1) >> 1, np.ones(len(at), np.float32)),
        ]

    def weightings(self) -> list[TfIdf]:
        return [TfIdf(), TfIdf(min_items=2)]

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix, progress: Progress = silent
    ) -> Views:
        counted = []
        for chunk in chunks(items, _CHUNK):
            progress(_STEP, len(counted) * _CHUNK / len(items))
            counted.append(self._count(chunk))
        self.weightings_ = [
            weighting.fit(parts)
            for weighting, parts in zip(self.weightings(), zip(*counted, strict=True), strict=True)
        ]
        return _stack([self._weigh(counts) for counts in counted])

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> Views:
        return _stack([self._weigh(self._count(chunk)) for chunk in chunks(items, _CHUNK)])

    def word_shares(self, items: Sequence[Item], views: Views) -> tuple[list[str], Ints, Views]:
        """Split the items' rows among their distinct words.

        Returns the words, where each item's words start, and for each view a matrix of words by
        terms whose rows add up to their item's row.
        """
        tokens = tokenise(items)
        owners = tokens.fields >> 1
        _, examples, word_of = np.unique(
            owners << 40 | tokens.words >> 24 & (1 << 40) - 1,
            return_index=True,
            return_inverse=True,
        )
        shares = []
        for terms, weighting, view in zip(self.terms(tokens), self.weightings_, views, strict=True):
            columns = weighting.columns(terms.hashes)
            known = columns >= 0
            at = np.concatenate([terms.tokens[known], terms.last_tokens[known]])
            columns = np.tile(columns[known], 2)
            _, which, times = np.unique(
                owners[at] * view.shape[1] + columns, return_inverse=True, return_counts=True
            )
            # The view has one non-zero for each of these pairs, and sorted they line up.
            values = (view.sorted_indices().data / times)[which]
            shape = (len(examples), view.shape[1])
            shares.append(sparse.csr_array((values, (word_of[at], columns)), shape))
        starts = owners[examples].searchsorted(np.arange(len(items) + 1))
        return [tokens.spelling(token) for token in examples], starts, shares

    def _count(self, items: Sequence[Item]) -> list[Counts]:
        tokens = tokenise(items)
        first_tokens = tokens.fields.searchsorted(2 * np.arange(len(items) + 1))
        return [
            Counts.of(terms.hashes, terms.weights, terms.tokens.searchsorted(first_tokens))
            for terms in self.terms(tokens)
        ]

    def _weigh(self, counts: list[Counts]) -> Views:
        return [each.transform(part) for each, part in zip(self.weightings_, counts, strict=True)]


@dataclass
class StemmedWords(TextFeatures):
    """Pillai's one view: English words without stop words, stemmed by Porter's algorithm."""

    def terms(self, tokens: Tokens) -> list[Terms]:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        from Stemmer import Stemmer

        _, examples, which = np.unique(tokens.words, return_index=True, return_inverse=True)
        words = [tokens.spelling(token) for token in examples]
        stems = Stemmer("porter").stemWords(words)
        digests = b"".join(blake2b(stem.encode(), digest_size=8).digest() for stem in stems)
        useful = np.array([word not in ENGLISH_STOP_WORDS for word in words], bool)
        kept = np.flatnonzero(useful[which])
        hashes = np.frombuffer(digests, "<i8")[which[kept]]
        return [Terms(hashes, kept, kept, np.ones(len(kept), np.float32))]

    def weightings(self) -> list[TfIdf]:
        return [TfIdf()]


def _stack(parts: list[Views]) -> Views:
    if len(parts) == 1:
        return parts[0]
    return [sparse.vstack(view, format="csr") for view in zip(*parts, strict=True)]
