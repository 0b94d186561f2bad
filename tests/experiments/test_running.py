import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import dump_svmlight_file, make_multilabel_classification
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline

from mlrej import MlrejError, RejectClassifier, Settings, load_xy, run_experiment
from mlrej.experiments.datasets import Dataset
from mlrej.experiments.fingerprints import fingerprint
from mlrej.experiments.splits import Design
from mlrej_ui.cli import cli
from testkit import corpus

ROOT = Path(__file__).parents[2]
X, Y = make_multilabel_classification(150, n_classes=4, allow_unlabeled=False, random_state=0)
QUICK = {"settings": Settings("paper", scorer="linear-svm"), "jobs": 1}


def sure(probabilities):
    return probabilities.max(axis=1)


def test_a_run_is_what_the_classifier_gives_by_hand():
    choices = {"thresholds": "rcut", "reliability": sure}
    results = run_experiment((X[:100], Y[:100], X[100:], Y[100:]), **choices, seed=3)
    by_hand = RejectClassifier(**choices, random_state=3).fit(X[:100], Y[:100])
    kept = ~by_hand.reject(X[100:])
    [row] = results.curves.query("r_max == 0.2").itertuples()
    assert row.f == pytest.approx(
        f1_score(Y[100:][kept], by_hand.predict(X[100:])[kept], average="micro")
    )
    assert (row.method, row.scorer, row.run) == ("rcut + sure", "mlrej fast", 1)


def test_each_scorer_is_fitted_once_a_run_and_each_rule_once_for_all_measures():
    fits = []

    class Scorer(RidgeClassifier):
        def fit(self, X, y):
            fits.append("scorer")
            return super().fit(X, y)

    class Rule:
        def fit(self, probabilities, Y):
            fits.append("rule")

        def predict(self, probabilities):
            return probabilities > 0.5

    results = run_experiment(
        (X, Y), scorers=Scorer(), thresholds=[Rule, "fixed"],
        reliability={"A": sure, "B": "margin"}, runs=2, **QUICK,
    )  # fmt: skip
    assert results.methods == ["Rule + A", "Rule + B", "fixed + A", "fixed + B"]
    assert (fits.count("scorer"), fits.count("rule")) == (2 * (5 + 1), 2)
    assert len(results.curves) == 4 * 2 * 100


def test_folds_test_each_item_once_a_repeat():
    tested = [
        each.items for each in run_experiment((X, Y), folds=3, runs=2, **QUICK).trials.values()
    ]
    for repeat in (tested[:3], tested[3:]):
        assert sorted(np.concatenate(repeat)) == list(range(150))
    assert set(tested[0]) != set(tested[3])
    first, _ = run_experiment((X, Y), splitter=KFold(2), **QUICK).trials.values()
    assert first.items.tolist() == list(range(75))


def test_results_depend_on_the_seed_and_not_on_the_workers():
    def curves(**options):
        measures = [lambda p: p.max(axis=1), "random"]
        return run_experiment((X, Y), reliability=measures, runs=3, **QUICK | options).curves

    pd.testing.assert_frame_equal(curves(jobs=1), curves(jobs=2))
    assert not curves(seed=1).equals(curves())


def test_texts_may_go_to_a_pipelines_own_vectoriser():
    records = list(corpus.records(150))
    texts = [record["text"] for record in records]
    labels = np.array([[name in r["labels"] for name in corpus.LABELS] for r in records], int)
    pipeline = make_pipeline(
        TfidfVectorizer(analyzer="char", ngram_range=(3, 3)), RidgeClassifier()
    )
    parts = texts[:100], labels[:100], texts[100:], labels[100:]
    results = run_experiment(parts, scorers=[pipeline, "linear-svm"], thresholds="fixed", **QUICK)
    expected = f1_score(
        labels[100:], pipeline.fit(*parts[:2]).predict(texts[100:]), average="micro"
    )
    assert results.methods == ["RidgeClassifier", "linear-svm"]
    assert results.curves["f"][0] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("collections", "options", "message"),
    [
        ((X, Y[:9]), {}, "a row for each item"),
        ((X, X, Y, Y), {}, "matrix of 0 and 1"),
        ([X, Y], {}, r"a tuple \(X, Y\)"),
        ([], {}, "at least one collection"),
        ("nowhere.csv", {}, "was not found"),
        ((X[:6], Y[:6]), {}, "needs 5 items to train on"),
        ((X, Y), {"splitter": lambda *_: [(range(99), range(90, 150))]}, "share 9"),
        ((X, Y), {"runs": 0}, "runs must be a whole number"),
        ((X, Y), {"folds": 3, "test_share": 0.2}, "only one of"),
        ((X, Y), {"thresholds": "rcutt"}, "Unknown threshold rule 'rcutt'"),
        ((X, Y), {"methods": {"a": Settings()}}, "not both"),
        ({"Hers": (X, Y)}, {"reliability": lambda p: p}, "Hers, run 1: The reliability measure"),
    ],
)
def test_mistakes_are_explained(collections, options, message):
    with pytest.raises(MlrejError, match=message):
        run_experiment(collections, **QUICK | options)


