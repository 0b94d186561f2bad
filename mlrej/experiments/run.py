"""Running an experiment."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from pickle import PicklingError
from typing import Any, NamedTuple, get_args

import joblib

from mlrej.errors import InputError
from mlrej.evaluation.trial import CutBy, Trial
from mlrej.experiments import datasets
from mlrej.experiments import methods as method_lists
from mlrej.experiments.datasets import Dataset
from mlrej.experiments.fingerprints import environment, fingerprint
from mlrej.experiments.fitting import run_once
from mlrej.experiments.folder import Folder, Key
from mlrej.experiments.methods import Method, scoring_part
from mlrej.experiments.results import Results
from mlrej.experiments.splits import Design, Split
from mlrej.formats import ReadOptions
from mlrej.method import check_option
from mlrej.settings import Settings
from mlrej.utils.progress import Progress, silent

_USUAL_JOBS = 4
"""Each worker holds a model, so more than this are started only when asked for."""


def run_experiment(
    collections: Any,
    *,
    scorers: Any = "",
    thresholds: Any = "",
    reliability: Any = "",
    settings: Settings | None = None,
    methods: Mapping[str, Settings] | None = None,
    runs: int = 1,
    folds: int | None = None,
    test_share: float | None = None,
    train_share: float = 1.0,
    splitter: Any = None,
    cut: CutBy = "rank",
    seed: int = 0,
    jobs: int | None = None,
    folder: str | Path | None = None,
    progress: Progress = silent,
    options: ReadOptions | None = None,
) -> Results:
    """Train and test every method on every collection, in each of several runs.

    Parameters
    ----------
    collections : one collection, a list of them, or a dict by name
        Each is a file, a list of items or `(X, Y)`; with a test part, `(train, test)` or
        `(X, Y, X_test, Y_test)`.
    scorers, thresholds, reliability : one method, a list of them, or a dict by name
        Every combination is tried. Each is a name or a method of your own; "" is the preset's.
    settings : Settings, optional
        The preset, the F measure and all else that the combinations share.
    methods : dict of str to Settings, optional
        Whole methods by name, in place of the combinations.
    runs : int
        How many random splits to draw, or how often to repeat the folds.
    folds : int, optional
        Cross-validate over all the items.
    test_share : float, optional
        Test on this share of all the items. By default on the test part, or else on 0.3.
    train_share : float
        Train each run on a random share of its training items.
    splitter : scikit-learn splitter or function, optional
        A function is given the sizes of the training part and of the whole collection, and returns
        pairs of training rows and test rows.
    cut : {"rank", "threshold"}
        Reject exactly floor(r_max * n) items, or by a threshold that is set on the training items.
    seed : int
        Run i, counted from 0, gives its methods `seed + i`.
    jobs : int, optional
        The number of worker processes. By default one for each core, up to four.
    folder : str or Path, optional
        Keeps each finished run, so that the same call goes on where it was stopped.
    progress : callable, optional
        Called with a line of text and the share that is done. `print` will do.
    options : ReadOptions, optional
        How to read the files.

    Returns
    -------
    Results
    """
    design = Design(runs, folds, test_share, train_share, splitter, seed)
    if cut not in get_args(CutBy):
        raise InputError("The cut must be by rank or threshold.")
    if jobs not in (None, -1):
        check_option("jobs", jobs, 1, whole=True)
    chosen = _methods(settings, methods, scorers, thresholds, reliability)
    data = datasets.named(collections, options)
    splits = {name: design.splits(name, each) for name, each in data.items()}
    keys = [(c, m, run) for c in data for m in chosen for run in range(1, len(splits[c]) + 1)]
    kept = None if folder is None else Folder(Path(folder))
    with kept.opened(_facts(data, splits, chosen, cut)) if kept else nullcontext():
        trials = {key: kept.load(key) for key in keys if kept and kept.has(key)}
        tasks = _tasks([key for key in keys if key not in trials], data, splits, chosen, cut)
        done = f"Going on: {len(trials)} of {len(keys)} curves are done" if trials else "Starting"
        progress(done, round(len(trials) / len(keys), 3))
        for task, found in _finished(tasks, jobs):
            for method, trial in found.items():
                trials[key := (task.collection, method, task.run)] = trial
                if kept:
                    kept.save(key, trial)
            step = f"{task.collection}, run {task.run} of {len(splits[task.collection])}"
            progress(step, round(len(trials) / len(keys), 3))
    parts = {name: each.parts for name, each in chosen.items()}
    return Results({key: trials[key] for key in keys}, parts)


class _Task(NamedTuple):
    collection: str
    run: int
    arguments: tuple[Any, ...]
    """For `run_once`."""


def _methods(
    settings: Settings | None, methods: Mapping[str, Settings] | None, *choices: Any
) -> dict[str, Method]:
    is_default = [isinstance(each, str) and not each for each in choices]
    if methods is None:
        base = settings or Settings()
        usual = (base.scorer, base.thresholds, base.reliability)
        wanted = (u if d else c for c, u, d in zip(choices, usual, is_default, strict=True))
        chosen = method_lists.combinations(base, *wanted)
    elif settings or not all(is_default):
        raise InputError("Give whole methods, or the parts to combine, but not both.")
    else:
        chosen = method_lists.listed(methods)
    for each in chosen.values():
        method_lists.check(each.settings)
    return chosen


def _facts(
    data: dict[str, Dataset], splits: dict[str, list[Split]], chosen: dict[str, Method], cut: CutBy
) -> dict[Key, dict[str, str]]:
    """Everything that each result depends on, by the words that an error would use for it."""
    shared = {f"the version of {name}": each for name, each in environment().items()}
    methods = {name: fingerprint(replace(each.settings, seed=0)) for name, each in chosen.items()}
    facts = {}
    for name, each in data.items():
        items = fingerprint((each.X, each.Y, each.labels, each.vocabulary))
        for run, split in enumerate(map(fingerprint, splits[name]), 1):
            for method, code in methods.items():
                facts[name, method, run] = {
                    f"the items of '{name}'": items,
                    f"the method '{method}'": code,
                    f"the split or seed of run {run} on '{name}'": split,
                    "the kind of cut": cut,
                    **shared,
                }
    return facts


def _tasks(
    keys: list[Key],
    data: dict[str, Dataset],
    splits: dict[str, list[Split]],
    chosen: dict[str, Method],
    cut: CutBy,
) -> list[_Task]:
    """One for each collection, run and scorer, with the methods that are still to be done."""
    groups: dict[tuple[str, int, Settings], dict[str, Settings]] = defaultdict(dict)
    # Run by run, so that a method that fails on some collection does so early.
    for collection, method, run in sorted(keys, key=lambda key: key[2]):
        settings = chosen[method].settings
        groups[collection, run, scoring_part(settings)][method] = settings
    return [
        _Task(name, run, (data[name], splits[name][run - 1], methods, cut))
        for (name, run, _), methods in groups.items()
    ]


def _finished(tasks: list[_Task], jobs: int | None) -> Iterator[tuple[_Task, dict[str, Trial]]]:
    if not tasks:
        return
    wanted = joblib.effective_n_jobs(jobs) if jobs else min(joblib.cpu_count(), _USUAL_JOBS)
    workers = joblib.Parallel(
        min(wanted, len(tasks)), return_as="generator_unordered", batch_size=1, max_nbytes=None
    )
    try:
        for number, trials in workers(joblib.delayed(_do)(*each) for each in enumerate(tasks)):
            yield tasks[number], trials
    except PicklingError as error:
        raise InputError("A method cannot be sent to other processes. Use one job.") from error


def _do(number: int, task: _Task) -> tuple[int, dict[str, Trial]]:
    try:
        return number, run_once(*task.arguments)
    except InputError as error:
        raise InputError(f"{task.collection}, run {task.run}: {error}") from error
