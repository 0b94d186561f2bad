"""Repeated runs of the Compare page's methods, as an experiment on a project's labelled items."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from mlrej import presets
from mlrej.collection import Item
from mlrej.errors import InputError, ProjectError
from mlrej.evaluation.trial import Trial
from mlrej.experiments.datasets import Dataset
from mlrej.experiments.fingerprints import fingerprint
from mlrej.experiments.folder import ChangedError, Folder
from mlrej.experiments.results import Results
from mlrej.formats.score_matrix import ScoreMatrix
from mlrej.project import comparing
from mlrej.project.comparing import Contender
from mlrej.project.store.store import Store
from mlrej.project.workflows.training_items import training_set
from mlrej.reject import MEASURES
from mlrej.scores import Scores
from mlrej.thresholds import RULES
from mlrej.utils.progress import Progress, silent

TRAIN_SHARE = 0.8
"""Of the training items in each run, where there is a test part."""
_COLLECTION = "project"


def repeat(
    store: Store, contenders: Sequence[Contender], runs: int, progress: Progress = silent
) -> None:
    """Train each scorer anew in every run. One that the project cannot train keeps its scores."""
    from mlrej.experiments.run import run_experiment

    folder, test = _folder(store, contenders), contenders[0].test
    for earlier in set(folder.parent.glob("*")) - {folder}:
        shutil.rmtree(earlier)
    given = {model: _stored_scores(store, model, test) for model in _untrainable(store, contenders)}
    methods = {}
    for each in contenders:
        trained = store.models.info(each.model).settings
        methods[_key(each)] = replace(
            trained,
            objective=each.objective,
            beta=each.beta,
            scorer=given.get(each.model, trained.scorer),
            thresholds=RULES.find(each.thresholds, importing=False),
            reliability=MEASURES.find(each.reliability, importing=False),
        )
        presets.check(trained)  # A name from the project must be one of ours.
    data = _dataset(store, test, list(given.values()))

    def run() -> None:
        run_experiment(
            {_COLLECTION: data},
            methods=methods,
            runs=runs,
            train_share=1 if test is None else TRAIN_SHARE,
            jobs=1,  # Cancelling ends this process alone.
            folder=folder,
            progress=lambda step, done: progress("Training and testing", done),
        )

    try:
        run()
    except ChangedError:  # Of mlrej, or of a user's method.
        shutil.rmtree(folder)
        run()


def repeated(store: Store, contenders: Mapping[str, Contender], runs: int) -> Results | None:
    """The finished runs by these names, or None if any are lacking for today's items."""
    listed = list(contenders.values())
    folder, title = Folder(_folder(store, listed)), comparing.title(store, listed[0].test)
    try:
        trials = {
            (title, name, run): trial
            for name, each in contenders.items()
            for run, trial in enumerate(_load(folder, folder.changed_at(), _key(each), runs), 1)
        }
    except (FileNotFoundError, InputError):  # A damaged run is made again, like a missing one.
        return None
    return Results(
        trials, {name: comparing.parts(store, each) for name, each in contenders.items()}
    )


@lru_cache(maxsize=20)
def _load(folder: Folder, changed_at: int, method: str, runs: int) -> list[Trial]:
    return [folder.load((_COLLECTION, method, run)) for run in range(1, runs + 1)]


def _key(contender: Contender) -> str:
    return " ".join(map(str, contender))


def _untrainable(store: Store, contenders: Sequence[Contender]) -> list[int]:
    return sorted({each.model for each in contenders if store.models.info(each.model).source})


def _folder(store: Store, contenders: Sequence[Contender]) -> Path:
    state = store.version, contenders[0].test, _untrainable(store, contenders)
    return store.folder / "runs" / fingerprint(state)[:16]


def _dataset(store: Store, test: int | None, given: list[ScoreMatrix]) -> Dataset:
    """The items that estimates go by and that all of `given` cover, with their rows as IDs."""
    data, covered = training_set(store), [set(each.ids) for each in given]
    fair = [
        replace(item, id=str(row), labels=labels)
        for row, item, is_fair, labels in zip(*data, strict=True)
        if is_fair
    ]
    parts: list[list[Item]] = [fair]
    if test is not None:
        parts.append([replace(item, id=str(row)) for row, item in store.items.in_batch(test)])
    parts = [[item for item in part if all(item.id in ids for ids in covered)] for part in parts]
    if not all(parts):
        raise ProjectError("These scorers have no labelled items in common.")
    return replace(Dataset.of(tuple(parts)), vocabulary=store.labels.listed())


def _stored_scores(store: Store, model: int, test: int | None) -> ScoreMatrix:
    info, names = store.models.info(model), comparing.label_names(store, model)
    if len({*names, ""}) <= len(names):
        raise ProjectError(
            f"Labels have been merged or retired since {info.source} was added. Add it again."
        )
    trained = store.models.held_out(info)
    parts = [(trained.rows, trained.held_out.scores)]
    if test is not None and (tested := store.models.decisions(info, test)):
        parts.append((tested.rows, tested.scores))
    rows = np.concatenate([rows for rows, _ in parts])
    scores = Scores.concatenate(Scores(x.labels, x.values, x.n_labels) for _, x in parts)
    return ScoreMatrix([str(row) for row in rows], names, scores)
