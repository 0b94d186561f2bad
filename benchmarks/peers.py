"""Quality on the test parts: our presets beside Annif and LibMultiLabel.

python -m benchmarks.peers [COLLECTION ...] [--best] [--figure FILE.svg]

MLREJ_PEERS names a Python that has annif[omikuji], NLTK's punkt_tab and libmultilabel; without it
the peers are left out. --best adds that preset, which embeds every text.
"""

import argparse
import json
import os
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse

from benchmarks import data
from benchmarks.decided import table
from mlrej.evaluation.curves import reject_curve
from mlrej.features.given import feature_matrix
from mlrej.formats import read_vocabulary
from mlrej.model import Model
from mlrej.scores import Decisions, Scores, encode_labels
from mlrej.settings import Settings

PEERS = os.environ.get("MLREJ_PEERS")
COLLECTIONS = [name for name in data.FILES if name not in ("tib-gnd-en", "gutenberg")]
SHOWN = (0, 0.1, 0.2, 0.3)
BONSAI = """[bonsai]
name=Bonsai
language=en
backend=omikuji
analyzer=snowball(english)
vocab=labels
cluster_balanced=False
cluster_k=100
max_depth=3
"""


class Split:
    """A collection's two parts. Labels that only the test part has count as misses."""

    def __init__(self, name):
        self.train, self.test = data.load(name, "train"), data.load(name, "test")
        self.kind = self.train[0].kind
        self.labels = sorted({label for item in self.train for label in item.labels})
        self.Y, self.truth = (
            encode_labels([item.labels for item in part], self.labels, extend=True)
            for part in (self.train, self.test)
        )
        names = data.path(name, "train").with_name("vocab.tsv")
        self.vocabulary = read_vocabulary(names) if names.exists() else []

    def write(self, folder):
        """Write the files that the peers read."""
        sparse.save_npz(folder / "labels.npz", self.Y)
        if self.kind == "features":
            X = feature_matrix(self.train + self.test)
            self.write_matrices(folder, X[: len(self.train)], X[len(self.train) :])
            return
        uris = {label: f"<urn:label:{number}>" for number, label in enumerate(self.labels)}
        files = {"vocabulary.tsv": [f"{uri}\t{label}" for label, uri in uris.items()]}
        for part, items in (("train", self.train), ("test", self.test)):
            files[f"{part}.tsv"] = [
                " ".join(f"{item.title} {item.text}".split())
                + "\t"
                + " ".join(uris[label] for label in item.labels if label in uris)
                for item in items
            ]
        for file, rows in {**files, "projects.cfg": [BONSAI]}.items():
            (folder / file).write_text("\n".join(rows) + "\n", encoding="utf-8")

    def write_matrices(self, folder, train, test):
        sparse.save_npz(folder / "train.npz", train)
        sparse.save_npz(folder / "test.npz", test)


def timed(command, folder=None):
    """The seconds that a process takes, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(done.stderr)
    return time.perf_counter() - start, done.stdout


def annif(folder, *arguments):
    return timed([Path(PEERS).with_name("annif"), *arguments], folder)[0]


def train_annif(folder):
    annif(folder, "load-vocab", "--language", "en", "labels", "vocabulary.tsv")
    return annif(folder, "train", "bonsai", "train.tsv")


def run_peer(job, folder):
    """The peer's test scores, and the seconds that its job took."""
    _, printed = timed([PEERS, "-P", Path(__file__).with_name("peers_runner.py"), job, folder])
    return np.load(folder / "scores.npy"), json.loads(printed.splitlines()[-1])["seconds"]


