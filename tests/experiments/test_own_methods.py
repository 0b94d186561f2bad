import json
import pickle
import sys
from functools import partial

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.datasets import make_multilabel_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from mlrej import MlrejError, Model, RejectClassifier, Settings, formats
from mlrej.decider import Decider
from mlrej.project import Home
from mlrej.reject import MEASURES
from mlrej.utils import registry
from mlrej_ui.cli import cli
from testkit import corpus

X, Y = make_multilabel_classification(240, n_classes=4, random_state=0)
TRAIN, TEST = slice(180), slice(180, None)


def fitted(X=X, Y=Y, **choices):
    return RejectClassifier(preset="paper", **{"scorer": "linear-svm"} | choices).fit(
        X[TRAIN], Y[TRAIN]
    )


def table_of(scores):
    return np.take_along_axis(scores.values, scores.labels.argsort(axis=1), axis=1)


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RidgeClassifier(),
        GaussianNB(),
        RandomForestClassifier(5, random_state=1),
        KNeighborsClassifier(algorithm="brute"),
        ClassifierChain(LogisticRegression()),
        make_pipeline(ColumnTransformer([("last", "passthrough", [18, 19, 20])]), LinearSVC()),
    ],
    ids=lambda each: type(each).__name__,
)
def test_a_classifier_gives_the_labels_that_it_gives_by_itself(estimator, matrix):
    wide = np.column_stack([np.zeros(len(X)), X]).astype(np.float32)
    with_unused = np.column_stack([Y, np.zeros(len(Y), int)])
    ours = fitted(matrix(wide), with_unused, scorer=estimator, thresholds="fixed")
    is_binary = isinstance(estimator, LogisticRegression | GaussianNB) or hasattr(
        estimator, "steps"
    )
    alone = OneVsRestClassifier(estimator) if is_binary else clone(estimator)
    expected = alone.fit(wide[TRAIN], Y[TRAIN]).predict(wide[TEST])
    predicted = ours.predict(matrix(wide)[TEST])
    assert (predicted[:, :4] == expected).mean() > 0.98
    assert not predicted[:, 4].any()
    assert not hasattr(estimator, "classes_")


def test_held_out_scores_come_from_fits_without_the_item():
    memoriser = KNeighborsClassifier(1)
    noise = np.random.default_rng(0).integers(2, size=Y.shape)
    held_out = fitted(Y=noise, scorer=memoriser).held_out_
    assert ((table_of(held_out.scores) > 0) == noise[TRAIN]).mean() < 0.6


def test_an_unseeded_classifier_takes_the_seed():
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(3))
    first, again, other = (
        fitted(scorer=forest, random_state=seed).predict_proba(X) for seed in (1, 1, 2)
    )
    assert (first == again).all()
    assert (first != other).any()


def above(probabilities, cut=0.4):
    return probabilities > cut


def least_sure(probabilities, predicted):
    return np.where(predicted, probabilities, 1 - probabilities).min(axis=1)


class UsualCount:
    def __init__(self):
        self.counts = []

    def fit(self, probabilities, Y):
        self.counts.append(round(Y.sum(axis=1).mean()))

    def predict(self, probabilities):
        [count] = self.counts
        return (-probabilities).argsort().argsort() < count


def test_functions_get_probabilities_unless_they_ask_for_scores():
    classifier = fitted(thresholds=partial(above, cut=0.3), reliability=least_sure)
    p = classifier.predict_proba(X[TEST])
    assert (classifier.predict(X[TEST]) == (p > 0.3)).all()
    worst = least_sure(p, p > 0.3).argsort()[:12]
    assert set(np.flatnonzero(classifier.reject(X[TEST]))) == set(worst)
    by_score = fitted(thresholds=lambda scores: scores > 0, reliability=lambda p: p.max(axis=1))
    assert (by_score.predict(X) == fitted(thresholds="fixed").predict(X)).all()


@pytest.mark.parametrize("rule", [UsualCount, UsualCount()])
def test_each_fit_of_a_class_has_an_object_of_its_own(rule):
    held_out = fitted().held_out_
    assert (Decider(rule).cross_fit(held_out).chosen.sum(axis=1) == 2).all()


