"""One run of one scorer: a single fit, then every rule and measure on its scores."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from mlrej import presets
from mlrej.classifier import RejectClassifier
from mlrej.decider import FittedRules
from mlrej.errors import InputError
from mlrej.evaluation.trial import TOP, CutBy, Trial
from mlrej.experiments.datasets import Dataset
from mlrej.experiments.methods import given_scores, scoring_part
from mlrej.experiments.splits import Split
from mlrej.external_scores import ExternalScores
from mlrej.method import probabilities
from mlrej.model import Model
from mlrej.scores import HeldOut, LabelMatrix, Scores, encode_labels
from mlrej.settings import OwnMethod, Settings
from mlrej.training import NEW_SAMPLE


def run_once(
    data: Dataset, split: Split, methods: Mapping[str, Settings], cut: CutBy
) -> dict[str, Trial]:
    """All `methods` have one scorer. Those that differ only in their measure share a rule too."""
    scoring = replace(scoring_part(next(iter(methods.values()))), seed=split.seed)
    held_out, scores, Y = _scored(data, split, scoring)
    best = Scores(
        scores.labels[:, :TOP].copy(),
        scores.values[:, :TOP].copy(),
        scores.n_labels,
        probabilities(scores)[:, :TOP].astype("float32"),
    )
    fitted: dict[Settings, FittedRules] = defaultdict(dict)
    trials = {}
    for name, settings in methods.items():
        decider = presets.decider(replace(settings, seed=split.seed))
        rules = fitted[replace(settings, reliability="")]
        decisions = decider.fit(held_out, rules).decide(scores, Y)
        trials[name] = Trial(
            Y,
            decisions.predicted,
            decisions.reliability,
            settings.objective,
            settings.beta,
            cut,
            split.test,
            len(data.labels),
            best,
        )
    return trials


def _scored(data: Dataset, split: Split, settings: Settings) -> tuple[HeldOut, Scores, LabelMatrix]:
    """The training items' held-out scores, and the test items' scores and true labels."""
    is_own = isinstance(settings.scorer, OwnMethod) and not given_scores(settings)
    if is_own and _reads_texts(settings.scorer.method):
        return _from_texts(data, split, settings)
    if not data.has_items or (is_own and data.matrix is not None):
        X = data.matrix
        return _from_matrix(X[split.train], X[split.test], data, split, settings)
    train, test = ([data.X[row] for row in rows] for rows in (split.train, split.test))
    model: Model
    if matrix := given_scores(settings):
        model = ExternalScores(replace(settings, scorer=""))
        model.fit_scores(matrix, train, further_ids=True)
    else:
        model = Model(settings).fit(train, vocabulary=data.vocabulary, new=test[:NEW_SAMPLE])
    Y = encode_labels([item.labels or () for item in test], model.labels_, extend=True)
    return model.held_out_, model.scores(test), Y


def _from_matrix(
    train: Any, test: Any, data: Dataset, split: Split, settings: Settings
) -> tuple[HeldOut, Scores, LabelMatrix]:
    if given_scores(settings):
        raise InputError("Scores from another model are looked up by ID, which matrices lack.")
    classifier = RejectClassifier(
        preset=settings.preset, scorer=settings.scorer, random_state=settings.seed
    ).fit(train, data.Y[split.train].astype(int))
    return classifier.held_out_, classifier.decide(test).scores, data.Y[split.test]


def _reads_texts(scorer: Any) -> bool:
    steps = getattr(scorer, "steps", [])
    return len(steps) > 1 and _is_vectoriser(steps[0][1])


def _is_vectoriser(step: Any) -> bool:
    if parts := getattr(step, "transformer_list", None) or getattr(step, "steps", None):
        return _is_vectoriser(parts[0][1])
    return isinstance(step, CountVectorizer | HashingVectorizer)


def _from_texts(
    data: Dataset, split: Split, settings: Settings
) -> tuple[HeldOut, Scores, LabelMatrix]:
    """A pipeline's own vectoriser takes the place of our text features."""
    if data.matrix is not None:
        raise InputError(f"The scorer {settings.scorer} reads texts, and these items are numbers.")
    pipeline = settings.scorer.method
    train, test = (
        [f"{data.X[row].title}\n{data.X[row].text}".lstrip("\n") for row in rows]
        for rows in (split.train, split.test)
    )
    vectoriser = clone(pipeline[0])
    rest = replace(settings, scorer=replace(settings.scorer, method=pipeline[1:]))
    X = vectoriser.fit_transform(train)
    return _from_matrix(X, vectoriser.transform(test), data, split, rest)