def peer_curve(table_of_scores, truth):
    """The peers have no reject option, so they get the best of two, and of all single thresholds.

    Both are picked on the test part, which flatters them.
    """
    scores = Scores.of(table_of_scores, keep=100)
    order = np.argsort(-scores.values, axis=None)
    true_positives = scores.hits(truth).ravel()[order].cumsum()
    best = order[np.argmax(true_positives / (np.arange(1, len(order) + 1) + truth.nnz))]
    margins = scores.values - scores.values.ravel()[best]
    reliabilities = (margins[:, 0], np.abs(margins).min(axis=1))
    curves = [reject_curve(Decisions(scores, margins >= 0, each), truth) for each in reliabilities]
    return max(curves, key=lambda curve: curve.area(0.3))


def our_curves(split, preset):
    """The micro curve, and macro-F1 at r = 0 with that as the objective."""
    model = Model(Settings(preset)).fit(split.train, vocabulary=split.vocabulary)
    scores = model.scores(split.test)
    macro = model.decider(objective="macro").fit(model.held_out_).decide(scores)
    truth = encode_labels([item.labels for item in split.test], model.labels_, extend=True)
    return (
        reject_curve(model.decider_.decide(scores), truth),
        reject_curve(macro, truth, "macro", rates=[0]).f[0],
    )


def peer_curves(split):
    if not PEERS or split.kind == "image":
        return {}
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        split.write(folder)
        jobs = {"LibMultiLabel": "libmultilabel"}
        if split.kind == "text":
            train_annif(folder)
            jobs["Annif (Bonsai)"] = "annif"
        return {
            title: (peer_curve(run_peer(job, folder)[0], split.truth), None)
            for title, job in jobs.items()
        }


def compare(split, best):
    presets = ["paper", "fast", *["best"] * (best and split.kind == "text")]
    ours = {f"mlrej {preset}": our_curves(split, preset) for preset in presets}
    return ours | peer_curves(split)


def rows(name, results):
    paper = results["mlrej paper"][0]
    for method, (curve, macro) in results.items():
        targets = np.interp(0.3, paper.rates, paper.f), 0.95
        needed = [curve.review_needed(target) for target in targets]
        yield [
            name,
            method,
            *(f"{f:.3f}" for f in np.interp(SHOWN, curve.rates, curve.f)),
            *("never" if share is None else f"{share:.1%}" for share in needed),
            "" if macro is None else f"{macro:.3f}",
        ]


def draw(results, path):
    import altair as alt

    points = [
        {"method": method, "rejected": rate, "f": f}
        for method, (curve, _) in results.items()
        for rate, f in zip(curve.rates.tolist(), curve.f.tolist(), strict=True)
        if rate <= 0.4
    ]
    order = sorted(results, key=lambda method: -results[method][0].area(0.4))
    alt.Chart(alt.Data(values=points), width=560, height=300).mark_line(strokeWidth=2.5).encode(
        x=alt.X("rejected:Q", title="Share of items sent for review").axis(format="%"),
        y=alt.Y("f:Q", title="Micro-F1 on the automatic items").scale(zero=False),
        color=alt.Color("method:N", title=None, sort=order).legend(orient="bottom-right"),
    ).properties(title="Reuters-21578, test part").configure_legend(
        fillColor="white", padding=8, labelFontSize=12
    ).save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", metavar="COLLECTION", default=COLLECTIONS)
    parser.add_argument("--best", action="store_true")
    parser.add_argument("--figure", help="where to draw the Reuters curves")
    given = parser.parse_args()
    if unknown := set(given.collections) - set(COLLECTIONS):
        parser.error(f"unknown: {', '.join(unknown)}. Choose from: {', '.join(COLLECTIONS)}")
    lines = []
    for name in given.collections:
        results = compare(Split(name), given.best)
        lines += rows(name, results)
        if given.figure and name == "reuters21578":
            draw(results, given.figure)
    rates = [f"r = {rate}" for rate in SHOWN]
    needed = ["Review for paper's F at 0.3", "Review for F = 0.95"]
    table(["Collection", "Method", *rates, *needed, "Macro-F1, r = 0"], lines)


if __name__ == "__main__":
    main()