def test_they_work_with_clone_pipelines_searches_workers_and_pickle():
    classifier = RejectClassifier(
        preset="paper", scorer=LogisticRegression(), thresholds=UsualCount, reliability=least_sure
    )
    pipeline = make_pipeline(StandardScaler(), classifier)
    search = GridSearchCV(pipeline, {"rejectclassifier__scorer__C": [1e-9, 1]}, cv=2).fit(X, Y)
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    assert (pickle.loads(pickle.dumps(search)).predict(X) == search.predict(X)).all()
    unnamed = clone(classifier).set_params(thresholds=lambda p: p > 0.5, reliability="")
    here, there = (cross_val_score(unnamed, X, Y, cv=2, n_jobs=n) for n in (1, 2))
    assert here.tolist() == there.tolist()


class OneColumn:
    def fit(self, X, Y):
        return self

    def predict_proba(self, X):
        return np.zeros((X.shape[0], 1))


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"reliability": lambda p: p}, r"one number for each item.*\(180,\), but .* \(180, 4\)"),
        ({"reliability": lambda p: None}, "returned None"),
        ({"reliability": lambda p: p[:, 0] * np.nan}, "NaN"),
        ({"reliability": lambda p: ["high"] * len(p)}, "not an array of numbers"),
        ({"reliability": lambda p: p[:, 9]}, r"failed \(test_own_methods.py, line \d+\): IndexE"),
        ({"reliability": lambda p: np.max(p, axis=2)}, r"failed \(test_own_methods.py, line"),
        ({"reliability": 3}, "must be a function, or a class with `reliability`"),
        ({"thresholds": lambda p: p.argmax(axis=1)}, r"0 or 1 for each item and label.*\(180,\)"),
        ({"thresholds": lambda p: p}, "other numbers"),
        ({"thresholds": "nowhere:rule"}, "could not be imported: ModuleNotFoundError"),
        ({"scorer": OneColumn()}, r"OneColumn must return .* `predict_proba`.*, 1\)"),
        ({"scorer": StandardScaler()}, "must be a scikit-learn classifier"),
        ({"scorer": LogisticRegression(C=-1)}, "LogisticRegression failed .* 'C' parameter"),
    ],
)
def test_a_faulty_method_is_named_with_its_fault(choice, message):
    with pytest.raises(MlrejError, match=message):
        fitted(**choice)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A folder with a collection, and a package whose entry point names a measure."""
    corpus.write(tmp_path / "items.jsonl", corpus.records(100))
    (tmp_path / "her_code.py").write_text("def top(p, power=1):\n    return p.max(1) ** power\n")
    (info := tmp_path / "her_code-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: her-code\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mlrej.reliability]\nhers = her_code:top\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    registry._entry_points.cache_clear()
    yield tmp_path
    registry._entry_points.cache_clear()
    sys.modules.pop("her_code", None)


def test_commands_take_entry_points_and_import_paths(lab):
    def at_half(measure):
        words = "evaluate items.jsonl --json --scorer sklearn.svm:LinearSVC:C=0.5 --reliability "
        output = CliRunner().invoke(cli, words + measure, catch_exceptions=False).stdout
        return json.loads(output)["curve"][-1]["f"]

    assert at_half("hers") == at_half("her_code:top") > at_half("hers:power=-1")


def test_names_from_files_and_pages_import_nothing(lab):
    for name in ("hers", "her_code:top"):
        with pytest.raises(MlrejError, match="Unknown reliability measure"):
            Model(Settings(reliability=name)).decider()
    with pytest.raises(MlrejError, match="Unknown reliability measure"):
        MEASURES.find("this:s", importing=False)
    assert not {"her_code", "this"} & set(sys.modules)


def test_own_code_is_never_saved(lab):
    settings = Settings(scorer=RandomForestClassifier(3), reliability=least_sure)
    items = list(formats.read([lab / "items.jsonl"]))
    model = Model(settings).fit(items)
    assert len(model.explain(items[:2], [[0], [1]])) == len(model.decide(items[:2])) == 2
    project = Home(lab / "home").create("Hers")
    project.import_files([lab / "items.jsonl"])
    for save in (partial(model.save, lab / "model.npz"), partial(project.train, settings)):
        with pytest.raises(MlrejError, match=r"\(RandomForestClassifier, least_sure\) cannot be"):
            save()
    assert not (lab / "model.npz").exists()
    assert not project.models.history()
