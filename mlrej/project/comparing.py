"""Comparing ways of deciding on the scores that a project's models have left in it."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mlrej import presets
from mlrej.comparison import Comparison, compare
from mlrej.decider import Decider, FittedRules
from mlrej.errors import ProjectError
from mlrej.evaluation import chance
from mlrej.experiments.methods import Parts
from mlrej.experiments.results import Results
from mlrej.project.store.models import ModelInfo
from mlrej.project.store.store import Store
from mlrej.project.workflows.scored_batch import ScoredBatch
from mlrej.reject import MEASURES
from mlrej.scores import Ints, LabelMatrix, Scores
from mlrej.settings import Objective, Settings
from mlrej.suggestions import renamed_truth
from mlrej.thresholds import RULES


class Contender(NamedTuple):
    """A model's scores, and how to decide on them.

    Parameters
    ----------
    model : int
        The model's ID.
    thresholds, reliability : str
        Names in `RULES` and `MEASURES`, or installed ones. An empty one means the preset's choice.
    objective, beta
        The F measure.
    test : int, optional
        The batch to measure on. Without one, the result is an estimate from the training items.
    """

    model: int
    thresholds: str = ""
    reliability: str = ""
    objective: Objective = "micro"
    beta: float = 1.0
    test: int | None = None


def spelt_out(store: Store, contender: Contender) -> Contender:
    """The same contender with the preset's choices named."""
    usual = presets.decider(
        Settings(store.models.info(contender.model).settings.preset, contender.objective)
    )
    return contender._replace(
        thresholds=contender.thresholds or usual.thresholds,
        reliability=contender.reliability or usual.reliability,
    )


def judge(project: Store, contender: Contender) -> Comparison:
    """The contender's curve in `project`, in steps of half a per cent.

    Parameters
    ----------
    project : Project
    contender : Contender

    Returns
    -------
    Comparison
        Its `at` gives the figures at one rate.
    """
    return _judge(project, spelt_out(project, contender), project.labels.version)


def as_results(project: Store, contenders: Mapping[str, Contender]) -> Results:
    """The contenders as an experiment of one run, for its statistics, tables and figures.

    Parameters
    ----------
    project : Project
    contenders : dict of str to Contender
        By the name to show.

    Returns
    -------
    Results
    """
    trials = {
        (title(project, each.test), name, 1): judge(project, each).trial
        for name, each in contenders.items()
    }
    return Results(trials, {name: parts(project, each) for name, each in contenders.items()})


def title(store: Store, test: int | None) -> str:
    return f"{store.name} ({'estimate' if test is None else 'test part'})"


def scorer_name(model: ModelInfo) -> str:
    settings = model.settings
    made_by = ", ".join(filter(None, (settings.preset, settings.scorer, settings.encoder)))
    return f"{model.source or made_by} #{model.id}"


def parts(store: Store, contender: Contender) -> Parts:
    named = spelt_out(store, contender)
    return Parts(scorer_name(store.models.info(named.model)), named.thresholds, named.reliability)


@lru_cache(maxsize=32)
def warning(store: Store, model: int) -> str:
    """What seems wrong with scores that were made elsewhere, if anything."""
    if not (info := store.models.info(model)).source:
        return ""
    held_out = store.models.held_out(info).held_out
    return chance.warning(held_out.scores, held_out.Y)


def label_names(store: Store, model: int) -> list[str]:
    """Today's name for each of a model's labels; empty for a retired one."""
    return store.labels.names(store.models.held_out(store.models.info(model)).label_numbers)


@lru_cache(maxsize=32)
def _judge(store: Store, contender: Contender, vocabulary: str) -> Comparison:
    model, thresholds, reliability, objective, beta, test = contender
    info = store.models.info(model)
    rule = RULES.find(thresholds, importing=False)
    measure = MEASURES.find(reliability, importing=False)
    trained, names = store.models.held_out(info), label_names(store, model)
    rows, tested = trained.rows[trained.held_out.representative], None
    if test is not None:
        rows, tested = _test_part(store, model, test, vocabulary)
    found = compare(
        Decider(rule, measure, objective, beta, info.settings.seed),
        trained.held_out,
        tested,
        rules=_rules(store, model, thresholds, objective, beta),
        names=names,
    )
    # Each model has its own columns for labels that no item has, so only true labels count.
    true = [found.estimate.Y.indices, renamed_truth(trained.held_out.Y, names).indices]
    n_labels = len(np.union1d(*true))
    return replace(found, trial=replace(found.trial, items=rows, n_labels=n_labels))


@lru_cache(maxsize=32)
def _rules(*key: object) -> FittedRules:
    return {}


@lru_cache(maxsize=8)
def _test_part(
    store: Store, model: int, batch: int, vocabulary: str
) -> tuple[Ints, tuple[Scores, LabelMatrix]]:
    scored = ScoredBatch(store, store.batches.get(batch), store.models.info(model), "micro", None)
    if scored.truth is None or not len(scored.rows):
        raise ProjectError(f"Model {model} has no labelled test items there that it never saw.")
    return scored.rows, (scored.stored.scores, scored.truth)
