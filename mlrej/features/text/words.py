"""Texts as tf-idf rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlrej.collection import Item
from mlrej.features import Featuriser
from mlrej.features.text.tfidf import TermCounts, TfIdf
from mlrej.features.text.tokens import MIX, Tokens, tokenise
from mlrej.scores import Floats, Ints, LabelMatrix, Mask, Views
from mlrej.utils.progress import Progress, silent, span
from mlrej.utils.threads import in_threads

_CHARACTERS_AT_ONCE = 400_000
_ROWS_AT_ONCE = 1000
_SMALL_COLLECTION = 5000
_VOCABULARY_CHARACTERS = 80_000_000
"""A sample of this size shows which terms a larger collection has, and how common they are."""
_MOST_VALUES = 150_000_000
"""In the training items' rows. Each takes 8 bytes, and training holds the rows twice at times."""


class Terms(NamedTuple):
    """The terms that begin at each token."""

    hashes: Ints
    """(tokens, kinds of term), 0 where there is none."""
    weights: Floats
    """(tokens,): how many times each counts."""


class WordShares(NamedTuple):
    """Some items' rows, split among their distinct words."""

    spellings: list[str]
    starts: Ints
    """Where each item's words begin."""
    shares: sparse.csr_array
    """Words by terms. An item's words add up to its row."""
    commonness: Floats
    """The share of the training items that have the word's stem."""


@dataclass
class TextFeatures:
    """Words, their stems and pairs of stems, in any language.

    Parameters
    ----------
    encoder : Featuriser, optional
        A pretrained encoder, whose vectors become a second view.
    """

    encoder: Featuriser | None = None
    stem_length = 5
    """A word's first letters stand in for its stem."""
    title_weight = 3
    title_words = 30
    """A title counts as no more than this many words, unless it has more."""

    def terms(self, tokens: Tokens) -> Terms:
        stems, fields = tokens.stems, tokens.fields
        hashes = np.zeros((len(stems), 3), np.int64)
        hashes[:, 0] = single_term(stems)
        hashes[:, 1] = single_term(tokens.words * MIX)
        hashes[:-1, 2] = np.where(fields[:-1] == fields[1:], pair_term(stems[:-1], stems[1:]), 0)
        emphasis = (self.title_words / np.bincount(fields)[fields]).clip(1, self.title_weight)
        return Terms(hashes, np.where(fields % 2 == 0, emphasis, 1).astype(np.float32))

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix | None, progress: Progress = silent
    ) -> Views:
        share = 0.02 if self.encoder else 1
        reading = span(progress, 0, share)
        characters = sum(len(item.title) + len(item.text) for item in items)
        if characters <= _VOCABULARY_CHARACTERS:
            X = self._stacked(self._fit_rows(items, characters + len(items), reading))
        else:
            drawn = np.random.default_rng(0).random(len(items)) * characters
            sample = compress(items, drawn < _VOCABULARY_CHARACTERS)
            rows = self._fit_rows(sample, _VOCABULARY_CHARACTERS, span(reading, 0, 0.2))
            lengths = np.concatenate([np.diff(part.indptr) for part in rows])
            self.weighting_.limit_rows(lengths, _MOST_VALUES / len(items))
            pieces = _reported(items, characters + len(items), span(reading, 0.2, 1))
            X = self._stacked(in_threads(self._piece_rows, pieces))
        views = [X]
        if self.encoder:
            views += self.encoder.fit_transform(items, Y, span(progress, share, 1))
        return views

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> Views:
        views = [self._stacked(map(self._piece_rows, split_by_length(items)))]
        return views + self.encoder.transform(items, progress) if self.encoder else views

    def word_shares(self, items: Sequence[Item]) -> WordShares:
        tokens = tokenise(items, self.stem_length)
        X = self.weighting_.transform(self.count(items), whole=True)
        owners = tokens.fields // 2
        keys = _item_and_word(owners, tokens.words)
        _, examples, word_of = np.unique(keys, return_index=True, return_inverse=True)
        hashes = self.terms(tokens).hashes
        columns = self.weighting_.columns(hashes.ravel()).reshape(hashes.shape)
        commonness = self.weighting_.commonness(columns[examples, 0])
        first, kind = np.nonzero(columns >= 0)
        # Half of a term goes to its first word and half to its last.
        at = np.concatenate([first, first + _is_pair(hashes[first, kind])])
        columns = np.tile(columns[first, kind], 2)
        cells = owners[at] * X.shape[1] + columns
        _, which, times = np.unique(cells, return_inverse=True, return_counts=True)
        values = (X.sorted_indices().data / times)[which]
        shares = sparse.csr_array((values, (word_of[at], columns)), (len(examples), X.shape[1]))
        starts = owners[examples].searchsorted(np.arange(len(items) + 1))
        return WordShares([tokens.spelling(at) for at in examples], starts, shares, commonness)

    def _fit_rows(
        self, items: Iterable[Item], characters: int, progress: Progress
    ) -> Iterator[sparse.csr_array]:
        """Fit the weighting, and give the items' rows in parts."""
        counted = TermCounts.joined(in_threads(self.count, _reported(items, characters, progress)))
        n_items = len(counted.starts) - 1
        terms, df = np.unique(counted.terms, return_counts=True)
        # Rare pairs are most of the terms, and only a small collection can afford them.
        kept = ~_is_pair(terms) | (df >= (2 if n_items < _SMALL_COLLECTION else 3))
        self.weighting_ = TfIdf().fit(terms[kept], df[kept], n_items)
        return map(self.weighting_.transform, counted.split(_ROWS_AT_ONCE))

    def _piece_rows(self, items: Sequence[Item]) -> sparse.csr_array:
        return self.weighting_.transform(self.count(items))

    def count(self, items: Sequence[Item]) -> TermCounts:
        tokens = tokenise(items, self.stem_length)
        starts = tokens.fields.searchsorted(np.arange(0, 2 * len(items) + 1, 2))
        return TermCounts.of(*self.terms(tokens), starts)

    def _stacked(self, parts: Iterable[sparse.csr_array]) -> sparse.csr_array:
        """Buffers grow in place, so the rows are never held twice."""
        values, columns, starts = bytearray(), bytearray(), [np.zeros(1, np.int32)]
        for part in parts:
            values += part.data.tobytes()
            columns += part.indices.tobytes()
            starts.append(part.indptr[1:] + starts[-1][-1])
        ends = np.concatenate(starts)
        arrays = np.frombuffer(values, np.float32), np.frombuffer(columns, np.int32), ends
        return sparse.csr_array(arrays, (len(ends) - 1, len(self.weighting_.terms_)))


