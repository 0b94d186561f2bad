"""Probabilities for labels that no item has, learned by hiding the labels that items do have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mlrej.calibration.hierarchy import Hierarchy
from mlrej.calibration.network import Network
from mlrej.calibration.platt import log_odds, sigmoid
from mlrej.collection import Item
from mlrej.features import Featuriser
from mlrej.metrics import examples
from mlrej.scorers.shortlists import reordered
from mlrej.scores import Floats, HeldOut, Ints, Scores, Views
from mlrej.unused.matching import Matching, Reading
from mlrej.vocabulary import Label, description

_MOST_ITEMS = 12_000
_CHUNK = 1024
_FOLDS = 5
_FEWEST_CANDIDATES = 50
_BANDS = (0.1, 0.3, 1, 3, 10)
_NEGLIGIBLE = 0.005


@dataclass
class UnusedLabels:
    """Adds a vocabulary's unused labels to shortlists.

    A network learns how often a match is right from the used labels, treated as if no item had
    them. That holds for a concept that is new, but not for one that cataloguers passed over, so
    each unused label's probability is multiplied by its `trust_`.

    Parameters
    ----------
    first : int
        The number of the first unused label.
    """

    first: int
    seed: int = 0

    def fit(
        self,
        labels: Sequence[Label],
        items: Sequence[Item],
        held_out: HeldOut,
        encoder: Featuriser | None,
    ) -> Self:
        """`labels` are all of the model's: those of `held_out`, and then the unused ones."""
        rows = np.random.default_rng(self.seed).permutation(len(items))[:_MOST_ITEMS]
        sample, Y, uses = [items[row] for row in rows], held_out.Y[rows], examples(held_out.Y)
        widened = held_out.Y.copy()
        widened.resize((widened.shape[0], len(labels)))
        hierarchy = Hierarchy().fit(labels, widened)
        self.hierarchy_ = hierarchy if hierarchy.apart_.nnz else None
        # Composed headings are neither examples nor candidates here.
        labels = [x if n >= self.first or uses[n] else Label("") for n, x in enumerate(labels)]
        matching = self.matching_ = Matching().fit_words(labels, sample)
        read = matching.read(sample, held_out.scores[rows], _vectors(encoder, sample))
        meanings = _meanings(encoder, labels) if encoder else None
        matching.fit_company(read, Y, meanings)
        self.indexes_ = matching.indexes(slice(self.first, None))

        used = slice(self.first)
        hidden, signals = self._candidates(read, used, matching.indexes(used))
        listed = hidden >= 0
        hits = Scores(hidden.clip(0), signals[..., 0], self.first).hits(Y)[listed]
        hidden, signals = hidden[listed], signals[listed]
        self.network_ = None
        if len(hits) >= _FEWEST_CANDIDATES and hits.any():
            nobody = np.ones_like(hidden)  # No label may have a correction of its own.
            self.network_ = Network(seed=self.seed).fit(signals, nobody, hits, hidden % _FOLDS, 1)

        expected = np.zeros(len(labels))
        np.add.at(expected, hidden, self._chances(signals))
        unused, signals = self._candidates(read, slice(self.first, None), self.indexes_)
        np.add.at(expected, unused[unused >= 0], self._chances(signals[unused >= 0]))
        self.trust_ = _trust(expected, uses, np.bincount(hidden[hits], minlength=self.first))
        return self

    def add_to(self, scores: Scores, items: Sequence[Item], encoder: Featuriser | None) -> Scores:
        """An unused label takes the place of a less likely one, which then counts as unlisted."""
        assert scores.probabilities is not None
        read = self.matching_.read(items, scores, _vectors(encoder, items))
        labels, signals = self._candidates(read, slice(self.first, None), self.indexes_)
        p = np.zeros(labels.shape, np.float32)
        listed = labels >= 0
        p[listed] = self._chances(signals[listed]) * self.trust_[labels[listed] - self.first]
        p[p < _NEGLIGIBLE] = 0
        joined = replace(
            scores,
            labels=np.hstack([scores.labels, labels]).astype(np.int32),
            values=np.hstack([scores.values, np.where(p > 0, log_odds(p), -np.inf)], dtype="f"),
            probabilities=np.hstack([scores.probabilities, p]),
            redundant=None,
        )
        kept = reordered(joined, scores.labels.shape[1])
        kept = self.hierarchy_.mark_redundant(kept) if self.hierarchy_ else kept
        unlisted = joined.expected_labels - replace(kept, unlisted=None).expected_labels
        # An item with no word that training knew may still name a label.
        blank = (kept.labels < self.first).all(axis=1) & np.asarray(scores.blank)
        return replace(
            kept,
            unlisted=unlisted.clip(0).astype(np.float32),
            blank=blank,
            unfamiliar=scores.unknown & ~blank,
        )

    def _candidates(self, read: Reading, labels: slice, indexes: Views) -> tuple[Ints, Floats]:
        parts = [
            self.matching_.candidates(read.some(slice(at, at + _CHUNK)), labels, indexes)
            for at in range(0, len(read.scores), _CHUNK)
        ]
        found, signals = map(np.concatenate, zip(*parts, strict=True))
        return found, signals

    def _chances(self, signals: Floats) -> Floats:
        if self.network_ is None:
            return sigmoid(signals[:, 0])
        return sigmoid(self.network_.log_odds(signals, np.ones(len(signals), int)))


def _trust(expected: Floats, uses: Ints, hits: Ints) -> Floats:
    """For each unused label, the share of its expected uses that are likely to come true.

    Labels are grouped by the uses that their matches in the training items would lead one to
    expect. In a group, labels that were passed over will be right about as often as those with one
    use were (Good and Turing's estimate). If it has more unused labels than rare ones, the surplus
    are new concepts, as far as the catalogue uses the rest of the vocabulary.
    """
    bands = np.digitize(expected, _BANDS)
    used, unused = bands[: len(uses)], bands[len(uses) :]

    def by_band(which: Ints, weights: Floats | Ints | None = None) -> Floats:
        return np.bincount(which, weights, len(_BANDS) + 1).astype(float)

    never, rare, ever = (
        by_band(unused),
        by_band(used[(uses > 0) & (uses < 3)]),
        by_band(used[uses > 0]),
    )
    missed = by_band(unused, expected[len(uses) :])
    passed_over = (by_band(used, hits * (uses == 1)) + 1) / (missed + 1)
    in_use = (ever + 1) / (ever + never + 1)
    new = (never - rare).clip(0) / never.clip(1) * in_use**2
    return np.asarray((passed_over + new).clip(max=1)[unused], np.float32)


def _vectors(encoder: Featuriser | None, items: Sequence[Item]) -> Floats | None:
    return encoder.transform(items)[0] if encoder else None


def _meanings(encoder: Featuriser, labels: Sequence[Label]) -> Floats:
    return np.asarray(encoder.transform([Item("", text=description(x)) for x in labels])[0])
