"""Whole records, composed headings and unused labels, beside Annif's Bonsai, MLLM and both.

python -m benchmarks.vocabularies_headings [CASE ...] [--best] [--only mlrej|annif]

MLREJ_PEERS is as for benchmarks.peers. Annif gets the author and class number in the text, and the
threshold that is best for the test part. "us-bills-hidden" removes a tenth of the labels from the
training items and lists them in the vocabulary.
"""

import argparse
import json
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.decided import table
from benchmarks.peers import BONSAI, PEERS, Split, timed
from mlrej.model import Model
from mlrej.settings import Settings
from mlrej.training import NEW_SAMPLE
from mlrej.vocabulary import Label, main_term

CASES = ("gutenberg", "gutenberg-titles", "tib-gnd-en", "us-bills-hidden")
FIELDS = ("author", "class_number")
PROJECTS = f"""{BONSAI}
[mllm]
name=MLLM
language=en
backend=mllm
analyzer=snowball(english)
vocab=labels

[ensemble]
name=Both
language=en
backend=ensemble
sources=bonsai:3,mllm:1
vocab=labels
"""


def prepared(case):
    split = Split(case.removesuffix("-titles").removesuffix("-hidden"))
    split.hidden = set()
    if case.endswith("-titles"):
        split.train, split.test = (
            [replace(item, columns={}) for item in part] for part in (split.train, split.test)
        )
    if case.endswith("-hidden"):
        order = np.random.default_rng(0).permutation(split.labels)
        split.hidden = set(order[: len(order) // 10].tolist())
        split.vocabulary = list(map(Label, split.labels))
        for item in split.train:
            item.labels = tuple(label for label in item.labels if label not in split.hidden)
    return split


def micro_f(truth, chosen, name=str):
    pairs = [({*map(name, a)}, {*map(name, b)}) for a, b in zip(truth, chosen, strict=True)]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def figures(split, ranked, chosen):
    truth = [set(item.labels) for item in split.test]
    found = [own & set(best[:5]) for own, best in zip(truth, ranked, strict=True)]
    recall = np.mean([len(a) / len(b) for a, b in zip(found, truth, strict=True)])
    hidden = [sum(len(each & split.hidden) for each in part) for part in (found, truth)]
    shown = micro_f(truth, chosen), micro_f(truth, chosen, main_term), recall
    return [*(f"{x:.3f}" for x in shown), f"{hidden[0] / hidden[1]:.3f}" if split.hidden else ""]


def ours(case, preset):
    split, wall, cpu = prepared(case), time.perf_counter(), time.process_time()
    new = split.test[:NEW_SAMPLE]
    model = Model(Settings(preset)).fit(split.train, vocabulary=split.vocabulary, new=new)
    costs = [f"{time.perf_counter() - wall:.0f}", f"{time.process_time() - cpu:.0f}"]
    decisions = model.decide(split.test)
    ranked = np.array(model.labels_, object)[decisions.scores.labels]
    chosen = [names[own] for names, own in zip(ranked, decisions.chosen, strict=True)]
    half = np.argsort(-decisions.reliability)[: len(chosen) // 2]
    accepted = micro_f([split.test[n].labels for n in half], [chosen[n] for n in half])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    found = figures(split, ranked, chosen)
    return [[f"mlrej {preset}", *found, f"{accepted:.3f}", *costs, f"{peak:.1f}"]]


def annif(case):
    split = prepared(case)
    for item in split.train + split.test:
        item.text = " ".join([item.text, *(item.columns.get(name, "") for name in FIELDS)])
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        split.write(folder)
        (folder / "projects.cfg").write_text(PROJECTS)
        script = Path(__file__).with_name("vocabularies_annif.py")
        timed(
            [Path(PEERS).with_name("annif"), "load-vocab", "-L", "en", "labels", "vocabulary.tsv"],
            folder,
        )
        timed([PEERS, "-P", script], folder)
        results = json.loads((folder / "results.json").read_text())
    rows = []
    for project, (suggested, wall, cpu) in results.items():
        named = [[(split.labels[number], p) for number, p in each] for each in suggested]
        options = [
            [[name for name, p in each if p >= threshold] for each in named]
            for threshold in np.arange(0.02, 0.6, 0.02)
        ]
        chosen = max(options, key=lambda each: micro_f([x.labels for x in split.test], each))
        found = figures(split, [[name for name, _ in each] for each in named], chosen)
        rows.append([f"Annif {project}", *found, "", f"{wall:.0f}", f"{cpu:.0f}", ""])
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--best", action="store_true")
    parser.add_argument("--only", choices=["mlrej", "annif"])
    given, rows = parser.parse_args(), []
    for case in given.cases:
        jobs = [] if given.only == "annif" else [(ours, case, "best" if given.best else "fast")]
        # The names of tib-gnd-en's subjects are German, which leaves MLLM nothing to match.
        if PEERS and given.only != "mlrej" and case != "tib-gnd-en":
            jobs.append((annif, case))
        for job in jobs:
            # A fresh process each time, so that its peak memory is its own.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                rows += [[case, *row] for row in pool.submit(*job).result()]
    qualities = ["Micro-F1", "Of main terms", "Recall@5", "Of hidden labels", "F1 at r = 0.5"]
    table(["Case", "Method", *qualities, "Training, s", "CPU s", "Peak GB"], rows)


if __name__ == "__main__":
    main()
