"""Micro-F1 after a few random tags, starting from the labels' names and from the tags alone.

    python -m benchmarks.names [--choosing] [COLLECTION...]

The tags come from the training part, and F is measured on the test part. With `--choosing`, it is
measured on other items of the training part, as was done to choose the method's constants.
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks import data
from benchmarks.decided import table, truth_of
from mlrej.metrics import quality
from mlrej.model import Model
from mlrej.settings import Settings
from mlrej.vocabulary import Label

COLLECTIONS = ("us-bills-50", "ohsumed", "reuters21578", "miml-scenes", "ucmerced")
TAGS = (0, 5, 20, 100, 300)
SEEDS = 3
MEASURED = 1000


def vocabulary_of(name, items):
    """Ohsumed's labels are codes, and a file of its own names them."""
    if name != "ohsumed":
        return [Label(label) for label in sorted({x for item in items for x in item.labels})]
    lines = (data.folder() / name / "vocab.tsv").read_text().splitlines()
    return [Label(words, notation=code) for code, words in (line.split("\t") for line in lines)]


def shuffled(items, seed):
    return [items[at] for at in np.random.default_rng(seed).permutation(len(items))]


def f_of(model, items):
    return quality(truth_of(model, items), model.decide(items).predicted).f


def rows(name, choosing):
    # IDs and folder names give the labels away.
    train, test = (
        [replace(item, id="", columns={}) for item in shuffled(data.load(name, part), 0)]
        for part in ("train", "test")
    )
    vocabulary, test = vocabulary_of(name, train), test[:MEASURED]
    if choosing:
        train, test = train[700:3000], train[:700]
    new = [replace(item, labels=None) for item in test]
    if name == "ohsumed":  # With no tag, nothing shows that labels go by their codes.
        names = {label.notation: label.name for label in vocabulary}
        train, test = (
            [replace(item, labels=tuple(map(names.get, item.labels))) for item in part]
            for part in (train, test)
        )
    plain = Settings(
        scorer="ensemble" if train[0].kind == "text" else "kernel-ridge", preset="best"
    )
    found = {"names and tags": [], "tags alone": []}
    for n in TAGS:
        draws = [shuffled(train, seed)[:n] for seed in range(SEEDS if n else 1)]
        named = (Model(Settings("best")).fit(x, vocabulary=vocabulary, new=new) for x in draws)
        found["names and tags"].append(f"{np.mean([f_of(x, test) for x in named]):.3f}")
        alone = [f_of(Model(plain).fit(x), test) for x in draws if n]
        found["tags alone"].append(f"{np.mean(alone):.3f}" if n else "")
    return [[name, way, *figures] for way, figures in found.items()]


if __name__ == "__main__":
    wanted = [each for each in sys.argv[1:] if each in COLLECTIONS] or COLLECTIONS
    results = [row for name in wanted for row in rows(name, "--choosing" in sys.argv)]
    table(["Collection", "From", *map(str, TAGS)], results)
