"""How well items match labels, judged without any item's use of those labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mlrej.collection import Item
from mlrej.features.text.names import NameWords
from mlrej.scorers.matches import best_matches, strongest
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import best_columns, stacked
from mlrej.scores import Floats, Ints, LabelMatrix, Scores
from mlrej.vocabulary import Label, words_of

_BY_NAME, _BY_OTHERS = 12, 4
"""How many candidates come from names, and from each other kind of evidence."""
_LISTED = 300
_MENTION = 0.6
"""An item mentions a label if it has this share of one of its names."""


class Reading(NamedTuple):
    """Some items, as the matching sees them."""

    words: sparse.csr_array
    title_words: sparse.csr_array
    scores: Scores
    """Calibrated, for the labels that training items have."""
    vectors: Floats | None

    def some(self, rows: slice) -> "Reading":
        vectors = None if self.vectors is None else self.vectors[rows]
        return Reading(self.words[rows], self.title_words[rows], self.scores[rows], vectors)


@dataclass
class Matching:
    """Evidence from names, synonyms, scope notes, the company that a name keeps, and meaning."""

    def fit_words(self, labels: Sequence[Label], items: Sequence[Item]) -> Self:
        names = [[words_of(label.name), *label.synonyms] for label in labels]
        self.owner_ = np.repeat(np.arange(len(labels)), list(map(len, names))).astype(np.int32)
        flat = [name for own in names for name in own]
        self.words_ = NameWords().fit(flat + [label.note for label in labels], items)
        shares = self.words_.shares_
        self.names_, self.notes_ = shares[: len(flat)].T.tocsr(), shares[len(flat) :].T.tocsr()
        self.lengths_ = np.diff(shares.indptr)[: len(flat)]
        self.rarity_ = shares[: len(flat)] @ self.words_.weighting_.idf_
        self.first_name_ = self.owner_.searchsorted(np.arange(len(labels)))
        return self

    def fit_company(self, read: Reading, Y: LabelMatrix, meanings: Floats | None) -> Self:
        """Learn which used labels go with a mention of each label, other than that label itself."""
        found = best_matches(read.words.sign(), strongest(self.names_, _LISTED), 4 * _BY_NAME)
        rows, places = np.nonzero(found.values > _MENTION)
        cells = np.ones(len(rows), np.float32), (rows, self.owner_[found.columns[rows, places]])
        mentions = sparse.csr_array(cells, (Y.shape[0], len(self.first_name_))).sign()
        self.mentions_ = mentions.sum(axis=0)
        together = (Y.T.astype(np.float32) @ mentions).tocsr()
        together = together - together * sparse.eye_array(*together.shape)
        # One item less, or a training item would vouch for its own mention.
        together.data = (together.data - 1).clip(0)
        together.eliminate_zeros()
        by_label = sparse.diags_array(1 / np.sqrt(Y.sum(axis=0) + 3))
        company = by_label @ together @ sparse.diags_array(1 / np.sqrt(self.mentions_ + 3))
        self.company_ = strongest(company.tocsr(), _LISTED)
        self.meanings_ = meanings
        if meanings is not None and read.vectors is not None:
            self.centre_ = read.vectors.mean(axis=0)
            self.meanings_ = (meanings - self.centre_) * meanings.any(axis=1, keepdims=True)
        return self

    def read(self, items: Sequence[Item], scores: Scores, vectors: Floats | None) -> Reading:
        titles = [replace(item, text="") for item in items]
        return Reading(self.words_.rows(items), self.words_.rows(titles), scores, vectors)

    def indexes(self, labels: slice) -> list[sparse.csr_array]:
        """Tables that lead to the names of these labels only: by word, by note and by company."""
        is_wanted = np.zeros(len(self.first_name_), np.float32)
        is_wanted[labels] = 1
        cells = is_wanted, (np.arange(len(is_wanted)), self.first_name_)
        to_name = sparse.csr_array(cells, (len(is_wanted), len(self.owner_)))
        by_word = self.names_ @ sparse.diags_array(is_wanted[self.owner_])
        tables = by_word, self.notes_ @ to_name, self.company_ @ to_name
        return [strongest(table.tocsr(), _LISTED) for table in tables]

    def candidates(
        self, read: Reading, labels: slice, indexes: list[sparse.csr_array]
    ) -> tuple[Ints, Floats]:
        """(n, k) distinct labels, with -1 in empty places, and their (n, k, e) signals."""
        present, likely = read.words.sign(), _likely(read.scores, self.company_.shape[0])
        found = [
            best_matches(rows, index, k).columns
            for rows, index, k in zip(
                (present, present, likely), indexes, (_BY_NAME, _BY_OTHERS, _BY_OTHERS), strict=True
            )
        ]
        if self.meanings_ is not None and read.vectors is not None:
            nearness = (read.vectors - self.centre_) @ self.meanings_[labels].T
            found.append(self.first_name_[labels][best_columns(nearness, 2 * _BY_OTHERS)])
        names = np.hstack(found)
        owners = np.where(names < 0, -1, self.owner_[names])
        # A label's first place is that of its best-matching name.
        repeated = np.tril(owners[:, :, None] == owners[:, None, :], -1).any(axis=2)
        return np.where(repeated, -1, owners), self._signals(read, likely, names.clip(0))

    def _signals(self, read: Reading, likely: sparse.csr_array, names: Ints) -> Floats:
        """Beginning with the log odds that hold where there is nothing to learn from."""
        labels, present = self.owner_[names], Rows.of(read.words.sign())
        share = product_at(present, self.names_, names)
        note = product_at(present, self.notes_, labels)
        company = product_at(Rows.of(likely), self.company_, labels)
        signals = [
            6 * share**2 + 3 * note - 6, share, share**6, note,
            product_at(Rows.of(read.title_words.sign()), self.names_, names) ** 2,
            np.sqrt(product_at(Rows.of(read.words), self.names_, names)),
            np.log1p(self.lengths_[names]), self.rarity_[names], names == self.first_name_[labels],
            np.log1p(self.mentions_[labels]), np.sqrt(company),
            np.sqrt(company / (likely.sum(axis=1)[:, None] + 0.5)),
            np.log1p(np.diff(present.starts))[:, None],
            np.log1p(read.scores.expected_labels)[:, None],
        ]  # fmt: skip
        if self.meanings_ is not None and read.vectors is not None:
            vectors = read.vectors - self.centre_
            nearness = [np.einsum("ij,ij->i", vectors, self.meanings_[each]) for each in labels.T]
            signals.append(np.stack(nearness, axis=1))
        return stacked(signals, names.shape)


def _likely(scores: Scores, width: int) -> sparse.csr_array:
    assert scores.probabilities is not None
    starts, columns, values = Rows.even(scores.labels, scores.probabilities)
    return sparse.csr_array((values, columns, starts), (len(scores), width))
