"""Hashed terms to tf-idf rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlrej.scores import Floats, Ints
from mlrej.utils.compiled import njit

_LEAST_ROW_TERMS = 64


class TermCounts(NamedTuple):
    """Each item's distinct terms and how often they occur, laid out like a CSR matrix."""

    terms: Ints
    counts: Floats
    starts: Ints

    @classmethod
    def of(cls, terms: Ints, weights: Floats, starts: Ints) -> Self:
        """Add up the weights of equal terms between each two `starts`.

        `terms` has a row for each weight. Zeros in it are passed over.
        """
        longest = int((starts[1:] - starts[:-1]).max(initial=0)) * terms.shape[1]
        slots = np.full(2 << longest.bit_length(), -1)
        distinct, counts = np.empty(terms.size, np.int64), np.empty(terms.size, np.float32)
        ends = np.zeros_like(starts)
        size = _count(terms, weights, starts, slots, distinct, counts, ends)
        return cls(distinct[:size], counts[:size], ends)

    @classmethod
    def joined(cls, parts: Iterable["TermCounts"]) -> Self:
        """Two large buffers go back to the system afterwards, as many small arrays would not."""
        terms, counts = bytearray(), bytearray()
        starts: list[Ints] = [np.zeros(1, np.int64)]
        for part in parts:
            starts.append(part.starts[1:] + len(counts) // 4)
            terms += part.terms.tobytes()
            counts += part.counts.tobytes()
        arrays = np.frombuffer(terms, np.int64), np.frombuffer(counts, np.float32)
        return cls(*arrays, np.concatenate(starts))

    def split(self, size: int) -> Iterator["TermCounts"]:
        for row in range(0, len(self.starts) - 1, size):
            starts = self.starts[row : row + size + 1]
            own = slice(starts[0], starts[-1])
            yield TermCounts(self.terms[own], self.counts[own], starts - starts[0])


@dataclass
class TfIdf:
    """Rows of (1 + log tf) * (1 + log((1 + n) / (1 + df))), scaled to unit length.

    Unknown terms count towards a row's length, so that one familiar word in a strange text stays
    small, and new items look like the held-out ones.

    Parameters
    ----------
    max_terms : int
        Only the most common terms are kept beyond this many.
    """

    max_terms: int = 300_000
    row_terms_ = 0
    """Unless it is 0, a row keeps only this many terms. The others count as unknown ones do."""

    def fit(self, terms: Ints, df: Ints, n_items: int) -> Self:
        """`terms` are sorted, and `df` says how many of the items have each."""
        kept = np.sort(np.argsort(-df, kind="stable")[: self.max_terms])
        self.terms_ = terms[kept]
        self.idf_ = (1 + np.log((1 + n_items) / (1 + df[kept]))).astype(np.float32)
        self.unknown_idf_ = float(1 + np.log((1 + n_items) / 2))
        return self

    def columns(self, terms: Ints) -> Ints:
        """Each term's column, or -1."""
        columns = np.empty(len(terms), np.int32)
        _look_up(terms, self.terms_, *self._buckets, columns)
        return columns

    def commonness(self, columns: Ints) -> Floats:
        """(df - 1) / (n + 1), so that a term of one item is rare however few items there are."""
        idf = np.where(columns < 0, self.unknown_idf_, self.idf_[columns])
        return np.asarray(np.exp(1 - idf) - np.exp(1 - self.unknown_idf_))

    def limit_rows(self, lengths: Ints, mean: float) -> None:
        """Cut the longest rows, so that rows of these `lengths` have at most this mean length."""
        longer = np.bincount(lengths)[:0:-1].cumsum()[::-1]
        affordable = int((longer.cumsum() <= mean * len(lengths)).sum())
        self.row_terms_ = max(affordable, _LEAST_ROW_TERMS) if affordable < len(longer) else 0

    def transform(self, part: TermCounts, whole: bool = False) -> sparse.csr_array:
        columns = self.columns(part.terms)
        values = 1 + np.log(part.counts)
        starts = np.zeros(len(part.starts), np.int32)
        size = _weigh(columns, values, part.starts, self.idf_, self.unknown_idf_, starts)
        if self.row_terms_ and not whole:
            size = _keep_strongest(columns, values, starts, self.row_terms_)
        shape = (len(starts) - 1, len(self.terms_))
        return sparse.csr_array((values[:size], columns[:size], starts), shape)

    @cached_property
    def _buckets(self) -> tuple[Ints, int]:
        """Where the sorted terms with each value of the leading bits begin."""
        bits = len(self.terms_).bit_length() + 1
        leading = (self.terms_ >> (64 - bits)) + (1 << (bits - 1))
        sizes = np.bincount(leading + 1, minlength=(1 << bits) + 1)
        return sizes.cumsum().astype(np.int32), bits


@njit(cache=True, nogil=True)
def _count(
    terms: Ints, weights: Floats, starts: Ints, slots: Ints, out: Ints, counts: Floats, ends: Ints
) -> int:
    size = 0
    for row in range(len(starts) - 1):
        first = size
        for at in range(starts[row], starts[row + 1]):
            for kind in range(terms.shape[1]):
                term = terms[at, kind]
                if term == 0:
                    continue
                slot = (term >> 32) & (len(slots) - 1)
                # A slot that points into an earlier row is free, so the table is never cleared.
                while slots[slot] >= first and out[slots[slot]] != term:
                    slot = (slot + 1) & (len(slots) - 1)
                if slots[slot] < first:
                    slots[slot] = size
                    out[size] = term
                    counts[size] = 0
                    size += 1
                counts[slots[slot]] += weights[at]
        ends[row + 1] = size
    return size


@njit(cache=True, nogil=True)
def _keep_strongest(columns: Ints, values: Floats, starts: Ints, most: int) -> int:
    """Shorten the rows in place. Of equal values, the first stay."""
    size = first = 0
    for row in range(len(starts) - 1):
        end, least, ties = starts[row + 1], np.float32(0), most
        if end - first > most:
            least = np.partition(values[first:end], end - first - most)[end - first - most]
            ties -= (values[first:end] > least).sum()
        for at in range(first, end):
            if values[at] > least or (values[at] == least and ties > 0):
                ties -= values[at] == least
                columns[size], values[size] = columns[at], values[at]
                size += 1
        first, starts[row + 1] = end, size
    return size


@njit(cache=True, nogil=True, boundscheck=True)
def _look_up(terms: Ints, known: Ints, buckets: Ints, bits: int, columns: Ints) -> None:
    for at in range(len(terms)):
        bucket = (terms[at] >> (64 - bits)) + (1 << (bits - 1))
        columns[at] = -1
        for column in range(buckets[bucket], buckets[bucket + 1]):
            if known[column] == terms[at]:
                columns[at] = column


@njit(cache=True, nogil=True, boundscheck=True)
def _weigh(
    columns: Ints, values: Floats, starts: Ints, idf: Floats, unknown_idf: float, ends: Ints
) -> int:
    """Scale the values and close the gaps that unknown terms leave, in place."""
    size = 0
    for row in range(len(starts) - 1):
        squares = 0.0
        for at in range(starts[row], starts[row + 1]):
            value = values[at] * (unknown_idf if columns[at] < 0 else idf[columns[at]])
            squares += value * value
            if columns[at] >= 0:
                columns[size] = columns[at]
                values[size] = value
                size += 1
        for at in range(ends[row], size):
            values[at] /= np.sqrt(squares)
        ends[row + 1] = size
    return size