@dataclass
class StemmedWords(TextFeatures):
    """Pillai's features: English words without stop words, stemmed by Porter's algorithm."""

    def terms(self, tokens: Tokens) -> Terms:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
        from Stemmer import Stemmer

        _, examples, which = np.unique(tokens.words, return_index=True, return_inverse=True)
        words = [tokens.spelling(token) for token in examples]
        stems = Stemmer("porter").stemWords(words)
        digests = b"".join(blake2b(stem.encode(), digest_size=8).digest() for stem in stems)
        useful = np.array([word not in ENGLISH_STOP_WORDS for word in words], bool)
        hashes = np.where(useful, single_term(np.frombuffer(digests, "<i8")), 0)
        return Terms(hashes[which, None], np.ones(len(which), np.float32))


def single_term(hashes: Ints) -> Ints:
    """An even number for each word or stem."""
    return hashes * 2


def pair_term(first: Ints, second: Ints) -> Ints:
    """An odd number for each pair. The shift makes it depend on their order."""
    return np.asarray(((first >> 7) + second) * MIX | 1)


def _is_pair(terms: Ints) -> Mask:
    return np.asarray(terms & 1, bool)


def _item_and_word(items: Ints, words: Ints) -> Ints:
    """One key that sorts by item: its number, followed by the top 40 bits of the word's hash."""
    return np.asarray(items * 2**40 + (words >> 24) % 2**40)


def _reported(items: Iterable[Item], characters: int, progress: Progress) -> Iterator[list[Item]]:
    for done, piece in enumerate(split_by_length(items)):
        progress("Reading the words", min(done * _CHARACTERS_AT_ONCE / max(characters, 1), 1))
        yield piece


def split_by_length(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Split by length, since tokens take many times the memory of their text."""
    piece: list[Item] = []
    size = 0
    for item in items:
        if size > _CHARACTERS_AT_ONCE:
            yield piece
            piece, size = [], 0
        piece.append(item)
        size += len(item.title) + len(item.text) + 1
    yield piece
