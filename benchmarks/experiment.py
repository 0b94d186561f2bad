"""Time one experiment in mlrej, and written with scikit-learn's LinearSVC and SVC.

python -m benchmarks.experiment [RUNS]    (default: 10)

Each run trains on eight tenths of the training part, with five folds for held-out scores, and
tests three rules by three measures. Both sides read the files and use a process for each core.
"""

import gzip
import io
import json
import resource
import sys
import time
import warnings

import joblib
import numpy as np
from joblib.externals.loky import get_reusable_executor
from scipy.io import arff
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, precision_recall_curve
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MinMaxScaler, MultiLabelBinarizer
from sklearn.svm import SVC, LinearSVC

from benchmarks.data import path
from benchmarks.decided import table
from mlrej import Settings, run_experiment

COLLECTIONS = ("reuters21578", "scene", "yeast")
N_LABELS = {"scene": 6, "yeast": 14}
WIDTHS = (0.25, 0.5, 1, 2, 4, 8)


def with_mlrej(runs, preset):
    """The mean micro-F1 of `scut-macro` and `chow` with 20% rejected, on each collection."""
    results = run_experiment(
        [(path(name, "train"), path(name, "test")) for name in COLLECTIONS],
        thresholds=["fixed", "rcut-c", "scut-macro"],
        reliability=["margin", "random", "chow"],
        settings=Settings(preset),
        runs=runs,
        train_share=0.8,
        jobs=-1,
    )
    shown = results.curves.query("method == 'scut-macro + chow' and r_max == 0.2")
    return shown.groupby("collection")["f"].mean()[list(COLLECTIONS)].tolist()


def with_scikit_learn(runs, choose_width):
    data = {name: read(name) for name in COLLECTIONS}
    curves = joblib.Parallel(-1, batch_size=1)(
        joblib.delayed(one_run)(*data[name], run, choose_width)
        for run in range(runs)
        for name in COLLECTIONS
    )
    return np.reshape([each[-1][20] for each in curves], (runs, -1)).mean(axis=0)


def read(name):
    texts = [gzip.decompress(path(name, part).read_bytes()).decode() for part in ("train", "test")]
    if name in N_LABELS:
        rows = [np.array(arff.loadarff(io.StringIO(each))[0].tolist(), float) for each in texts]
        return [part for each in rows for part in np.hsplit(each, [-N_LABELS[name]])]
    records = [[json.loads(line) for line in each.split("\n") if line] for each in texts]
    binarizer = MultiLabelBinarizer().fit(record["labels"] for record in records[0])
    X = [np.array([f"{r['title']} {r['text']}" for r in each], object) for each in records]
    Y = [binarizer.transform(record["labels"] for record in each) for each in records]
    return X[0], Y[0], X[1], Y[1]


def one_run(X, Y, X_test, Y_test, seed, choose_width):
    warnings.simplefilter("ignore")  # Of labels that a fold lacks.
    lots = np.random.default_rng(seed)
    used = lots.permutation(len(X))[: round(0.8 * len(X))]
    is_text = X.ndim == 1
    words = TfidfVectorizer(stop_words="english", sublinear_tf=True, max_features=15_000)
    features = words if is_text else MinMaxScaler()
    X, Y, X_test = features.fit_transform(X[used]), Y[used] > 0, features.transform(X_test)
    svm = LinearSVC() if is_text else SVC()
    if choose_width and not is_text:
        svms = [SVC(gamma=width / (2 * X.var(axis=0).sum())) for width in WIDTHS]
        svm = max(svms, key=lambda x: average_precision_score(Y.ravel(), held(x, X, Y, 4).ravel()))
    held_out = held(svm, X, Y, 5)
    scores = OneVsRestClassifier(svm).fit(X, Y).decision_function(X_test)

    p, best = np.zeros(scores.shape), np.full(Y.shape[1], np.inf)
    for j in np.flatnonzero(Y.any(axis=0)):
        p[:, j] = (
            LogisticRegression().fit(held_out[:, [j]], Y[:, j]).predict_proba(scores[:, [j]])[:, 1]
        )
        precision, recall, cuts = precision_recall_curve(Y[:, j], held_out[:, j])
        best[j] = cuts[np.nanargmax((precision * recall / (precision + recall))[:-1])]
    kth = np.sort(scores, axis=1)[:, [-max(1, int(Y.sum(axis=1).mean()))]]
    curves = []
    for threshold in (1e-9, kth, best):
        chosen = scores >= threshold
        margin, chow = np.abs(scores - threshold).min(axis=1), -np.abs(chosen - p).sum(axis=1)
        for reliability in (margin, lots.random(len(scores)), chow):
            curves.append(curve(Y_test > 0, chosen, reliability))
    return curves


def held(svm, X, Y, folds):
    scores = np.zeros(Y.shape)
    for train, test in KFold(folds).split(X):
        fitted = OneVsRestClassifier(svm).fit(X[train], Y[train])
        # scikit-learn gives 0 for a label that it never saw, which is no low score.
        scores[test] = np.where(Y[train].any(axis=0), fitted.decision_function(X[test]), -1)
    return scores


def curve(Y, chosen, reliability):
    order = np.argsort(-reliability)
    hits, total = (each.sum(axis=1)[order].cumsum() for each in (Y & chosen, 1 * Y + chosen))
    last = len(Y) - 1 - np.arange(100) * len(Y) // 100
    return 2 * hits[last] / np.maximum(total[last], 1)


def timed(side, *arguments):
    """Seconds, CPU seconds and the side's result. Each side starts its own workers."""

    def cpu():
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    start, before = time.perf_counter(), cpu()
    f = side(*arguments)
    get_reusable_executor().shutdown()
    return time.perf_counter() - start, cpu() - before, f


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 10
    sides = {
        "mlrej `paper`": timed(with_mlrej, runs, "paper"),
        "mlrej `fast`": timed(with_mlrej, runs, "fast"),
        "scikit-learn, choosing the width as `paper` does": timed(with_scikit_learn, runs, True),
        "scikit-learn, with SVC's default width": timed(with_scikit_learn, runs, False),
    }
    table(
        [f"Runs: {runs}", "Seconds", "CPU seconds", *COLLECTIONS],
        [
            [name, f"{wall:.0f}", f"{cpu:.0f}", *(f"{each:.3f}" for each in f)]
            for name, (wall, cpu, f) in sides.items()
        ],
    )
