"""What yes-or-no answers and single-label corrections teach about other items.

Each training part is divided by lot into items with tags, items that are asked about or corrected,
and items on which micro-F1 is measured. The questions are the model's most doubtful decisions.
"""

import numpy as np

from benchmarks import data
from benchmarks.decided import table, truth_of
from benchmarks.names import f_of, shuffled, vocabulary_of
from mlrej.model import Model

CASES = [("us-bills-50", 30), ("us-bills-50", 500), ("reuters21578", 500), ("ucmerced", 30)]
ANSWERS, EDITS = 1500, 100


def said(model, items, rows, places, labels):
    found = {}
    for row, label in zip(rows, labels[rows, places], strict=True):
        name = model.labels_[label]
        found.setdefault(row, {})[name] = name in items[row].labels
    return [(items[row], own) for row, own in found.items()]


def row(name, n_tags):
    items = shuffled(data.load(name, "train"), 0)[:3000]
    third = len(items) // 3
    measured, tagged, asked = items[:third], items[third:][:n_tags], items[third + n_tags :]
    given = {"vocabulary": vocabulary_of(name, items), "new": measured}
    model = Model().fit(tagged, **given)
    decisions = model.decide(asked)
    labels, p = decisions.scores.labels, decisions.scores.probabilities
    doubt = np.where(decisions.chosen, 1 - p, p)
    doubtful = np.unravel_index(np.argsort(-doubt, axis=None)[:ANSWERS], p.shape)
    wrong = np.argwhere(decisions.chosen != decisions.scores.hits(truth_of(model, asked)))
    answers = said(model, asked, *doubtful, labels)
    edits = said(model, asked, *wrong[:EDITS].T, labels)
    models = (
        model,
        Model().fit(tagged, answers=answers, **given),
        Model().fit(tagged, edits=edits, **given),
    )
    return [name, n_tags, *(f"{f_of(each, measured):.3f}" for each in models)]


if __name__ == "__main__":
    titles = ["Collection", "Tags", "Tags only", f"And {ANSWERS} answers", f"And {EDITS} edits"]
    table(titles, [row(*case) for case in CASES])
