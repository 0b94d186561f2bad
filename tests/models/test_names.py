from dataclasses import replace

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression

from mlrej import Estimate, Model, Settings
from mlrej.collection import Item
from mlrej.errors import EncoderError, InputError
from mlrej.features.encoders import hub
from mlrej.metrics import quality
from mlrej.scorers.corrections import logistic, ridge
from mlrej.scores import encode_labels
from mlrej.vocabulary import Label
from testkit import corpus
from testkit.subjects import COLOURS, VOCABULARY, WORDS, discs, texts

NEW = texts(120, seed=1)


def f_of(model, items=NEW):
    Y = encode_labels([item.labels for item in items], model.labels_, extend=True)
    return quality(Y, model.decide(items).predicted).f


def relabelled(items, names):
    return [replace(item, labels=tuple(map(names.get, item.labels))) for item in items]


def test_ridge_predicts_each_row_as_a_fit_without_it_would():
    lots = np.random.default_rng(0)
    X, y = lots.normal(size=(12, 4)), lots.normal(size=(12, 2))
    weights, left_out = ridge(X @ X.T, y)
    assert weights == pytest.approx(KernelRidge().fit(X, y).dual_coef_, abs=1e-5)
    for row in range(12):
        others = KernelRidge().fit(np.delete(X, row, 0), np.delete(y, row, 0))
        assert left_out[row] == pytest.approx(others.predict(X[[row]])[0])


def test_logistic_matches_scikit_learn_and_keeps_its_prior_without_data():
    lots = np.random.default_rng(0)
    X = lots.normal(size=(200, 3))
    y = X @ [2, -1, 0] + lots.logistic(size=200) > 0
    expected = LogisticRegression(C=4, fit_intercept=False, tol=1e-8).fit(X, y).coef_[0]
    assert logistic(X, y, np.array([[0] * 3, [2] * 3])) == pytest.approx(expected, abs=1e-3)
    assert logistic(X[:0], y[:0], np.array([[1, 2, 3], [1] * 3])).tolist() == [1, 2, 3]


@pytest.mark.parametrize("n_tags", [0, 1, 4])
def test_names_alone_suggest_well_and_nothing_is_accepted(n_tags, tmp_path):
    model = Model().fit(texts(n_tags), vocabulary=VOCABULARY, new=NEW)
    assert f_of(model) > 0.85
    assert not model.has_estimate
    plan = Estimate.of(model.decider(), model.held_out_).plan(
        model.decide(NEW), r_max=0.1, min_quality=0
    )
    assert (plan.whole | plan.unlabelled).all()
    model.save(tmp_path / "model.npz")
    again = Model.load(tmp_path / "model.npz")
    assert np.array_equal(again.scores(NEW).probabilities, model.scores(NEW).probabilities)
    assert len(again.explain(NEW[:2], [[0], [1]])) == 2


def test_a_label_that_no_tag_has_is_still_suggested_and_explained():
    tags = texts(40, subjects=list(WORDS)[:4])
    model = Model().fit(tags, vocabulary=VOCABULARY, new=NEW)
    item = Item("x", "Notes on violins, operas, choirs")
    decisions, music = model.decide([item]), model.labels_.index("Music")
    assert decisions.predicted.indices.tolist() == [music]
    [why] = model.explain([item], [[music]])
    assert {word for word, _ in why.words[music]} & {"violins", "operas", "choirs"}


def test_synonyms_and_notes_speak_for_a_name_that_says_nothing():
    vocabulary = [
        Label(f"K{n}", synonyms=(name,)) if n % 2 else Label(f"K{n}", note=f"Works about {name}.")
        for n, name in enumerate(WORDS)
    ]
    items = relabelled(NEW, {name: f"K{n}" for n, name in enumerate(WORDS)})
    assert f_of(Model().fit([], vocabulary=vocabulary, new=items), items) > 0.8


def test_names_that_mislead_are_soon_outweighed():
    names = list(WORDS)
    swapped = dict(zip(names, names[1:] + names[:1], strict=True))
    items = relabelled(NEW, swapped)
    found = [
        f_of(Model().fit(relabelled(texts(n), swapped), vocabulary=VOCABULARY, new=items), items)
        for n in (0, 30)
    ]
    assert found[0] < 0.3
    assert found[1] > 0.85