def test_files_load_as_matrices(tmp_path):
    dump_svmlight_file(X, Y, str(tmp_path / "a.svm"), multilabel=True)
    features, labels = load_xy(tmp_path / "a.svm")
    assert (features.toarray() == X).all()
    assert (labels == Y).all()
    train = corpus.write(tmp_path / "train.jsonl", corpus.records(200))
    records = [*corpus.records(50, seed=1), {"id": "new", "text": "zebra", "labels": ["zoo"]}]
    test = corpus.write(tmp_path / "test.jsonl", [*records, *corpus.records(3, 2, labelled=False)])
    words, labels, test_words, truth, names = load_xy(str(train), test, return_labels=True)
    assert names == [*corpus.LABELS, "zoo"]
    assert truth.tolist() == [[name in r["labels"] for name in names] for r in records]
    assert words.shape == load_xy(train)[0].shape
    predicted = RejectClassifier().fit(words, labels).predict(test_words)
    assert f1_score(truth, predicted, average="micro") > 0.6


HER_CODE = """
import os, time
WEIGHT = 1

def helper(p):
    return p.max(axis=1) ** WEIGHT

def measure(p):
    with open("calls", "a") as file:
        file.write("x")
    if os.environ.get("HANG") and len(os.listdir("out/runs")) > 4:
        open("hanging", "w").close()
        time.sleep(600)
    return helper(p)
"""


def test_a_killed_command_goes_on_and_refuses_changed_code(tmp_path):
    corpus.write(tmp_path / "items.jsonl", corpus.records(80))
    (tmp_path / "hers.py").write_text(HER_CODE)
    words = "experiment items.jsonl -o out --preset paper --runs 4 --jobs 1 --reliability margin"
    command = [sys.executable, "-PBm", "mlrej_ui", *words.split(), "--reliability", "hers:measure"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}

    def run():
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    with subprocess.Popen(command, cwd=tmp_path, env=environment | {"HANG": "1"}) as first:
        try:
            while first.poll() is None and not (tmp_path / "hanging").exists():
                time.sleep(0.1)
            with pytest.raises(MlrejError, match="Another experiment is running"):
                run_experiment((X, Y), folder=tmp_path / "out")
        finally:
            first.kill()
    (tmp_path / "calls").unlink()
    (tmp_path / "hers.py").write_text(f"# Only a comment.\n{HER_CODE}")
    assert "mean ± standard deviation of 4 runs" in run().stdout
    assert len((tmp_path / "calls").read_text()) == 2 * 2  # To fit and to test, in two runs.
    unbroken = run_experiment(
        tmp_path / "items.jsonl",
        reliability=["margin", sure],
        settings=Settings("paper"),
        runs=4,
        jobs=1,
    )
    resumed = pd.read_csv(tmp_path / "out" / "curves.csv")
    assert resumed["f"].tolist() == pytest.approx(unbroken.curves["f"].tolist())

    (tmp_path / "hers.py").write_text(HER_CODE.replace("WEIGHT = 1", "WEIGHT = 2"))
    assert "before a change to the method 'measure'" in run().stderr


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"collections": (X + (X > 9), Y)}, "the items of 'Collection 1'"),
        ({"collections": (X, Y[::-1])}, "the items of 'Collection 1'"),
        ({"scorers": RidgeClassifier(2)}, "the method 'A'"),
        ({"reliability": {"A": lambda p: p.min(axis=1), "B": "chow"}}, "the method 'A'"),
        ({"settings": Settings("paper", beta=2)}, "the method 'A'"),
        ({"seed": 1}, "the split or seed of run 1"),
        ({"train_share": 0.5}, "the split or seed of run 1"),
        ({"cut": "threshold"}, "the kind of cut"),
    ],
)
def test_results_of_different_experiments_are_never_mixed(tmp_path, change, named):
    usual = QUICK | {"collections": (X, Y), "scorers": RidgeClassifier(), "folder": tmp_path}
    usual["reliability"] = {"A": sure, "B": "chow"}
    run_experiment(**usual)
    with pytest.raises(MlrejError, match=named):
        run_experiment(**usual | change)


