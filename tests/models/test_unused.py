"""Suggesting labels that no item has."""

import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from mlrej.collection import Item
from mlrej.formats import Report
from mlrej.model import Model
from mlrej.project import Home
from mlrej.project.workflows.importing import Import
from mlrej.project.workflows.suggesting import suggest
from mlrej.scorers.ensemble.encoder_neighbours import EncoderNeighbours
from mlrej.scores import Scores, label_matrix
from mlrej.settings import Settings
from mlrej.vocabulary import Label
from mlrej_ui.commands.label import label
from testkit.subjects import VOCABULARY, WORDS, texts

NAMES = [f"{a}{b}{c}um" for a in ("ka", "lo", "mi") for b in "bdgkl" for c in ("ar", "en", "ox")]
RIOT = Label("Capitol Riot", synonyms=("January 6th",))


def documents(n, seed, right=0.7):
    """Each names one label, and has it with the chance `right`."""
    rng, items = np.random.default_rng(seed), []
    for number in range(n):
        named, other = map(str, rng.choice(NAMES, 2, replace=False))
        title = f"{named} " + " ".join(f"w{x}" for x in rng.integers(300, size=6))
        items.append(
            Item(f"{seed}-{number}", title, labels=(named if rng.random() < right else other,))
        )
    return items


def probability(model, items, names):
    scores = model.scores(items)
    wanted = np.array([model.labels_.index(name) for name in names])
    return (scores.probabilities * (scores.labels == wanted[:, None])).sum(axis=1)


@pytest.mark.parametrize("right", [0.3, 0.8])
def test_hidden_labels_get_about_the_right_probability(right, tmp_path):
    hidden = set(NAMES[:3])
    train = [replace(x, labels=tuple(set(x.labels) - hidden)) for x in documents(1500, 0, right)]
    Model().fit(train, vocabulary=list(map(Label, NAMES))).save(tmp_path / "model.npz")
    new = [item for item in documents(1000, 1) if item.title.split()[0] in hidden]
    found = probability(Model.load(tmp_path / "model.npz"), new, [x.title.split()[0] for x in new])
    assert found.mean() == pytest.approx(right, abs=0.15)


def test_labels_that_cataloguers_passed_over_are_not_trusted():
    ignored = [Label(f"w{number}") for number in range(300)]
    model = Model().fit(documents(1500, 0), vocabulary=ignored)
    assert model.decide(documents(300, 1)).predicted[:, model.n_used_ :].nnz == 0


def test_an_unused_heading_is_not_assigned_with_its_shorter_form(tmp_path):
    longer = [Label(f"{name}--Walruses") for name in NAMES[:3]]
    Model().fit(documents(800, 0, 0.9), vocabulary=longer).save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")
    items = [Item("", f"{name} walruses w1 w2") for name in NAMES[:3]]
    scores = model.scores(items)
    for row, each in enumerate(longer):
        assert model.labels_.index(each.name) in scores.labels[row, scores.redundant[row]]


@pytest.mark.parametrize("n", [0, 40])
def test_nor_is_it_when_starting_from_names(n, tmp_path):
    vocabulary, new = [*VOCABULARY, Label("Music--Songs")], texts(100, seed=1)
    Model().fit(texts(n), vocabulary=vocabulary, new=new).save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")
    pair = [model.labels_.index(name) for name in ("Music", "Music--Songs")]
    assert model.from_names_
    assert model.scores(new).redundant.any()
    assert model.decide(new).predicted[:, pair].sum(axis=1).max() == 1


def test_an_unused_label_is_named_as_the_used_ones_are():
    train = [replace(x, labels=(f"urn:x:{x.labels[0]}",)) for x in documents(400, 0)]
    vocabulary = [Label(name, f"urn:x:{name}") for name in [*NAMES, "walrus"]]
    model = Model().fit(train, vocabulary=vocabulary)
    best = model.scores([Item("", "Walruses")]).labels[0, 0]
    assert model.labels_[best] == "urn:x:walrus"
    assert model.explain([Item("", "Walruses")], [[best]])[0].words == {}


@pytest.mark.parametrize("title", ["Report on January 6th w1 w2", "January 6th"])
def test_an_imported_synonym_brings_its_label_up(title, tmp_path):
    project = Home(tmp_path).create("Reports")
    Import(project, "reports").run(documents(400, 0), Report())
    project.labels.add([RIOT])
    project.train(Settings())
    named, other = suggest(project, [Item("", title), Item("", f"{NAMES[0]} w1")], 3)
    assert named.labels[0][0] == RIOT
    assert RIOT not in dict(other.labels)


def test_the_label_command_takes_a_vocabulary(tmp_path):
    train, new, terms, out = (tmp_path / x for x in ("a.jsonl", "b.jsonl", "v.tsv", "o.jsonl"))
    rows = [{"id": x.id, "title": x.title, "labels": x.labels} for x in documents(400, 0)]
    train.write_text("\n".join(map(json.dumps, rows)))
    new.write_text(json.dumps({"id": "new", "title": "The walrus w1"}))
    terms.write_text("<http://example.org/1>\tWalruses\n")
    arguments = [train, new, "-o", out, "--vocabulary", terms, "--suggestions", 1]
    assert CliRunner().invoke(label, list(map(str, arguments))).exit_code == 0
    assert json.loads(out.read_text())["suggestions"][0]["label"] == "Walruses"


def test_best_finds_an_unused_label_by_its_meaning():
    train, item = texts(400, subjects=list(WORDS)[:4]), Item("", "Notes on violins, operas, choirs")
    found = [
        probability(Model(Settings(preset)).fit(train, vocabulary=VOCABULARY), [item], ["Music"])[0]
        for preset in ("fast", "best")
    ]
    assert found[0] < 0.05 < 0.3 < found[1]


def test_the_encoders_neighbours_propose_labels_from_other_folds_only():
    lots, folds = np.random.default_rng(0), np.arange(600) % 5
    subjects = np.append(lots.integers(20, size=595), 20 + np.arange(5))
    vectors = (lots.normal(size=(25, 16))[subjects] + lots.normal(0, 0.1, (600, 16))).astype("f")
    Y, lost = label_matrix(np.eye(40)[subjects]), np.tile(np.arange(32, 40), (600, 1))
    scores = Scores(lost.astype(np.int32), np.zeros(lost.shape, "f"), 40)
    neighbours = EncoderNeighbours().fit(vectors, Y)
    held_out = neighbours.revise(scores, vectors, 4, folds)
    assert (held_out.labels[:, 0] == subjects).tolist() == [True] * 595 + [False] * 5
    assert (neighbours.revise(scores, vectors, 4).labels[:, 0] == subjects).all()
    assert all(len(set(row)) == 4 for row in held_out.labels.tolist())