def test_an_unlisted_label_of_one_item_is_missed_in_its_estimate():
    odd = Item("odd", "Notes on volcanoes, lava, eruptions", labels=("Volcanoes",))
    for vocabulary, found in (([], False), ([Label("Volcanoes")], True)):
        model = Model(Settings("best")).fit([*texts(30), odd], vocabulary=vocabulary, new=NEW)
        predicted = model.decider_.cross_fit(model.held_out_).predicted
        assert predicted[30, model.labels_.index("Volcanoes")] == found


def test_items_of_another_kind_are_not_accepted_from_a_few_tags():
    foreign = [Item(row["id"], row["title"], row["text"]) for row in corpus.records(60)]
    model = Model().fit(texts(40), vocabulary=VOCABULARY, new=NEW + foreign)
    assert model.scores(foreign).unknown.mean() > 0.9


@pytest.mark.parametrize("items", [NEW[:1], [Item("blank")], [NEW[0]] * 30])
@pytest.mark.parametrize("vocabulary", [VOCABULARY[:1], VOCABULARY])
def test_tiny_collections_and_vocabularies_give_probabilities(items, vocabulary):
    p = Model().fit([], vocabulary=vocabulary, new=items).scores(items).probabilities
    assert ((p >= 0) & (p <= 1)).all()


def test_without_the_download_tags_alone_are_used(monkeypatch):
    def offline(*_):
        raise EncoderError("offline")

    monkeypatch.setattr(hub, "encoder_folder", offline)
    assert not Model().fit(texts(40), vocabulary=VOCABULARY, new=NEW).from_names_
    with pytest.raises(EncoderError):
        Model().fit([], vocabulary=VOCABULARY, new=NEW)
    with pytest.raises(InputError, match="at least 5"):
        Model(Settings(encoder="none")).fit([], vocabulary=VOCABULARY, new=NEW)


def test_photos_are_labelled_by_name(tmp_path):
    items = discs(tmp_path, 18)
    vocabulary = [Label(colour) for colour in COLOURS]
    for n_tags in (0, 6):
        model = Model().fit(items[:n_tags], vocabulary=vocabulary, new=items[6:])
        model.save(tmp_path / "model.npz")
        assert f_of(Model.load(tmp_path / "model.npz"), items[6:]) > 0.85


@pytest.fixture(scope="module")
def poorly_taught():
    """Items about music were all labelled Birds by mistake, except for a few with other words."""
    mistaken = dict(zip(WORDS, WORDS, strict=True)) | {"Music": "Birds"}
    some = [Item(f"m{n}", f"Jazz {n}", labels=("Music",)) for n in range(8)]
    return [replace(x, labels=tuple({*x.labels})) for x in relabelled(texts(80), mistaken)] + some


def test_answers_teach_about_other_items(poorly_taught, tmp_path):
    answers = [(x, {name: name in x.labels for name in ("Birds", "Music")}) for x in texts(150, 2)]
    before = Model().fit(poorly_taught)
    after = Model().fit(poorly_taught, answers=answers)
    after.save(tmp_path / "model.npz")
    assert f_of(before) < 0.85
    assert f_of(Model.load(tmp_path / "model.npz")) > f_of(before) + 0.08
    for model in (before, after):
        revised = model.revised(NEW, answers).probabilities
        assert revised == pytest.approx(after.scores(NEW).probabilities, abs=1e-4)


def test_a_few_slips_among_the_answers_do_no_harm():
    tags, lots = texts(100), np.random.default_rng(0)
    answers = [
        (x, {"Birds": ("Birds" in x.labels) != (lots.random() < 0.1)}) for x in texts(200, 2)
    ]
    assert f_of(Model().fit(tags, answers=answers)) > f_of(Model().fit(tags)) - 0.01


def test_corrections_move_only_items_that_are_much_like_them():
    tags = texts(100)
    series = [Item(f"s{n}", f"Night owls jazz quartet live, part {n}") for n in range(9)]
    edits = [(item, {"Birds": False}) for item in series[:8]]
    before, after = Model().fit(tags), Model().fit(tags, edits=edits)

    def birds(model, items):
        scores = model.scores(items)
        return scores.probabilities[scores.labels == model.labels_.index("Birds")]

    assert birds(after, series[8:]) < birds(before, series[8:]) / 2
    assert birds(after, NEW) == pytest.approx(birds(before, NEW), abs=0.05)