def test_runs_and_methods_can_be_added_and_a_failed_one_put_right(tmp_path):
    steps = []
    run_experiment((X, Y), reliability=["margin", "chow"], folder=tmp_path, **QUICK)
    more = {"reliability": {"margin": "margin", "chow": "chow", "new": lambda p: p}, "runs": 2}
    with pytest.raises(MlrejError, match="one number for each item"):
        run_experiment((X, Y), folder=tmp_path, **more, **QUICK)
    more["reliability"]["new"] = sure
    extended = run_experiment(
        (X, Y), folder=tmp_path, progress=lambda *step: steps.append(step), **more, **QUICK
    )
    assert [done for _, done in steps] == [0.333, 0.5, 1]
    fresh = run_experiment((X, Y), **more, **QUICK)
    pd.testing.assert_frame_equal(extended.curves, fresh.curves)
    pd.testing.assert_frame_equal(extended.overall, fresh.overall)


def test_a_fingerprint_follows_all_that_code_refers_to():
    source = """
import dataclasses, functools, numpy as np, pandas as pd
TABLE, NAMES = pd.DataFrame({"a": [1.5]}), {"x", "y"}
@functools.cache
def helper(n): return helper(n - 1) if n else 10
class Base:
    def predict(self, p): return [np.abs(x) + helper(3) + TABLE.size + len(NAMES) for x in p]
@dataclasses.dataclass
class Rule(Base):
    k: int = 20
    def predict(self, p): return super().predict(p)
method = Rule(30)
"""

    def digest(text):
        exec(text, found := {"__name__": "__main__"})
        return fingerprint(found["method"])

    assert digest(source) == digest(f"\n\n{source}")
    for old, new in [("1.5", "2.5"), ('"y"', '"z"'), ("10", "11"), ("30", "31"), ("abs", "exp")]:
        assert digest(source.replace(old, new)) != digest(source), old


def test_the_command_agrees_with_evaluate_and_writes_every_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["news-train", "news-test", "books"]):
        corpus.write(tmp_path / f"{name}.jsonl", corpus.records(90, seed))

    def call(words):
        return CliRunner().invoke(cli, words, catch_exceptions=False).stdout

    call(
        "experiment books.jsonl --split news-train.jsonl news-test.jsonl -o out --jobs 1 --bands "
        "--reliability expected --reliability margin --rename expected Ours --baseline margin"
    )
    measured = json.loads(call("evaluate news-train.jsonl news-test.jsonl --json"))["curve"]
    table = pd.read_csv("out/table.csv").set_index(["collection", "method"])
    assert table["mean"]["news", "Ours"] == pytest.approx(measured[4]["f"])
    assert pd.read_csv("out/significance.csv")["against"].tolist() == ["margin"]
    assert len(list(Path("out").glob("*.*"))) == 7 * 3 + 3


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "experiment.py"), run_name="__main__")
    assert "Naive Bayes + Entropy" in capsys.readouterr().out
    assert (tmp_path / "entropy-results" / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_a_damaged_run_is_done_again(tmp_path):
    first = run_experiment((X, Y), folder=tmp_path, **QUICK)
    next(tmp_path.glob("runs/*.npz")).write_bytes(b"PK")
    again = run_experiment((X, Y), folder=tmp_path, **QUICK)
    pd.testing.assert_frame_equal(again.curves, first.curves)


def test_a_splitter_is_seeded_and_stratifies_classes():
    data = Dataset.of((X, np.arange(len(X)) % 3))
    design = Design(runs=2, splitter=StratifiedKFold(2, shuffle=True))
    first, again = ([each.test.tolist() for each in design.splits("", data)] for _ in range(2))
    assert first == again
    assert first[0] != first[2]
    assert np.ptp(data.Y[first[0]].sum(axis=0)) <= 1
    with pytest.raises(MlrejError, match="The splitter failed"):
        design.splits("", Dataset.of((X, Y)))


def test_a_lone_committee_is_fitted_by_label_and_named_by_itself():
    committee = VotingClassifier([("ridge", RidgeClassifier())])
    assert run_experiment((X, Y), scorers=committee, jobs=1).methods == ["VotingClassifier"]
