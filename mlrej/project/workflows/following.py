"""Learning from people's work as it comes in, for the suggestions on the items ahead.

Nothing here changes what is accepted automatically: that takes a model that a person puts in use.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from mlrej import presets
from mlrej.calibration.lessons import MOST_ITEMS
from mlrej.collection import Answered, Item, chunks
from mlrej.errors import EncoderError, InputError, MlrejError
from mlrej.estimate import Estimate
from mlrej.evaluation.learning import ENOUGH_WITH_NAMES
from mlrej.model import Model
from mlrej.project.store.batches import Batch
from mlrej.project.store.guesses import Guess, Guessed
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.workflows.guessing import version
from mlrej.project.workflows.scored_batch import applied
from mlrej.project.workflows.training_items import answered_items, tagged_since, training_set
from mlrej.scores import Decisions
from mlrej.settings import DEFAULT_MIN_QUALITY, Settings
from mlrej.suggestions import suggestions
from mlrej.training import NEW_SAMPLE
from mlrej.utils.progress import Progress, silent

_SUGGESTIONS = 7
_AHEAD = 60
_FIRST_SAMPLE, _GROWTH = 16, 4
_READ_AT_ONCE = 32
_LEAST_FOR_ESTIMATE = 10
_LEAST_FOR_VERDICT = ENOUGH_WITH_NAMES - 3
"""A little early, so that the verdict is there when the first batch ends."""
_MOST_LATE_LABELS, _RIVALS = 2000, 200
_LEAST_LATE_PROBABILITY = 0.05


class Follower:
    """Each `step` does a few seconds of work at most, so that new tags are soon heard."""

    def __init__(self, store: Store, progress: Progress = silent) -> None:
        self._store, self._progress = store, progress
        self._settings = Settings()
        self._heard = ""
        self._first_model: Model | None = None
        self._sample: list[Item] = []
        """Unlabelled items that the encoder has read. They show what is usual in the collection."""
        self._used = 0
        self._unread = self._unlabelled_by_lot()

    def step(self) -> bool:
        """Returns whether there was anything to do."""
        now = version(self._store)
        has_grown = len(self._sample) >= min(_GROWTH * self._used, NEW_SAMPLE) > self._used
        if now == self._heard and not has_grown:
            return self._read_on()
        self._heard, self._used = now, len(self._sample)
        model = self._store.models.in_use
        try:
            guessed = self._refine() if model else self._start()
        except MlrejError:  # A damaged model is reported where its own suggestions are shown.
            guessed = Guessed()
        guessed.version = now
        self._store.guesses.write(guessed)
        return True

    def _read_on(self) -> bool:
        """Embed more of the collection, so that training will not have to."""
        model = self._first_model
        if model is None or not model.from_names_ or self._store.models.in_use:
            return False
        items = next(self._unread, [])
        if not items:
            # What is left over of the sample counts as growth, once.
            self._heard = self._heard if self._used == len(self._sample) else ""
            return not self._heard
        model.featuriser_.transform(items)
        self._sample += items[: NEW_SAMPLE - len(self._sample)]
        return True

    def _unlabelled_by_lot(self) -> Iterator[list[Item]]:
        batches = self._store.batches
        rows = [row for each in batches.all() if not each.test for row in batches.rows(each.id)]
        for some in chunks(np.random.default_rng(0).permutation(rows).tolist(), _READ_AT_ONCE):
            yield self._store.items.get(some)

    def _start(self) -> Guessed:
        """Before there is a model, one is fitted afresh on all the tags."""
        store, data = self._store, training_set(self._store)
        rows = store.queue.ahead(_AHEAD if self._sample else _FIRST_SAMPLE)
        ahead, vocabulary = store.items.get(rows), store.labels.listed()
        new = {item.id: item for item in (*self._sample, *ahead)}
        for item in data.items:
            new.pop(item.id, None)
        if not self._sample:
            self._sample, self._used = ahead, len(ahead)
        try:
            self._first_model = model = Model(self._settings).fit(
                data.items,
                data.representative,
                self._progress,
                vocabulary=vocabulary,
                new=list(new.values()),
                closed=store.labels.closed,
            )
        except EncoderError:
            self._settings, self._heard = replace(self._settings, encoder="none"), ""
            return Guessed(from_names=False)
        except InputError:  # There is too little to learn from.
            return Guessed(from_names=False)
        numbers = [store.labels.find(name) for name in model.labels_]
        guessed = Guessed(from_names=model.from_names_)
        guessed.by_row = dict(zip(rows, _guesses(model.decide(ahead), numbers), strict=True))
        if data.representative.sum() >= _LEAST_FOR_ESTIMATE:
            guessed.f_now = float(Estimate.of(model.decider(), model.held_out_).curve([0]).f[0])
            is_good = len(data.items) >= _LEAST_FOR_VERDICT and guessed.f_now >= DEFAULT_MIN_QUALITY
            was_good = store.guesses.read().names_suffice
            guessed.names_suffice = model.from_names_ and (is_good or was_good)
        return guessed

    def _refine(self) -> Guessed:
        """A model's scores are corrected by what people have said since it was trained."""
        store = self._store
        if (batch := _under_review(store)) is None:
            return Guessed()
        info = store.models.info(batch.cut.model) if batch.cut else store.models.required()
        guessed = Guessed(model=info.id)
        if batch.cut:
            rates = np.array([0, batch.cut.r_max])
            guessed.f_now, at_end = (
                applied(store, batch).trade_off().forecast(rates).finished_f.tolist()
            )
            guessed.f_at_end = at_end if batch.cut.mode == "tagging" else None
        rows = store.batches.of_rows(store.queue.ahead(_AHEAD)).get(batch, [])
        if info.source or not rows:
            return guessed
        model, trained = store.models.model(info), store.models.held_out(info)
        ahead, tagged = store.items.get(rows), tagged_since(store, trained.rows)[-MOST_ITEMS:]
        said = [*answered_items(store, trained.rows).answers, *_as_answers(model, tagged)]
        # The model knows its labels by the names that they had when it was trained.
        old = dict(zip(store.labels.names(trained.label_numbers), model.labels_, strict=True))
        said = [(item, {old.get(k, k): yes for k, yes in each.items()}) for item, each in said]
        objective = batch.cut.objective if batch.cut else info.settings.objective
        decisions = store.models.deciders(info)[objective].decide(model.revised(ahead, said))
        own, late = _guesses(decisions, trained.label_numbers), self._late(info, ahead, tagged)
        for row, some, others in zip(rows, own, late, strict=True):
            guessed.by_row[row] = sorted(some + others, key=lambda guess: -guess[1])
        return guessed

    def _late(self, info: ModelInfo, ahead: list[Item], tagged: list[Item]) -> list[list[Guess]]:
        """Labels that were listed after training start from their names."""
        store, nothing = self._store, [list[Guess]() for _ in ahead]
        trained = store.models.held_out(info)
        names = set(store.labels.names(trained.label_numbers))
        late = [label for label in store.labels.listed() if label.name not in names]
        settings = Settings(encoder=info.settings.encoder)
        usable = presets.may_use_names(info.settings, ahead[0].kind)
        if not 0 < len(late) <= _MOST_LATE_LABELS or not usable or self._settings.encoder:
            return nothing
        known = store.labels.by_number()
        commonest = np.argsort(-trained.held_out.Y.sum(axis=0), kind="stable")[:_RIVALS]
        rivals = [known[n] for at in commonest if (n := trained.label_numbers[at]) in known]
        if not self._sample:
            self._sample = [item for items in islice(self._unread, 6) for item in items]
        try:
            model = Model(settings).fit(
                tagged[-presets.FEW_ITEMS :],
                progress=self._progress,
                vocabulary=[*late, *rivals],
                new=[*ahead, *self._sample],
            )
        except EncoderError:
            self._settings = replace(self._settings, encoder="none")
            return nothing
        wanted = {label.name for label in late}
        numbers = [store.labels.find(name) if name in wanted else None for name in model.labels_]
        return [
            [(n, p, likely, -1) for n, p, likely, _ in some if p >= _LEAST_LATE_PROBABILITY]
            for some in _guesses(model.decide(ahead), numbers)
        ]


def _under_review(store: Store) -> Batch | None:
    if rows := store.queue.ahead(1):
        return next(iter(store.batches.of_rows(rows)))
    return next(
        (each for each in store.batches.all() if store.questions.count(each.id).waiting), None
    )


def _as_answers(model: Model, tagged: list[Item]) -> list[Answered]:
    """A tag says no to every other label on the item's shortlist."""
    return [
        (item, {model.labels_[n]: False for n in listed} | dict.fromkeys(item.labels or (), True))
        for item, listed in zip(tagged, model.scores(tagged).labels.tolist(), strict=True)
    ]


def _guesses(decisions: Decisions, numbers: Sequence[int | None]) -> list[list[Guess]]:
    """Leaves out the labels that have no number, and blank items' labels."""
    found = suggestions(decisions, [""] * len(numbers), _SUGGESTIONS)
    blank = decisions.scores.blank
    return [
        [
            (number, round(each.probability, 3), each.likely, each.column)
            for each in some
            if (number := numbers[each.column]) and not (blank is not None and blank[row])
        ]
        for row, some in enumerate(found)
    ]
