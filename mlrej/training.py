"""Training a model: from its labels' names where there are few items, or else from examples."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mlrej import naming, presets
from mlrej.calibration.as_scored import AsScored
from mlrej.calibration.hierarchy import Hierarchy
from mlrej.calibration.lessons import answer_matrices
from mlrej.collection import Answered, Item, Kind
from mlrej.composing import HeadingWords
from mlrej.errors import EncoderError, InputError
from mlrej.explain import Explainer
from mlrej.features import Featuriser
from mlrej.features.fields.choice import choose_fields
from mlrej.features.fields.record import RecordFields
from mlrej.features.named import as_items
from mlrej.pipeline import MIN_ITEMS, Pipeline
from mlrej.scorers import Scorer
from mlrej.scorers.headings.parts import HeadingParts, are_compound
from mlrej.scorers.named.scorer import NamedScorer
from mlrej.scorers.shortlists import shortlist_length
from mlrej.scores import HeldOut, LabelMatrix, Mask, Views, encode_labels
from mlrej.settings import Settings
from mlrej.unused.suggester import UnusedLabels
from mlrej.utils.progress import Progress, silent, span
from mlrej.vocabulary import Label, description, words_of

NEW_SAMPLE = 2000
"""This many new items are enough to show which fields they have."""
_KEYS = ("notation", "uri", "name")
_KINDS = {"text": "a text", "image": "a picture", "features": "a row of features"}


class _Training(NamedTuple):
    items: Sequence[Item]
    fair: Mask | None
    vocabulary: Sequence[Label]
    new: Sequence[Item]
    closed: bool
    by_lot: bool
    cache: Path | None


@dataclass
class Trainable:
    """The half of `Model` that fits its parts. That class describes the attributes."""

    settings: Settings = field(default_factory=Settings)

    def fit(
        self,
        items: Sequence[Item],
        representative: Mask | None = None,
        progress: Progress = silent,
        cache: Path | None = None,
        vocabulary: Sequence[Label] = (),
        measured_by: Sequence[Sequence[str]] | None = None,
        new: Sequence[Item] = (),
        closed: bool = False,
        answers: Sequence[Answered] = (),
        edits: Sequence[Answered] = (),
        by_lot: bool = False,
    ) -> Self:
        """Train on items that people have labelled.

        Parameters
        ----------
        items : list of Item
            All of one kind. At least five, unless there are a `vocabulary` and `new` items.
        representative : boolean array, optional
            False for items tagged after rejection, which stay out of every estimate.
        progress : callable, optional
            Called with the name of the step and the share that is done.
        cache : Path, optional
            Where a pretrained encoder keeps its embeddings.
        vocabulary : list of Label, optional
            Gives the names of labels that the items know only by URI or notation. Its other
            labels can be suggested by their names, synonyms and notes. With few items, the model
            starts from those, through a pretrained encoder.
        measured_by : list of list of str, optional
            Each item's labels from before they were corrected with a model's help. The model
            learns from the items' own labels, and `held_out_` is judged by these.
        new : list of Item, optional
            A sample of the items to be labelled. A field that they lack is not learned from.
        closed : bool
            Whether a composed heading must be in the vocabulary.
        answers : list of (Item, dict), optional
            Other items, oldest first, each with a person's yes or no to some of its labels.
        edits : list of (Item, dict), optional
            The same, for labels that a person picked out as wrong and corrected.
        by_lot : bool
            Whether `items` and `new` are one collection, divided by lot. A handful of items then
            does not make the others look unfamiliar.

        Returns
        -------
        Model
            This model, fitted.
        """
        presets.check(self.settings)
        _check_labels(items)
        kinds = (item.kind for item in items or new if item.kind != "text")
        self.kind_: Kind = next(kinds, "text")
        self._check_kind(items, "another training item")
        label_sets = (item.labels or () for item in items)
        self.labels_ = sorted(
            {label for labels in chain(label_sets, measured_by or ()) for label in labels}
        )
        self.n_used_ = len(self.labels_)
        self.heading_words_: HeadingWords | None = None
        self.unused_: UnusedLabels | None = None
        self.record_: RecordFields | None = None
        training = _Training(items, representative, vocabulary, new, closed, by_lot, cache)
        views = self._fit_from_names(training, progress) or self._fit_from_examples(
            training, progress
        )
        self.explainer_ = Explainer().fit(views[0], self._matrix(items)) if items else None
        for said, picked in ((answers, False), (edits, True)):
            asked, yes, no = answer_matrices(said, self.labels_)
            if asked:
                self.pipeline_.learn(self._views(asked), yes, no, views, picked)
        if presets.matches_names(self.settings, self.kind_) and not self.from_names_:
            self._add_unused(items, vocabulary)
        if measured_by is not None and self.has_estimate:
            truth = encode_labels(measured_by, self.labels_)
            self.pipeline_.held_out_ = replace(self.held_out_, Y=truth)
        progress("Trained", 1)
        return self

    @property
    def from_names_(self) -> bool:
        return isinstance(self.pipeline_.scorer_, NamedScorer)

    @property
    def has_estimate(self) -> bool:
        """Whether there were enough labelled items to hold some out."""
        return len(self.held_out_.scores) > 0

    @property
    def held_out_(self) -> HeldOut:
        return self.pipeline_.held_out_

    def _fit_from_names(self, training: _Training, progress: Progress) -> Views | None:
        """Return the items' views, or None if names do not suit or their encoder cannot be had."""
        items, settings, vocabulary = training.items, self.settings, training.vocabulary
        only_way = len(items) < MIN_ITEMS
        if len(items) > presets.FEW_ITEMS or not presets.may_use_names(settings, self.kind_):
            return None
        described, unused = _describe(self.labels_, vocabulary), self._unused(vocabulary)
        labels = [*described, *unused.values()]
        in_vocabulary = set(vocabulary)
        listed = np.array([label in in_vocabulary for label in labels], bool)
        if not presets.starts_from_names(settings, listed, only_way):
            return None
        # A catalogue that has no list beyond its own headings gains more from composing new ones.
        if not (unused or only_way) and are_compound(self.labels_, self._matrix(items)):
            return None
        self._check_kind(training.new, "each training item")
        sample = [*items, *training.new[:NEW_SAMPLE]]
        if not sample or not any(map(description, labels)):
            return None
        named = naming.featuriser(self.kind_, settings.encoder, labels, sample, training.cache)
        try:
            collection = named.fit_transform(sample, None, span(progress, 0, 0.8))
            meanings = naming.meanings(named, labels, span(progress, 0.8, 0.9))
        except EncoderError:
            if only_way:
                raise
            return None
        self.featuriser_: Featuriser = named
        self.labels_ += unused
        Y, own = self._matrix(items), slice(len(items))
        content = collection[0][own]
        if not only_way:
            self._choose_fields(training, [X[own] for X in collection], Y)
            collection = self._with_fields(sample, collection)
        scorer = NamedScorer(
            naming.name_fit(named, labels, meanings, collection),
            listed,
            collection,
            max(shortlist_length(Y) if items else 0, NamedScorer.keep),
        )
        views, self.pipeline_ = [X[own] for X in collection], self._pipeline()
        hierarchy = Hierarchy().fit(labels, Y)
        calibrator = AsScored(hierarchy if hierarchy.apart_.nnz else None)
        if only_way:
            self.pipeline_.fit_unchecked(scorer.fit(views, Y), calibrator, collection)
        else:
            steps = scorer, calibrator
            self.pipeline_.fit(views, Y, training.fair, span(progress, 0.9, 1), content, steps)
            if training.by_lot:
                self.pipeline_.accustom(collection)
        return views

    def _fit_from_examples(self, training: _Training, progress: Progress) -> Views:
        items, vocabulary = training.items, training.vocabulary
        check_enough(items)
        if not self.labels_:
            raise InputError("None of the training items has a label.")
        Y = self._matrix(items)
        self.featuriser_ = presets.featuriser(self.settings, self.kind_, training.cache)
        share = 0.8 if presets.uses_encoder(self.settings, self.kind_) else 0.15
        views = self.featuriser_.fit_transform(items, Y, span(progress, 0, share))
        content = views[0]
        self._choose_fields(training, views, Y)
        views = self._with_fields(items, views)
        n_learned = None
        if presets.may_compose(self.settings, self.kind_) and are_compound(self.labels_, Y):
            n_learned = len(self.labels_)
            allowed = {label.name for label in vocabulary} if training.closed else None
            scorer = self._compose(items, Y, allowed, content.shape[1])
            Y = self._matrix(items)
        described = _describe(self.labels_, vocabulary)
        if self.heading_words_:
            views.append(self.heading_words_.view(items))
        else:
            names = (
                self._names(words_of(x.name) for x in described) if self.kind_ == "text" else None
            )
            scorer = presets.scorer(self.settings, views, Y, vocabulary=described, names=names)
        hierarchy = Hierarchy().fit(described, Y)
        calibrator = presets.calibrator(
            self.settings,
            hierarchy=hierarchy if hierarchy.broader_.nnz else None,
            n_learned=n_learned,
        )
        self.pipeline_ = self._pipeline().fit(
            views, Y, training.fair, span(progress, share, 1), content, (scorer, calibrator)
        )
        return views

    def _pipeline(self) -> Pipeline:
        return Pipeline(self.settings, zero_is_blank=self.kind_ == "image")

    def _matrix(self, items: Sequence[Item]) -> LabelMatrix:
        return encode_labels((item.labels or () for item in items), self.labels_)

    def _choose_fields(self, training: _Training, views: Views, Y: LabelMatrix) -> None:
        wanted = presets.fields(self.settings)
        chosen = choose_fields(training.items, views[0], Y, training.new, wanted)
        self.record_ = RecordFields(*chosen).fit(training.items, views)

    def _compose(
        self, items: Sequence[Item], Y: LabelMatrix, allowed: set[str] | None, text_width: int
    ) -> Scorer:
        """Add composed headings to `labels_`, and return the scorer that can propose them."""
        assert self.record_
        parts = HeadingParts().fit(self.labels_, Y, allowed)
        names = [self._names(each) for each in (self.labels_, parts.mains_, parts.tails_)]
        self.labels_ += parts.composed
        self.heading_words_ = HeadingWords().fit(items, parts, self.record_)
        words, fields = self.heading_words_.words_.shares_, self.record_.columns(text_width)
        return presets.heading_scorer(self.settings, Y, parts, names, words, fields)

    def _unused(self, vocabulary: Sequence[Label]) -> dict[str, Label]:
        """The vocabulary's other labels, under the kind of name that the items' labels have."""
        described = _describe(self.labels_, vocabulary)
        pairs = list(zip(self.labels_, described, strict=True))[: self.n_used_]
        key = max(_KEYS[::-1], key=lambda key: sum(getattr(x, key) == name for name, x in pairs))
        known, taken = set(described), set(self.labels_)
        named = {getattr(x, key) or x.name: x for x in vocabulary if x not in known}
        return {name: label for name, label in named.items() if name not in taken}

    def _add_unused(self, items: Sequence[Item], vocabulary: Sequence[Label]) -> None:
        if vocabulary and (unused := self._unused(vocabulary)):
            labels = [*_describe(self.labels_, vocabulary), *unused.values()]
            self.unused_ = UnusedLabels(len(self.labels_), self.settings.seed).fit(
                labels, items, self.held_out_, self._text_encoder
            )
            self.labels_ += unused
            self.pipeline_.widen(len(self.labels_))

    @property
    def _text_encoder(self) -> Featuriser | None:
        return getattr(self.featuriser_, "encoder", None)

    def _names(self, names: Iterable[str]) -> Views:
        return self._record_views(as_items(list(names)))

    def _views(self, items: Sequence[Item]) -> Views:
        views = self._record_views(items)
        return [*views, self.heading_words_.view(items)] if self.heading_words_ else views

    def _record_views(self, items: Sequence[Item]) -> Views:
        return self._with_fields(items, self.featuriser_.transform(items))

    def _with_fields(self, items: Sequence[Item], views: Views) -> Views:
        return self.record_.join(items, views) if self.record_ else views

    def _check_kind(self, items: Sequence[Item], what: str) -> None:
        for item in items:
            # An item with no content at all is a blank of any kind.
            if item.kind != self.kind_ and (item.kind != "text" or item.text):
                raise InputError(
                    f"Item {item.id} is {_KINDS[item.kind]}, but {what} is {_KINDS[self.kind_]}."
                )


def check_enough(items: Sequence[Item]) -> None:
    """Fewer items than this give no estimate."""
    if len(items) < MIN_ITEMS:
        raise InputError(
            f"Training needs at least {MIN_ITEMS} labelled items, and has {len(items)}."
        )


def _check_labels(items: Sequence[Item]) -> None:
    for item in items:
        if not item.can_train:
            raise InputError(f"Item {item.id} has no labels given by a person to learn from.")


def _describe(labels: Sequence[str], vocabulary: Sequence[Label]) -> list[Label]:
    known = {getattr(label, key): label for key in _KEYS for label in vocabulary}
    return [known.get(label) or Label(label) for label in labels]
