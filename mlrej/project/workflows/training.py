"""From a project's labelled items to a saved model, and from a model to scored batches."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from mlrej import presets
from mlrej.collection import Item
from mlrej.decider import Decider
from mlrej.errors import InputError
from mlrej.estimate import Estimate
from mlrej.evaluation.learning import learning_curve
from mlrej.external_scores import ExternalScores
from mlrej.formats import Report
from mlrej.formats.score_matrix import read_score_matrix
from mlrej.model import Model
from mlrej.project.store.decisions import BatchDecisions, HeldOutDecisions
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.workflows.cutting import replace_lost_cuts
from mlrej.project.workflows.importing import Import
from mlrej.project.workflows.pruning import prune
from mlrej.project.workflows.training_items import answered_items, training_set
from mlrej.scores import Ints
from mlrej.settings import Objective, Settings
from mlrej.streaming import new_sample, score_all
from mlrej.training import NEW_SAMPLE, check_enough
from mlrej.utils.progress import Progress, silent, span
from mlrej.utils.temporary_files import building

_LEAST_REPRESENTATIVE = 5


def train(
    store: Store, settings: Settings, progress: Progress = silent, use: bool = True
) -> ModelInfo:
    """Train on the labelled items and score every batch."""
    # Of a user's scorer that is trained for comparison, only the scores are kept.
    source = "" if use or isinstance(settings.scorer, str) else str(settings.scorer)
    saved = replace(settings, scorer="") if source else settings
    saved.check_savable()
    if presets.decider(settings).needs_truth:
        raise InputError("The oracle needs the true labels, so it cannot label a collection.")
    progress("Reading the items", 0)
    last_said = store.questions.last, store.edits.last
    last_tag, data = store.tags.last, training_set(store)
    check_enough(data.items)
    if data.representative.sum() < _LEAST_REPRESENTATIVE:
        raise InputError(
            "Quality cannot be estimated from reviewed items alone. "
            "Add labelled items, or tag a first batch."
        )
    waiting = sum(batch.size for batch in store.batches.all())
    # With an encoder, learning from an item takes about as long as labelling one.
    weight = 1 if store.items.kind == "image" or settings.preset == "best" else 8
    share = weight * len(data.items) / max(weight * len(data.items) + waiting, 1)
    model = Model(settings).fit(
        data.items,
        data.representative,
        span(progress, 0, share),
        vocabulary=store.labels.listed(),
        measured_by=data.measured_by,
        new=_newest_items(store, data.rows),
        closed=store.labels.closed,
        by_lot=_is_by_lot(store, data.rows[data.representative]),
        **answered_items(store, data.rows)._asdict(),
    )
    model.settings = saved
    info = _add(store, model, data.rows, last_tag, span(progress, share, 1), use, source)
    store.models.keep_last_said(info, *last_said)
    return info


def import_scores(
    store: Store, path: Path, settings: Settings | None = None, add_items: bool = False
) -> tuple[ModelInfo, list[str]]:
    """Keep scores made elsewhere as a model. Also returns notes on what did not match.

    The file must cover every item that is still to be labelled. With `add_items`, IDs that the
    collection lacks join it as unlabelled items.
    """
    last_tag, data = store.tags.last, training_set(store)
    taught = {item.id for item in data.items}
    others = [Item(id_) for id_ in store.items.ids() if id_ not in taught]
    pairs = zip(data.items, data.measured_by, strict=True)
    labelled = [replace(item, labels=labels) for item, labels in pairs]
    representative = np.pad(data.representative, (0, len(others)))
    model = ExternalScores(settings or Settings()).fit_scores(
        read_score_matrix(path), labelled + others, representative, further_ids=add_items
    )
    model.scores(others)  # Refuses a file that leaves items out, before anything is changed.
    if model.further_ids_:
        Import(store, path.name).run(map(Item, model.further_ids_), Report())
    return _add(
        store, model, data.rows[model.used_], last_tag, use=False, source=path.name
    ), model.notes_


def label(store: Store, progress: Progress = silent) -> None:
    """Score, with the model in use, the batches that it has not seen."""
    models = store.models
    info = models.required()
    if not all(models.has_decided(info.folder, batch.id) for batch in store.batches.all()):
        parts = models.model(info), models.held_out(info), models.deciders(info)
        _score_batches(store, info.folder, *parts, progress)
    replace_lost_cuts(store, info)


def draw_learning_curve(store: Store, info: ModelInfo, progress: Progress = silent) -> None:
    data = training_set(store)
    if not np.array_equal(data.rows, store.models.held_out(info).rows):
        raise InputError("The labelled items have changed. Train again first.")
    curve = learning_curve(store.models.model(info), data.items, progress)
    store.models.keep_learning_curve(info, curve)


def lacking_fields(store: Store, info: ModelInfo) -> list[str]:
    """The fields that a model relies on and that the newest batch mostly lacks."""
    if not (store.models.fields(info).used and store.models.can_label(info)):
        return []
    return store.models.model(info).lacking(_newest_items(store, store.models.held_out(info).rows))


def _is_by_lot(store: Store, labelled: Ints) -> bool:
    batches = store.batches.all()
    return bool(batches) and store.batches.was_drawn_with(batches[-1], labelled)


def _newest_items(store: Store, trained: Ints) -> list[Item]:
    """A sample of the last batch that has items to label."""
    for batch in sorted(store.batches.all(), reverse=True):
        if len(rows := np.setdiff1d(store.batches.rows(batch.id), trained)):
            spread = store.items.stream(rows[:: len(rows) // NEW_SAMPLE + 1])
            return new_sample(item for _, item in spread)
    return []


def _add(
    store: Store,
    model: Model,
    rows: Ints,
    last_tag: int,
    progress: Progress = silent,
    use: bool = True,
    source: str = "",
) -> ModelInfo:
    progress("Estimating the quality", 0)
    deciders, decided = {}, {}
    for objective in get_args(Objective):
        decider = presets.decider(replace(model.settings, objective=objective))
        decisions = Estimate.of(decider, model.held_out_).decisions
        decided[objective] = decisions.chosen, decisions.reliability
        deciders[objective] = decider.fit(model.held_out_)
    with building(store.models.folder) as folder:
        store.models.write(folder, None if source else model, deciders)
        with store.writing():
            numbers = [store.labels.number(name) for name in model.labels_[: model.n_used_]]
            numbers += store.labels.reserve(model.labels_[model.n_used_ :])
        trained = HeldOutDecisions(rows, numbers, model.held_out_, decided)
        _score_batches(store, folder.name, model, trained, deciders, progress)
        info = store.models.add(folder, model.settings, trained, last_tag, source, use)
    store.models.keep_fields(info, model.fields_)
    if use:
        replace_lost_cuts(store, info)
    prune(store)
    return info


def _score_batches(
    store: Store,
    folder: str,
    model: Model,
    trained: HeldOutDecisions,
    deciders: dict[Objective, Decider],
    progress: Progress,
) -> None:
    batches = [
        batch for batch in store.batches.close() if not store.models.has_decided(folder, batch.id)
    ]
    rejected_and_tagged = np.intersect1d(
        trained.rows[~trained.held_out.representative],
        np.append(store.tags.tagged_rows(), store.edits.whole_rows()),
    )
    total, done = max(sum(batch.size for batch in batches), 1), 0
    for batch in batches:
        # Read once, since items may be removed while they are being scored.
        in_batch = store.batches.rows(batch.id)
        rows = in_batch[~np.isin(in_batch, trained.rows)]
        unseen = (item for _, item in store.items.stream(rows, with_removed=True))
        step = span(progress, done / total, (done + batch.size) / total)
        scores = score_all(model, unseen, step, batch.size)[1]
        done += batch.size
        decided = {}
        for objective, decider in deciders.items():
            decisions = decider.decide(scores)
            decided[objective] = decisions.chosen, decisions.reliability
        remainder = bool(np.isin(rejected_and_tagged, in_batch).any())
        scored = BatchDecisions(rows, trained.label_numbers, scores, decided, remainder)
        scored.save(store.models.decisions_path(folder, batch.id))
