"""Scoring compound headings whole and in parts."""

from collections.abc import Iterator, Sequence
from dataclasses import InitVar, dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from mlrej.scorers import Scorer
from mlrej.scorers.headings.parts import HeadingParts, shares
from mlrej.scorers.headings.usage import Usage
from mlrej.scorers.kernel.dense import in_item_order
from mlrej.scorers.matches import best_matches, strongest
from mlrej.scorers.products import Rows, product_at
from mlrej.scorers.shortlists import compact, evidence_of, stacked
from mlrej.scores import NEVER, Floats, Ints, LabelMatrix, Scores, Views
from mlrej.utils.progress import Progress, silent, span

_CHUNK = 2048
_NAMED = 8
_MAINS = 16
_LISTED = 200
_UNLISTED = -2.5
"""The score of a label that is off a scorer's shortlist."""


class _Opinions(NamedTuple):
    whole: Scores
    main: Scores
    tail: Scores


@dataclass
class HeadingScorer:
    """Three scorers learn whole headings, main terms and tails, and their parts are recombined.

    The score is only a rough chance, for drawing up shortlists. The calibrator weighs the evidence.
    The last view has the words of the parts' names: in the text, and then in the item's own names.

    Parameters
    ----------
    scorers : list of Scorer
        For whole headings, main terms and tails.
    names : sparse matrix
        `NameWords.shares_` of the main terms, followed by the tails.
    fields : list of (int, int)
        Where each field of names or classes begins and ends in the first view.
    """

    parts: HeadingParts
    scorers: list[Scorer]
    names: InitVar[sparse.csr_array]
    fields: list[tuple[int, int]]
    keep: int

    def __post_init__(self, names: sparse.csr_array) -> None:
        self.by_word_, self.name_lengths_ = names.T.tocsr(), np.diff(names.indptr)
        self.mains_by_word_ = strongest(names[: len(self.parts.mains_)].T.tocsr(), _LISTED)

    def fit_out_of_fold(
        self, views: Views, Y: LabelMatrix, folds: Ints, progress: Progress = silent
    ) -> Scores:
        parts, n_mains = self.parts, len(self.parts.mains_)
        levels = Y[:, : parts.n_used_], *parts.split(Y)
        opinions = [
            scorer.fit_out_of_fold(views[:-1], truth, folds, span(progress, 0.3 * n, 0.3 * n + 0.3))
            for n, (scorer, truth) in enumerate(zip(self.scorers, levels, strict=True))
        ]
        cells = np.arange(len(parts.main_)) + 1, (parts.main_, parts.tail_)
        self.numbers_ = sparse.csr_array(cells, (n_mains, len(parts.tails_)))
        fields, numbers = self._fields(views[0]), np.unique(folds)
        by_fold = {fold: list(_chunks(np.flatnonzero(folds == fold))) for fold in numbers}

        def held_out() -> Iterator[Scores]:
            for fold, pieces in by_fold.items():
                progress("Composing headings", 0.9 + 0.02 * fold)
                others = folds != fold
                usage = Usage().fit(parts, [each[others] for each in fields], Y[others], 1)
                for rows in pieces:
                    own = _Opinions(*(each[rows] for each in opinions))
                    part = self._combine([view[rows] for view in views], own, usage)
                    yield compact(part, len(folds))

        found = in_item_order(held_out(), [rows for each in by_fold.values() for rows in each])
        # Counts must be on the scale that the calibrator learns them on.
        self.usage_ = Usage().fit(parts, fields, Y, 1 - 1 / len(numbers))
        return found

    def scores(self, views: Views) -> Scores:
        opinions = _Opinions(*(scorer.scores(views[:-1]) for scorer in self.scorers))
        return self._combine(views, opinions, self.usage_)

    def term_weights(self) -> sparse.csr_array:
        """Those of the main terms, which `explained_by` gives for each heading."""
        return self.scorers[1].term_weights()  # type: ignore[attr-defined]

    def explained_by(self, labels: Sequence[int]) -> Ints:
        return self.parts.main_[list(labels)]

    def _fields(self, X: sparse.csr_array) -> list[sparse.csr_array]:
        return [X[:, start:end] for start, end in self.fields]

    def _combine(self, views: Views, opinions: _Opinions, usage: Usage) -> Scores:
        # A value has more say the rarer it is, and none if these training items lack it.
        fields = [
            shares(field.sign() @ sparse.diags_array((uses > 0) / np.sqrt(uses + 1)))
            for field, uses in zip(self._fields(views[0]), usage.value_uses_, strict=True)
        ]
        width = self.by_word_.shape[0]
        words = views[-1][:, :width].sign(), views[-1][:, width:].sign()
        chances = self._chances(opinions, fields, words, usage)
        n_labels = chances.shape[1]
        # Tiny chances for the first labels fill up a short list.
        k = min(self.keep, n_labels)
        padding = np.tile(np.arange(k), (chances.shape[0], 1))
        chances = chances + _table(padding, np.full(padding.shape, 1e-9), n_labels)
        labels, p = best_matches(chances, sparse.eye_array(n_labels, format="csr"), k)
        values = np.where(usage.allowed_[labels], np.log(p.clip(min=1e-4)), np.float32(NEVER))
        signals = self._evidence(labels, opinions, fields, words, usage)
        return Scores(labels, values, n_labels, evidence=stacked(signals, labels.shape))

    def _chances(
        self, opinions: _Opinions, fields: Views, words: tuple[sparse.csr_array, ...], usage: Usage
    ) -> sparse.csr_array:
        whole, main, tail = opinions
        n_labels, n_mains = len(usage.uses_), main.n_labels
        mains = _table(main.labels, _chance(main), n_mains)
        for present, weight in zip(words, (0.25, 0.05), strict=True):
            named = best_matches(present, self.mains_by_word_, _NAMED)
            mains += weight * named.matrix(n_mains) ** 3
        chances = _table(whole.labels, _chance(whole) * (usage.uses_[whole.labels] > 0), n_labels)
        for field, votes in zip(fields, usage.votes_, strict=True):
            chances += 0.2 * best_matches(field, votes[0], _NAMED).matrix(n_labels)
            mains += 0.2 * best_matches(field, votes[1], _NAMED).matrix(n_mains)
        is_known = sparse.diags_array(np.diff(usage.forms_.indptr) > 0, dtype=float)
        mains = strongest(mains @ is_known, _MAINS)
        chances += 0.5 * mains @ usage.forms_

        rows, terms = mains.tocoo().coords
        tails = tail.labels[rows]
        if tails.size:
            labels = self.numbers_[terms.repeat(tails.shape[1]), tails.ravel()] - 1
            p = (mains.data[:, None] * _chance(tail)[rows]).ravel()
            p *= np.where(usage.uses_[labels] > 0, 1, np.sqrt(usage.suits_[labels]))
            kept = (labels >= 0) & usage.allowed_[labels]
            cells = p[kept], (rows.repeat(tails.shape[1])[kept], labels[kept])
            chances += sparse.csr_array(cells, chances.shape)
        return chances

    def _evidence(
        self,
        labels: Ints,
        opinions: _Opinions,
        fields: Views,
        words: tuple[sparse.csr_array, ...],
        usage: Usage,
    ) -> list[Floats]:
        main, tail = self.parts.main_[labels], self.parts.tail_[labels]
        uses, main_uses = usage.uses_[labels], usage.main_uses_[labels]
        # A heading that only a held-out fold has must look like one that no item has.
        signals = _opinion(opinions.whole, np.where(uses > 0, labels, -1))
        signals += _opinion(opinions.main, main) + _opinion(opinions.tail, tail)
        text, own_names = map(Rows.of, words)
        named = product_at(text, self.by_word_, main)
        signals += [
            uses > 0, np.log1p(main_uses), np.log1p(usage.tail_uses_[labels]),
            np.sqrt(uses / (main_uses + 1)), np.sqrt(usage.suits_[labels]),
            np.array([not each for each in self.parts.tails_])[tail],
            named, named**4, named - named.max(axis=1, keepdims=True),
            np.log1p(self.name_lengths_[main]),
            product_at(own_names, self.by_word_, main) ** 2,
            product_at(text, self.by_word_, tail + len(self.parts.mains_)),
        ]  # fmt: skip
        for field, votes, known in zip(fields, usage.votes_, usage.value_uses_, strict=True):
            for table, columns in zip(votes, (labels, main, tail), strict=True):
                signals.append(np.sqrt(product_at(Rows.of(field), table, columns)))
            signals.append(np.log1p(field @ known)[:, None])
        return signals


def _chunks(rows: Ints) -> Iterator[Ints]:
    return (rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK))


def _chance(scores: Scores) -> Floats:
    return np.asarray(special.expit(3 * scores.values))


def _table(labels: Ints, values: Floats, width: int) -> sparse.csr_array:
    starts, columns, flat = Rows.even(labels, values)
    return sparse.csr_array((flat, columns, starts), (len(labels), width))


def _opinion(scores: Scores, labels: Ints) -> list[Floats]:
    """A scorer's score, rank and first evidence for these labels, whether it lists them or not."""
    same = labels[:, :, None] == scores.labels[:, None, :]
    listed, rank = same.any(axis=2), same.argmax(axis=2)
    value, *evidence = (
        np.take_along_axis(each, rank, axis=1) for each in [scores.values, *evidence_of(scores)]
    )
    value = np.where(listed, value, _UNLISTED)
    rank = np.where(listed, rank, scores.labels.shape[1])
    return [value, special.expit(3 * value), np.log1p(rank), *(each * listed for each in evidence)]
